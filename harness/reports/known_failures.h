#pragma once

#include "tosavec/harness/reports/report.h"

namespace tosavec {

/// The failures that a user has seen and accepts for now.
class KnownFailures {
 public:
  /// An earlier JSON report, or one pattern of test names on each line. Throws Error.
  explicit KnownFailures(const Path& file);

  /// Turns each known failure into a skip. Returns the names of known tests that passed.
  std::vector<std::string> apply(Report& report) const;

 private:
  /// Each with the comment on its line.
  std::map<std::string, std::string> patterns_;
  /// From a report, by the test's digest, or by its name if the report is older than digests.
  std::multimap<std::string, ReportEntry> failures_;
};

}  // namespace tosavec
