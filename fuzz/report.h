#pragma once

#include <string>
#include <vector>

#include "tosavec/fuzz/assessment.h"

namespace tosavec {

struct ReportEntry : Assessment {
  std::string name;
  std::string path;
  /// It failed because a file could not be read.
  bool unreadable = false;
  /// Something that the user should know, such as which inputs were made up.
  std::string note;
};

struct Report {
  std::vector<ReportEntry> tests;

  [[nodiscard]] size_t count(Assessment::Status status) const;
};

std::string to_json_text(const Report& report);

/// Failures and skips grouped by cause, then the totals.
std::string to_summary(const Report& report);

}  // namespace tosavec
