#pragma once

namespace tosavec {

/// While one of these lives, the differential fuzz target takes its thread's small blocks from a
/// plain free list, and not from AddressSanitizer's slow allocator. They then have no guard zones,
/// so it is for the code that makes a case, and never for the code under test. Tensors keep theirs.
class QuickHeap {
 public:
  QuickHeap() { ++count_; }
  QuickHeap(const QuickHeap&) = delete;
  ~QuickHeap() { --count_; }

  static bool is_open() { return count_ > 0; }

 private:
  static inline thread_local int count_ = 0;
};

}  // namespace tosavec
