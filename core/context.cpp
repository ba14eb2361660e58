#include "tosavec/core/context.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "tosavec/core/current_job.h"

namespace tosavec {

const Limits& limits() {
  static constexpr Limits kDefaults;
  return current_job.context != nullptr ? current_job.context->limits : kDefaults;
}

void Context::report_progress(size_t done, size_t total) const {
  if (progress) progress(done, total);
}

void run_in_context(const Context& context, const std::function<void()>& job) {
  CurrentJob inner = current_job;
  inner.context = &context;
  const auto run = [&] {
    const JobScope scope(inner);
    job();
  };
  if (context.threads <= 1) return run();
  // Without this, TBB would start no more threads than there are cores.
  std::optional<tbb::global_control> more_than_cores;
  if (context.threads > tbb::info::default_concurrency())
    more_than_cores.emplace(tbb::global_control::max_allowed_parallelism, context.threads);
  tbb::task_arena(context.threads).execute(run);
}

void run_with_time_limit(std::optional<std::chrono::milliseconds> limit,
                         const std::function<void()>& job) {
  CurrentJob inner = current_job;
  if (limit) inner.deadline = std::min(inner.deadline, CurrentJob::Clock::now() + *limit);
  const JobScope scope(inner);
  job();
}

bool stop_requested() {
  return current_job.context != nullptr && current_job.context->stop_requested();
}

void report_operator_progress(size_t done, size_t total) {
  const Context* context = current_job.context;
  if (context != nullptr && context->operator_progress) context->operator_progress(done, total);
}

void check_stop() {
  if (stop_requested()) throw Stopped();
  const bool has_deadline = current_job.deadline != CurrentJob::Clock::time_point::max();
  if (has_deadline && CurrentJob::Clock::now() > current_job.deadline) throw TimedOut();
}

}  // namespace tosavec
