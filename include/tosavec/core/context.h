#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <stdexcept>

#include <utility>
#include "tosavec/core/limits.h"

namespace tosavec {

/// How one job is to be done. Jobs with different contexts may run in one process at once.
struct Context {
  Limits limits = tosavec::limits();
  /// 0 is one for each core.
  int threads = 0;
  /// Asked often, from any thread. Once it holds, the job ends early.
  std::function<bool()> should_stop;
  /// Called from any thread as the job's items are done. `total` is 0 where it is not known.
  std::function<void(size_t done, size_t total)> progress;
  /// The same for the operators of a long test.
  std::function<void(size_t done, size_t total)> operator_progress;

  [[nodiscard]] bool stop_requested() const { return should_stop && should_stop(); }
  void report_progress(size_t done, size_t total) const;
};

/// Runs `job`. Within it, and within the work that it hands to parallel_for(), limits(),
/// thread_limit() and check_stop() follow `context`.
void run_in_context(const Context& context, const std::function<void()>& job);

/// The same for a job that gives a value.
template <class Job>
auto in_context(const Context& context, const Job& job) {
  std::optional<decltype(job())> result;
  run_in_context(context, [&] { result.emplace(job()); });
  return std::move(result).value();  // NOLINT(bugprone-unchecked-optional-access): the job ran
}

/// Runs `job`, in which check_stop() also throws TimedOut after `limit`, if there is one.
void run_with_time_limit(std::optional<std::chrono::milliseconds> limit,
                         const std::function<void()>& job);

/// Unwinds a job that was asked to stop.
class Stopped : public std::runtime_error {
 public:
  Stopped() : std::runtime_error("interrupted") {}
};

/// Unwinds a job whose time is up.
class TimedOut : public std::runtime_error {
 public:
  TimedOut() : std::runtime_error("timed out") {}
};

/// Whether the job that this thread works for has been asked to stop.
bool stop_requested();

/// Tells the job that this thread works for how far it is within one test.
void report_operator_progress(size_t done, size_t total);

/// Throws Stopped or TimedOut. Any loop that can run for seconds calls it.
void check_stop();

}  // namespace tosavec
