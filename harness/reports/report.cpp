#include "tosavec/harness/reports/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include "tosavec/core/text.h"
#include "tosavec/harness/reports/statement.h"
#include "tosavec/harness/reports/sweep_report.h"

namespace tosavec {
namespace {

using Status = Assessment::Status;

constexpr std::string_view kStrict = "skipped, under --strict: ";
constexpr size_t kExamplesShown = 3;
/// Up to this many tests, those that passed are listed too.
constexpr size_t kFewTests = 20;

std::string group_by_cause(const Report& report, Status status, std::string_view label) {
  std::string text;
  for (const auto& [cause, entries] : by_cause(report, status)) {
    text += fmt::format("{} {} ({} test{})\n", label, cause, entries.size(),
                        entries.size() == 1 ? "" : "s");
    for (size_t i = 0; i < std::min(entries.size(), kExamplesShown); ++i) {
      text += fmt::format("  {}\n", entries[i]->path.empty() ? entries[i]->name : entries[i]->path);
      if (entries[i]->reason != cause) text += fmt::format("    {}\n", entries[i]->reason);
    }
    if (entries.size() > kExamplesShown)
      text += fmt::format("  and {} more\n", entries.size() - kExamplesShown);
  }
  return text;
}

std::string error_remark(const ReportEntry& entry) {
  if (!entry.largest_error || entry.largest_error->absolute == 0) return "";
  const LargestError& error = *entry.largest_error;
  std::string text = fmt::format("; largest error {:.3g}, and at most {:.2g} of the bound",
                                 error.absolute, error.share_of_bound);
  if (entry.tier) text += fmt::format(" ({})", kTierWords[static_cast<size_t>(*entry.tier)]);
  if (error.caught > 0)
    text += fmt::format("; an output that is off by about {:.2g} of its size would not pass",
                        error.caught);
  return text;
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

/// What was tested, and for a suite how each profile and extension has fared.
std::string sign_off_lines(const Report& report) {
  std::string text;
  const bool is_suite = report.tests.size() > kFewTests;
  for (const auto& [label, words] : provenance_of(report)) {
    if (is_suite) text += fmt::format("{:15}{}\n", label, words);
    if (!is_suite && (label == "tool" || label == "implementation" || label == "specification"))
      text += (text.empty() ? "" : "; ") + words;
  }
  if (!is_suite) return text.empty() ? text : text + "\n";
  std::vector<std::string> untested;
  for (const FeatureVerdict& own : statement_of(report)) {
    if (own.passed + own.failed + own.not_judged + own.waived == 0) {
      untested.push_back(own.feature);
    } else {
      text += fmt::format("{:15}{}: {}\n", own.verdict(), own.feature, own.grounds());
    }
  }
  if (!untested.empty())
    text += fmt::format("{:15}{}: no tests\n", "incomplete", join(untested, " "));
  return text;
}

std::string totals_of(const Report& report) {
  const size_t skipped = report.count(Status::Skip);
  const size_t unjudged = report.count_unjudged();
  const size_t undecided = report.count_undecided();
  std::string text;
  if (unjudged > 0) {
    text = fmt::format(
        "Not judged, though within the claim: {}. Narrow the claim with --config, --profile, "
        "--extension, --dtype, --op or --kind, or pass --allow-skips.\n",
        unjudged);
  }
  text += fmt::format("{} passed, {} failed, {} skipped", report.count(Status::Pass),
                      report.count(Status::Fail), skipped);
  if (undecided > 0) text += fmt::format(", {} of them undecided", undecided);
  if (skipped > unjudged) text += fmt::format(", {} of them outside the claim", skipped - unjudged);
  return text + "\n";
}

}  // namespace

size_t Report::count(Status status) const {
  return std::ranges::count(tests, status, &ReportEntry::status);
}

size_t Report::count_undecided() const {
  return std::ranges::count_if(tests, [](const ReportEntry& entry) {
    return entry.undecided() && entry.status == Status::Skip;
  });
}

size_t Report::count_unjudged() const {
  return std::ranges::count_if(tests, &ReportEntry::is_unjudged);
}

ExitStatus status_of(const Report& report, bool allows_skips) {
  const auto has = [&](Symptom symptom) {
    return std::ranges::any_of(
        report.tests, [&](const ReportEntry& entry) { return entry.cause.symptom == symptom; });
  };
  if (has(Symptom::Interrupted)) return kInterrupted;
  if (has(Symptom::Unreadable)) return kCannotRun;
  if (report.count(Status::Fail) > 0) return kFailure;
  if (report.count_unjudged() > 0) return allows_skips ? kSuccess : kIncomplete;
  // A shard may rightly have nothing within the claim; `merge` judges the whole.
  const bool ran_any =
      report.count(Status::Pass) > 0 || std::ranges::any_of(report.tests, &ReportEntry::known);
  return ran_any || report.part ? kSuccess : kCannotRun;
}

void fail_skips(Report& report) {
  for (ReportEntry& entry : report.tests) {
    if (!entry.is_unjudged() || entry.cause.symptom == Symptom::Interrupted) continue;
    entry.status = Status::Fail;
    entry.reason.insert(0, kStrict);
  }
}

std::string cause_text(const ReportEntry& entry) {
  const bool is_strict = entry.cause.is_skip() && (entry.failed() || entry.known);
  return fmt::format("{}{}{}", entry.known ? "known failure: " : "", is_strict ? kStrict : "",
                     to_string(entry.cause));
}

std::string group_of(const ReportEntry& entry) {
  const Cause& cause = entry.cause;
  if (!entry.failed() || !cause.is_shared() || cause.only_in_pack) return cause_text(entry);
  return cause.culprit + (cause.culprit.empty() ? "" : ": ") + to_string(cause, Wording::Shared);
}

std::string to_summary(const Report& report) {
  std::string text = sweep_table(report);
  for (const ReportEntry& entry : report.tests) {
    if (!entry.layers.empty()) text += fmt::format("{}\n{}\n", entry.name, to_table(entry.layers));
  }
  for (const ReportEntry& entry : report.tests) {
    if (entry.passed() && !entry.sweep && report.tests.size() <= kFewTests)
      text += fmt::format("PASS {}: {}{}\n", entry.name, to_string(entry.verdict),
                          error_remark(entry) + (entry.reason.empty() ? "" : "; " + entry.reason));
  }
  text +=
      group_by_cause(report, Status::Skip, "SKIP") + group_by_cause(report, Status::Fail, "FAIL");
  if (report.tests.size() > kFewTests) text += largest_error_of(report);
  return printable(text + sign_off_lines(report)) + totals_of(report);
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
