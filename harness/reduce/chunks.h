#pragma once

#include <cstdint>
#include <functional>

namespace tosavec {

/// The targets from `first` up to, but not including, `end`.
struct Chunk {
  int64_t first;
  int64_t end;

  [[nodiscard]] int64_t size() const { return end - first; }
};

/// Calls `remove` with all of `count` targets, then with the halves of each chunk that it could not
/// remove, larger chunks first, down to chunks of `smallest`. If k targets must stay, that takes
/// about k * log2(count / k) * 1.5 calls.
void remove_in_chunks(int64_t count, int64_t smallest, const std::function<bool(Chunk)>& remove,
                      const std::function<bool()>& should_give_up);

}  // namespace tosavec
