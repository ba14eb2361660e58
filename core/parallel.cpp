#include "tosavec/core/parallel.h"

#include <tbb/blocked_range.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <memory>

#include "tosavec/core/current_job.h"

namespace tosavec {
namespace {

/// 0 for one on each core.
int requested_threads() {
  const Context* context = current_job.context;
  return context != nullptr ? context->threads : 0;
}

}  // namespace

int thread_limit() {
  return requested_threads() > 0 ? requested_threads() : tbb::info::default_concurrency();
}

void parallel_for(int64_t count, int64_t grain, const std::function<void(int64_t, int64_t)>& body) {
  grain = std::max<int64_t>(grain, 1);
  if (count <= grain || requested_threads() == 1) {
    if (count > 0) body(0, count);
    return;
  }
  const CurrentJob job = current_job;
  const auto run_range = [&](const tbb::blocked_range<int64_t>& range) {
    const JobScope scope(job);
    body(range.begin(), range.end());
  };
  // Isolated, so that a thread waiting inside one test never starts another and doubles its memory.
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(tbb::blocked_range<int64_t>(0, count, grain), run_range); });
}

}  // namespace tosavec
