#include "tosavec/cli/report_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "tosavec/harness/reports/known_failures.h"

namespace tosavec::cli {

void ReportOptions::define(Command& command) {
  command.flag("--strict", strict_, "Count a skipped or undecided test as a failure");
  command.option("--junit", junit_, "Write a JUnit report to this file");
  command.option("--html", html_, "Write a report to this file as one page");
  command.option(
      "--known-failures", known_failures_,
      "Count these failures as skips: patterns of names, one a line, or an earlier JSON report");
}

void ReportOptions::check() const {
  if (!known_failures_.empty()) static_cast<void>(KnownFailures(known_failures_));
}

ExitStatus ReportOptions::deliver(Report report, bool json) const {
  clear_progress();
  if (strict_) fail_skips(report);
  if (!known_failures_.empty()) {
    for (const std::string& name : KnownFailures(known_failures_).apply(report))
      fmt::print(stderr, "{}: a known failure, which now passes\n", printable(name));
  }
  const ExitStatus status = finish(report, json);
  if (!junit_.empty()) replace_file(junit_, to_junit(report));
  if (!html_.empty()) replace_file(html_, to_html(report));
  return status;
}

ExitStatus finish(const Report& report, bool json) {
  using Status = Assessment::Status;
  constexpr int kMostNotes = 10;
  int notes = 0;
  for (const ReportEntry& entry : report.tests) {
    if (!entry.note.empty() && ++notes <= kMostNotes)
      fmt::print(stderr, "{}: {}\n", entry.name, entry.note);
    if (entry.unreadable) fmt::print(stderr, "tosavec: {}\n", entry.reason);
  }
  if (notes > kMostNotes)
    fmt::print(stderr, "and the same for {} more tests\n", notes - kMostNotes);
  fmt::print("{}", json ? to_json_text(report) : to_summary(report));
  if (std::ranges::any_of(report.tests, &ReportEntry::interrupted)) return kInterrupted;
  if (std::ranges::any_of(report.tests, &ReportEntry::unreadable)) return kCannotRun;
  if (report.count(Status::Fail) > 0) return kFailure;
  // A small shard may rightly have nothing to check; `merge` judges the whole.
  if (!checked_nothing(report) || (report.part && report.count(Status::Pass) > 0)) return kSuccess;
  if (!report.part)
    fmt::print(stderr, "tosavec: nothing was checked: every valid test was skipped\n");
  return kCannotRun;
}

}  // namespace tosavec::cli
