#pragma once

#include "tosavec/harness/reduce/reduce.h"
#include "tosavec/harness/schedule/test_run.h"
#include "tosavec/harness/suites/write_suite.h"

// One call for each job, which the command and Python share. Each runs within its caller's
// run_in_context(), prints nothing, and throws Error if the job cannot be done.

namespace tosavec {

/// What a caller has at hand, in the place of what the request names. Each may be empty.
struct Held {
  Implementations implementations{};
  HeldTests tests{};
  /// For `run`, `diff` and `sweep`.
  OnSettled on_settled{};
};

/// The held implementations, or else those that the request names.
class Opened {
 public:
  Opened(const Request& request, const Held& held);

  [[nodiscard]] const Scheduler& scheduler() const { return scheduler_; }

 private:
  std::vector<std::unique_ptr<Implementation>> own_;
  Scheduler scheduler_;
};

Report run_job(const Request& request, const Held& held = {});
Report sweep_job(const Request& request, const Held& held = {});
Report diff_job(const Request& request, const Held& held = {});
/// `outcomes` are those of each step of the one held test, if there is one.
Report verify_job(const Request& request, const HeldTests& held = {},
                  std::span<const Outcome> outcomes = {});

/// Gives each failure the command that replays it.
void add_replays(Report& report, const Request& request);

struct ReduceResult {
  Reduction reduction;
  /// The test as it was.
  Graph before;
  std::string replay{};
};

/// Writes the folder too, if the request names one.
ReduceResult reduce_job(const Request& request, const Held& held = {});

/// `tosavec diff` on a test that the request's job has written, ready for a shell.
std::string diff_command(const Path& test, const std::string& a, const std::string& b,
                         const Request& request);

/// Writes the test of a reduction as a folder, with `more` files beside it.
void write_reduction(const Path& folder, const Reduction& reduction, const std::string& replay,
                     const Level& level = kLevel8K, const Files& more = {}, bool flaky = false);

SuiteResult gen_job(const Request& request);

struct ConvertResult {
  size_t converted = 0;
  /// For each test of a folder that was not, the reason.
  std::vector<std::string> failures{};
  std::vector<std::string> notes{};
};

ConvertResult convert_job(const Request& request);

}  // namespace tosavec
