#include "tosavec/harness/reports/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace tosavec {
namespace {

using Status = Assessment::Status;

constexpr size_t kExamplesShown = 3;
/// Up to this many tests, those that passed are listed too.
constexpr size_t kFewTests = 20;

std::string group_of(const ReportEntry& entry) {
  if (!entry.failed() || entry.shared_cause.empty()) return entry.cause;
  return entry.culprit.empty() ? entry.shared_cause : entry.culprit + ": " + entry.shared_cause;
}

std::string group_by_cause(const Report& report, Status status, std::string_view label) {
  std::string text;
  for (const auto& [cause, entries] : by_cause(report, status)) {
    text += fmt::format("{} {} ({} test{})\n", label, cause, entries.size(),
                        entries.size() == 1 ? "" : "s");
    for (size_t i = 0; i < std::min(entries.size(), kExamplesShown); ++i) {
      text += fmt::format("  {}\n", entries[i]->path);
      if (entries[i]->reason != cause) text += fmt::format("    {}\n", entries[i]->reason);
    }
    if (entries.size() > kExamplesShown)
      text += fmt::format("  and {} more\n", entries.size() - kExamplesShown);
  }
  return text;
}

std::string error_remark(const ReportEntry& entry) {
  if (!entry.largest_error || entry.largest_error->absolute == 0) return "";
  return fmt::format("; largest error {:.3g}, and at most {:.2g} of the bound",
                     entry.largest_error->absolute, entry.largest_error->share_of_bound);
}

/// Of the test that passed most narrowly.
std::string largest_error_of(const Report& report) {
  const auto share = [](const ReportEntry& entry) {
    return entry.passed() && entry.largest_error ? entry.largest_error->share_of_bound : 0;
  };
  const ReportEntry& closest = *std::ranges::max_element(report.tests, {}, share);
  if (share(closest) == 0) return "";
  return fmt::format("The closest pass is {}{}\n", closest.name, error_remark(closest));
}

}  // namespace

size_t Report::count(Status status) const {
  return std::ranges::count(tests, status, &ReportEntry::status);
}

size_t Report::count_undecided() const {
  return std::ranges::count_if(tests, [](const ReportEntry& entry) {
    return entry.undecided && entry.status == Status::Skip;
  });
}

void fail_skips(Report& report) {
  for (ReportEntry& entry : report.tests) {
    if (entry.status != Status::Skip || entry.known || entry.interrupted) continue;
    entry.status = Status::Fail;
    entry.reason = "skipped, under --strict: " + entry.reason;
    entry.cause = "skipped, under --strict: " + entry.cause;
  }
}

bool checked_nothing(const Report& report) {
  const auto is_skipped = [](const ReportEntry& entry) {
    return entry.status == Status::Skip && !entry.known;
  };
  size_t valid = 0;
  size_t valid_skipped = 0;
  for (const ReportEntry& entry : report.tests) {
    valid += entry.verdict.valid() ? 1 : 0;
    valid_skipped += entry.verdict.valid() && is_skipped(entry) ? 1 : 0;
  }
  return std::ranges::all_of(report.tests, is_skipped) || (valid > 0 && valid_skipped == valid);
}

std::string to_summary(const Report& report) {
  std::string text;
  for (const ReportEntry& entry : report.tests) {
    if (!entry.layers.empty()) text += fmt::format("{}\n{}\n", entry.name, to_table(entry.layers));
  }
  for (const ReportEntry& entry : report.tests) {
    if (entry.passed() && report.tests.size() <= kFewTests)
      text +=
          fmt::format("PASS {}: {}{}\n", entry.name, to_string(entry.verdict), error_remark(entry));
  }
  text +=
      group_by_cause(report, Status::Skip, "SKIP") + group_by_cause(report, Status::Fail, "FAIL");
  if (report.tests.size() > kFewTests) text += largest_error_of(report);
  const size_t undecided = report.count_undecided();
  return printable(text) +
         fmt::format("{} passed, {} failed, {} skipped{}\n", report.count(Status::Pass),
                     report.count(Status::Fail), report.count(Status::Skip),
                     undecided > 0 ? fmt::format(", {} of them undecided", undecided) : "");
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' && letter != '\n'; }, '?');
  return text;
}

std::map<std::string, std::vector<const ReportEntry*>> by_cause(const Report& report,
                                                                Status status) {
  std::map<std::string, std::vector<const ReportEntry*>> groups;
  for (const ReportEntry& entry : report.tests) {
    if (entry.status == status) groups[group_of(entry)].push_back(&entry);
  }
  return groups;
}

}  // namespace tosavec
