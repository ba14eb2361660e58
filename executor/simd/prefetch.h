#pragma once

namespace tosavec {

/// For a loop that computes much for each line of a long input. The CPU alone asks for too few
/// lines ahead there, and waiting and computing then take turns.
inline void prefetch_ahead_of(const void* read_now) {
  constexpr int kBytesAhead = 2048;
  __builtin_prefetch(static_cast<const char*>(read_now) + kBytesAhead);
}

}  // namespace tosavec
