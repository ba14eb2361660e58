#include <mutex>
#include <set>
#include "tosavec/cli/command.h"
#include "tosavec/core/formats/user_files.h"
#include "tosavec/harness/jobs/jobs.h"
#include "tosavec/harness/reports/known_failures.h"

namespace tosavec::cli {
namespace {

/// Once a run has lasted a while, shows the first failure of each cause as it comes.
class EarlyFailures {
 public:
  explicit EarlyFailures(const std::optional<KnownFailures>& known) : known_(known) {}

  void note(const ReportEntry& entry) {
    const std::scoped_lock lock(mutex_);
    if (entry.failed()) {
      Report one{{entry}};
      if (known_) known_->apply(one);
      if (one.tests[0].failed() && causes_.insert(group_of(entry)).second)
        unshown_.push_back(fmt::format("{}: {}", entry.name, group_of(entry)));
    }
    if (!unshown_.empty() && std::chrono::steady_clock::now() > quiet_until_)
      print_notes(std::exchange(unshown_, {}), "FAIL ");
  }

 private:
  const std::optional<KnownFailures>& known_;
  std::chrono::steady_clock::time_point quiet_until_ =
      std::chrono::steady_clock::now() + std::chrono::seconds(10);
  std::mutex mutex_;
  std::set<std::string> causes_;
  Strings unshown_;
};

Report make_report(const Request& request, const std::optional<KnownFailures>& known) {
  if (request.job() == Job::Merge) {
    const Strings files = request.list("report");
    return merge_reports({files.begin(), files.end()});
  }
  EarlyFailures early(known);
  const Held held{.on_settled = [&](const ReportEntry& entry) { early.note(entry); }};
  if (request.job() == Job::Sweep) return sweep_job(request, held);
  return request.job() == Job::Run    ? run_job(request, held)
         : request.job() == Job::Diff ? diff_job(request, held)
                                      : verify_job(request);
}

/// Each note once, however many tests have it.
void print_test_notes(const Report& report) {
  std::map<std::string, Strings> names;
  for (const ReportEntry& entry : report.tests) {
    if (!entry.note.empty()) names[entry.note].push_back(entry.name);
    if (entry.unreadable()) print_notes({entry.reason}, "tosavec: ");
  }
  for (const auto& [note, tests] : names)
    print_notes({note},
                printable(tests[0]) +
                    (tests.size() > 1 ? fmt::format(" and {} more: ", tests.size() - 1) : ": "));
}

}  // namespace

int report_command(const Request& request) {
  if (request.has("strict") && request.has("allow_skips"))
    throw Error("give either --strict or --allow-skips");
  const std::pair<const char*, std::string (*)(const Report&)> files[] = {{"junit", to_junit},
                                                                          {"html", to_html}};
  // What can be refused is refused before a long run, rather than after.
  std::optional<KnownFailures> known;
  if (request.has("known_failures")) known.emplace(request.text("known_failures"));
  for (const auto& [key, render] : files) {
    if (request.has(key)) check_output(request.text(key), render({}));
  }

  Report report = make_report(request, known);
  if (request.has("strict")) fail_skips(report);
  if (request.job() != Job::Merge && request.job() != Job::Sweep) add_replays(report, request);
  for (const std::string& name : known ? known->apply(report) : Strings())
    print_notes({name + ": a known failure, which now passes"});
  print_test_notes(report);
  clear_progress();
  fmt::print("{}", request.has("json") ? to_json_text(report) : to_summary(report));
  std::fflush(stdout);
  for (const auto& [key, render] : files) {
    if (request.has(key)) write_output(request.text(key), render(report));
  }
  const ExitStatus status = status_of(report, request.has("allow_skips"));
  if (status == kCannotRun && report.count(Assessment::Status::Fail) == 0)
    print_notes({"nothing was checked: no test is within the claim"}, "tosavec: ");
  return status;
}

}  // namespace tosavec::cli
