#pragma once

#include "tosavec/cli/command.h"
#include "tosavec/harness/reports/report.h"

namespace tosavec::cli {

/// What the subcommands that end in a report do with it.
class ReportOptions {
 public:
  void define(Command& command);

  /// Throws Error for a file of known failures that cannot be read, before a long run rather than
  /// after.
  void check() const;

  /// Applies the known failures, writes the files, and goes on as finish().
  [[nodiscard]] ExitStatus deliver(Report report, bool json) const;

 private:
  std::string junit_;
  std::string html_;
  std::string known_failures_;
  bool strict_ = false;
};

/// Prints the report, and gives the exit status that goes with it.
ExitStatus finish(const Report& report, bool json);

}  // namespace tosavec::cli
