#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tosavec/core/formats/files.h"
#include "tosavec/generator/suite/shard.h"
#include "tosavec/harness/judge/assessment.h"

namespace tosavec {

struct ReportEntry : Assessment {
  std::string name;
  std::string path;
  /// It failed because a file could not be read.
  bool unreadable = false;
  /// Something that the user should know, such as which inputs were made up.
  std::string note;
  /// The command that runs it again, if it failed.
  std::string replay{};
  /// It failed, and is skipped because the user's file of known failures names it.
  bool known = false;
  /// The run was stopped before it was judged.
  bool interrupted = false;
  /// Where its results lie within a folder of results. No report file holds this.
  Path results{};
};

/// Which part of a run a report covers.
struct ReportShard {
  Shard shard;
  /// A digest of the names of all tests and of the options, which is the same for each part.
  std::string run;
  /// Where each of its tests stands in the whole.
  std::vector<size_t> places;
};

struct Report {
  std::vector<ReportEntry> tests;
  std::optional<ReportShard> part{};

  [[nodiscard]] size_t count(Assessment::Status status) const;
  /// Of the skips.
  [[nodiscard]] size_t count_undecided() const;
};

/// Makes a failure of each skip, but for tests that were interrupted.
void fail_skips(Report& report);

/// True if it has no test that was judged, or has valid tests and skipped them all.
bool checked_nothing(const Report& report);

/// For a table: its result, largest error, share of the bound, and signal-to-noise ratio.
std::vector<std::string> layer_cells(const Layer& layer);
/// One line for each layer, under a heading.
std::string to_table(const std::vector<Layer>& layers);

std::string to_json_text(const Report& report);

/// Throws Error.
Report parse_report(std::string_view text);

/// The report of the whole run. Throws Error, naming the files, unless they hold each of its shards
/// once.
Report merge_reports(const std::vector<Path>& files);

std::string to_junit(const Report& report);

/// One page that needs no other file.
std::string to_html(const Report& report);

/// Names come from files, and must not steer a terminal. Line ends are kept.
std::string printable(std::string text);

/// The entries of one status, by their cause.
std::map<std::string, std::vector<const ReportEntry*>> by_cause(const Report& report,
                                                                Assessment::Status status);

/// Failures and skips grouped by cause, then the totals.
std::string to_summary(const Report& report);

}  // namespace tosavec
