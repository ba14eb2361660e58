#include "tosavec/fuzz/report.h"

#include <algorithm>
#include <map>

#include "tosavec/core/formats/json.h"

namespace tosavec {
namespace {

using Status = Assessment::Status;

constexpr size_t kExamplesShown = 3;
/// Up to this many tests, those that passed are listed too.
constexpr size_t kFewTests = 20;

/// Names come from files, and must not steer the terminal.
std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return letter >= 0 && letter < ' ' && letter != '\n'; }, '?');
  return text;
}

std::string group_by_cause(const Report& report, Status status, std::string_view label) {
  std::map<std::string, std::vector<const ReportEntry*>> groups;
  for (const ReportEntry& entry : report.tests) {
    if (entry.status == status) groups[entry.cause].push_back(&entry);
  }
  std::string text;
  for (const auto& [cause, entries] : groups) {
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

std::string to_json_text(const Report& report) {
  Json json{{"total", report.tests.size()},
            {"passed", report.count(Status::Pass)},
            {"failed", report.count(Status::Fail)},
            {"skipped", report.count(Status::Skip)},
            {"tests", Json::array()}};
  for (const ReportEntry& entry : report.tests) {
    Json test{{"name", entry.name},
              {"status", entry.passed()   ? "pass"
                         : entry.failed() ? "fail"
                                          : "skip"}};
    if (entry.unreadable) {
      test["unreadable"] = true;
    } else {
      test["verdict"] = to_string(entry.verdict.kind);
    }
    for (const auto& [key, value] : {std::pair{"rule", &entry.verdict.rule},
                                     {"detail", &entry.verdict.detail},
                                     {"reason", &entry.reason},
                                     {"cause", &entry.cause},
                                     {"note", &entry.note},
                                     {"path", &entry.path}}) {
      if (!value->empty()) test[key] = *value;
    }
    json["tests"].push_back(std::move(test));
  }
  return to_text(json);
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

}  // namespace tosavec
