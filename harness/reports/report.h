#pragma once

#include "tosavec/core/formats/files.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/generator/suite/shard.h"
#include "tosavec/harness/judge/assessment.h"

namespace tosavec {

struct ReportEntry : Assessment {
  std::string name;
  /// What the command takes to find it again. That of one function of several is
  /// FILE.mlir@FUNCTION.
  std::string path;
  /// The test's operator, or the one that was found wrong.
  Subject subject{};
  /// As digest_of() gives it; empty if it was not read.
  std::string digest{};
  /// Something that the user should know, such as which inputs were made up.
  std::string note{};
  /// The paths of the tests, this one among them, beside which it fails though it passes alone.
  std::vector<std::string> pack{};
  /// The command that runs it again, if it failed.
  std::string replay{};
  /// It failed, and is skipped because the user's file of known failures names it.
  bool known = false;
  /// The reason that this file gives.
  std::string waiver{};
  /// Its profiles and extensions; 0 if it was not read, and then the next three say nothing.
  Features needs = 0;
  Version version{};
  std::string level{};
  /// Who wrote it: "tosavec", "arm" or "other".
  std::string origin{};
  /// Where its results lie within a folder of results, and how long it took. No JSON report holds
  /// these, so that equal runs give equal reports.
  Path results{};
  double seconds = 0;
  /// The arguments of --input that give this one of many samples.
  std::vector<std::string> sample_inputs{};

  [[nodiscard]] bool unreadable() const { return cause.symptom == Symptom::Unreadable; }
  /// A skip that the user has asked for, or that no implementation could avoid.
  [[nodiscard]] bool is_outside_claim() const {
    return known || cause.symptom >= Symptom::Unclaimed;
  }
  [[nodiscard]] bool is_unjudged() const { return status == Status::Skip && !is_outside_claim(); }
};

/// Which part of a run a report covers.
struct ReportShard {
  Shard shard;
  /// A digest of the whole run and all its tests, which is the same for each part.
  std::string run;
  /// Where each of its tests stands in the whole.
  std::vector<size_t> places;
};

struct Report {
  std::vector<ReportEntry> tests;
  std::optional<ReportShard> part{};
  /// What was tested, and how: see describe_run(). Null in a report of a release before 0.8.
  Json run{};

  [[nodiscard]] size_t count(Assessment::Status status) const;
  /// Of the skips.
  [[nodiscard]] size_t count_undecided() const;
  [[nodiscard]] size_t count_unjudged() const;
};

enum ExitStatus : int {
  kSuccess = 0,
  kFailure = 1,
  kCannotRun = 2,
  kIncomplete = 3,
  kInterrupted = 130
};

/// Success only if every test within the claim was judged, and passed.
ExitStatus status_of(const Report& report, bool allows_skips = false);

/// Makes a failure of each skip within the claim, but for tests that were interrupted.
void fail_skips(Report& report);

/// The four measures of a table of layers like this one, and their titles.
std::vector<std::string> layer_cells(const Layer& layer);
std::vector<std::string> layer_titles(const Layer& layer);
/// A line for each layer, under a heading. Of a long network, only the worst.
std::string to_table(const std::vector<Layer>& layers);

Json to_json(const ReportEntry& entry);
std::string to_json_text(const Report& report);
/// Both take what any release wrote, and throw Error.
ReportEntry parse_entry(const Json& test);
Report parse_report(std::string_view text);
/// The cause of an entry of a release before 0.8, which wrote only sentences.
Cause parse_old_cause(const Json& test, const ReportEntry& entry);

/// The report of the whole run. Throws Error, naming the files, unless they hold each of its shards
/// once.
Report merge_reports(const std::vector<Path>& files);

std::string to_junit(const Report& report);

/// One page that needs no other file.
std::string to_html(const Report& report);

/// Names come from files, and must not steer a terminal. Line ends are kept.
std::string printable(std::string text);

/// Its cause in words, with what the user's options made of it.
std::string cause_text(const ReportEntry& entry);
/// That, or its shared cause: what it is grouped under.
std::string group_of(const ReportEntry& entry);
/// The entries of one status, by group_of().
std::map<std::string, std::vector<const ReportEntry*>> by_cause(const Report& report,
                                                                Assessment::Status status);

/// Failures and skips grouped by cause, then the totals.
std::string to_summary(const Report& report);

}  // namespace tosavec
