#include "tosavec/cli/report_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "tosavec/harness/reports/known_failures.h"

namespace tosavec::cli {

void ReportOptions::define(Command& command) {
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
  if (std::ranges::any_of(report.tests, &ReportEntry::unreadable) ||
      std::ranges::all_of(report.tests, [](const ReportEntry& entry) {
        return entry.status == Status::Skip && !entry.known;
      }))
    return kCannotRun;
  return report.count(Status::Fail) > 0 ? kFailure : kSuccess;
}

}  // namespace tosavec::cli
