#pragma once

#include <cstdint>
#include <functional>

namespace tosavec {

/// How many threads the job that this thread works for may use.
int thread_limit();

/// Calls body(begin, end) over disjoint ranges that cover [0, count), splitting no finer than
/// `grain`. Calls may nest, and an exception reaches the caller.
void parallel_for(int64_t count, int64_t grain, const std::function<void(int64_t, int64_t)>& body);

}  // namespace tosavec
