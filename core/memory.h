#pragma once

#include <cstddef>

namespace tosavec {

/// For a large buffer that has not been touched yet: huge pages cost far less to touch for the
/// first time, and to stride through.
void prefer_huge_pages(void* memory, size_t bytes);

/// Has the allocator keep freed memory for the next test's tensors, which then need no new pages.
/// It holds for the whole process.
void keep_freed_memory();

}  // namespace tosavec
