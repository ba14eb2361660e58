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

}  // namespace

size_t Report::count(Status status) const {
  return std::ranges::count(tests, status, &ReportEntry::status);
}

std::string to_summary(const Report& report) {
  std::string text;
  for (const ReportEntry& entry : report.tests) {
    if (entry.passed() && report.tests.size() <= kFewTests)
      text += fmt::format("PASS {}: {}\n", entry.name, to_string(entry.verdict));
  }
  text +=
      group_by_cause(report, Status::Skip, "SKIP") + group_by_cause(report, Status::Fail, "FAIL");
  return printable(text) + fmt::format("{} passed, {} failed, {} skipped\n",
                                       report.count(Status::Pass), report.count(Status::Fail),
                                       report.count(Status::Skip));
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
    if (entry.status == status) groups[entry.cause].push_back(&entry);
  }
  return groups;
}

}  // namespace tosavec
