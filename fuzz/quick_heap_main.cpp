// Replaces operator new in the differential fuzz target: see quick_heap.h.

#include "tosavec/fuzz/quick_heap.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

// Their header comes with clang alone.
// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the runtime's names
extern "C" void __asan_poison_memory_region(const volatile void* start, size_t bytes);
extern "C" void __asan_unpoison_memory_region(const volatile void* start, size_t bytes);
extern "C" int __asan_address_is_poisoned(const volatile void* address);
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

namespace tosavec {
namespace {

/// The least size of a block, and that of the guard zone before it.
constexpr size_t kGrain = alignof(std::max_align_t);
/// Blocks of class n have kGrain << n bytes.
constexpr size_t kClasses = 9;
constexpr size_t kPageBytes = 16 << 10;
constexpr size_t kPages = 4096;
/// A freed block waits behind at least this many others of its size.
constexpr size_t kLeastWaiting = 16;

struct FreeBlock {
  FreeBlock* next;
};

struct FreeQueue {
  FreeBlock* first;
  FreeBlock* last;
  size_t count;
};

/// Static, so that LeakSanitizer follows the pointers in it. Each page has blocks of one size.
alignas(kGrain) std::byte pages[kPages][kPageBytes];
std::array<uint8_t, kPages> class_of_page;
std::atomic<size_t> pages_taken = 0;
thread_local FreeQueue free_queues[kClasses];

void append(FreeQueue& queue, void* block) {
  auto* added = new (block) FreeBlock{nullptr};
  (queue.count == 0 ? queue.first : queue.last->next) = added;
  queue.last = added;
  ++queue.count;
}

/// False if none is left.
bool add_page(size_t size_class) {
  const size_t page = pages_taken++;
  if (page >= kPages) return false;
  class_of_page[page] = size_class;
  __asan_poison_memory_region(pages[page], kPageBytes);
  const size_t stride = (kGrain << size_class) + kGrain;
  for (size_t start = kGrain; start + stride <= kPageBytes; start += stride)
    append(free_queues[size_class], pages[page] + start);
  return true;
}

void* take_block(size_t bytes) {
  const size_t size_class = std::bit_width((bytes - 1) / kGrain);
  if (!uses_quick_heap || size_class >= kClasses) return std::malloc(bytes);
  FreeQueue& queue = free_queues[size_class];
  while (queue.count <= kLeastWaiting) {
    if (!add_page(size_class)) return std::malloc(bytes);
  }
  FreeBlock* block = queue.first;
  queue.first = block->next;
  __builtin_prefetch(queue.first);
  --queue.count;
  __asan_unpoison_memory_region(block, bytes);
  return block;
}

void give_back(void* block) {
  const size_t offset = reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(pages);
  // A poisoned one is being freed twice, and the sanitizer reports that call.
  if (offset >= sizeof(pages) || __asan_address_is_poisoned(block) != 0) return std::free(block);
  const size_t size_class = class_of_page[offset / kPageBytes];
  __asan_poison_memory_region(block, kGrain << size_class);
  append(free_queues[size_class], block);
}

}  // namespace
}  // namespace tosavec

void* operator new(size_t bytes) {
  void* block = tosavec::take_block(bytes);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return tosavec::take_block(bytes);
}

void operator delete(void* block) noexcept { tosavec::give_back(block); }

void operator delete(void* block, size_t /*bytes*/) noexcept { tosavec::give_back(block); }
