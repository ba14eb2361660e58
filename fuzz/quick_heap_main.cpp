// Replaces operator new in the differential fuzz target: see quick_heap.h.

#include "tosavec/fuzz/quick_heap.h"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

namespace tosavec {
namespace {

constexpr size_t kGrain = alignof(std::max_align_t);
constexpr size_t kMostGrains = 128;
constexpr size_t kPageBytes = 64 << 10;
constexpr size_t kPages = 1024;

struct FreeBlock {
  FreeBlock* next;
};

/// Static, so that LeakSanitizer follows the pointers in it. Each page has blocks of one size.
alignas(kGrain) std::byte pages[kPages][kPageBytes];
std::array<uint8_t, kPages> grains_of_page;
std::atomic<size_t> pages_taken = 0;
/// By the grains of a block.
thread_local FreeBlock* free_blocks[kMostGrains + 1];

void add_free_block(void* block, size_t grains) {
  free_blocks[grains] = new (block) FreeBlock{free_blocks[grains]};
}

void add_page(size_t grains) {
  const size_t page = pages_taken++;
  if (page >= kPages) return;
  grains_of_page[page] = grains;
  for (size_t end = grains * kGrain; end <= kPageBytes; end += grains * kGrain)
    add_free_block(pages[page] + end - grains * kGrain, grains);
}

void* take_block(size_t bytes) {
  if (!QuickHeap::is_open() || bytes == 0 || bytes > kMostGrains * kGrain)
    return std::malloc(bytes);
  const size_t grains = (bytes + kGrain - 1) / kGrain;
  if (free_blocks[grains] == nullptr) add_page(grains);
  if (free_blocks[grains] == nullptr) return std::malloc(bytes);
  return std::exchange(free_blocks[grains], free_blocks[grains]->next);
}

void give_back(void* block) {
  const size_t offset = reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(pages);
  if (offset >= sizeof(pages)) return std::free(block);
  add_free_block(block, grains_of_page[offset / kPageBytes]);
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
