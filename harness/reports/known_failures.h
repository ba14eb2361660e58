#pragma once

#include <set>
#include <string>
#include <vector>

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
  std::vector<std::string> patterns_;
  /// From a report: a test that fails for another cause is not known.
  std::set<std::pair<std::string, std::string>> names_and_causes_;
};

}  // namespace tosavec
