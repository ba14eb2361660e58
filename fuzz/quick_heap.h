#pragma once

#include <atomic>

namespace tosavec {

/// While this is set, the differential fuzz target takes small blocks from plain free lists, and
/// not from AddressSanitizer's slow allocator. They have guard zones too, and stay poisoned for a
/// while after they are freed. But a report on one says little, so a replay does without them.
inline std::atomic<bool> uses_quick_heap = false;

}  // namespace tosavec
