#pragma once

#include <cstdint>
#include <functional>

namespace tosavec {

/// Caps the threads of this process; 0 means one for each core.
void set_thread_limit(int threads);
int thread_limit();

/// Calls body(begin, end) over disjoint ranges that cover [0, count), splitting no finer than
/// `grain`. Calls may nest, and an exception reaches the caller.
void parallel_for(int64_t count, int64_t grain, const std::function<void(int64_t, int64_t)>& body);

}  // namespace tosavec
