#pragma once

#include <chrono>
#include <utility>

#include "tosavec/core/context.h"

namespace tosavec {

class InputLog;

/// What a thread is working for. parallel_for() hands it on to the threads that help.
struct CurrentJob {
  using Clock = std::chrono::steady_clock;

  /// Null outside run_in_context().
  const Context* context = nullptr;
  Clock::time_point deadline = Clock::time_point::max();
  InputLog* inputs = nullptr;
};

inline thread_local CurrentJob current_job;

/// Makes a job this thread's own until the end of the scope.
class JobScope {
 public:
  explicit JobScope(const CurrentJob& job) : outer_(std::exchange(current_job, job)) {}
  JobScope(const JobScope&) = delete;
  ~JobScope() { current_job = outer_; }

 private:
  CurrentJob outer_;
};

}  // namespace tosavec
