#include "tosavec/executor/movement/transposing.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "tosavec/executor/movement/copying.h"

namespace tosavec {
namespace {

/// Squares of 16 bytes a side are transposed in registers. They are the compiler's own vectors,
/// which every target has, and which unlike Highway's can be put in an array.
template <typename T>
struct Square {
  static constexpr int64_t kSide = 16 / sizeof(T);
  using Row [[gnu::vector_size(16)]] = T;

  template <size_t kFirst, size_t... kLane>
  static Row interleave(Row a, Row b, std::index_sequence<kLane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * kSide)...);
  }

  [[gnu::always_inline]] static void transpose(const T* from, int64_t from_step, T* to,
                                               int64_t to_step) {
    constexpr std::make_index_sequence<kSide> kLanes;
    Row rows[kSide];
#pragma GCC unroll 16
    for (int64_t i = 0; i < kSide; ++i) std::memcpy(&rows[i], from + i * from_step, sizeof(Row));
      // Each perfect shuffle moves one bit of a row's number into the column's.
#pragma GCC unroll 4
    for (int64_t bit = 1; bit < kSide; bit *= 2) {
      Row next[kSide];
#pragma GCC unroll 8
      for (int64_t i = 0; i < kSide / 2; ++i) {
        next[2 * i] = interleave<0>(rows[i], rows[i + kSide / 2], kLanes);
        next[2 * i + 1] = interleave<kSide / 2>(rows[i], rows[i + kSide / 2], kLanes);
      }
#pragma GCC unroll 16
      for (int64_t i = 0; i < kSide; ++i) rows[i] = next[i];
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kSide; ++i) std::memcpy(to + i * to_step, &rows[i], sizeof(Row));
  }
};

template <typename T>
void transpose_elements(const T* from, int64_t from_step, T* to, int64_t to_step, int64_t rows,
                        int64_t columns) {
  constexpr int64_t kSide = Square<T>::kSide;
  constexpr int64_t kLine = 64 / sizeof(T);
  if (rows < kSide || columns < kSide) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column)
        to[column * to_step + row] = from[row * from_step + column];
    }
    return;
  }
  // The rows go in strips, few enough that their cache lines stay until all their columns are used.
  // Where the squares do not fit evenly, the last overlaps the one before it.
  constexpr int64_t kStrip = 128 * sizeof(T);
  for (int64_t top = 0; top < rows; top += kStrip) {
    for (int64_t left = 0; left < columns; left += kSide) {
      const int64_t column = std::min(left, columns - kSide);
      // Four squares side by side share a cache line of each row. Each prefetches the next cache
      // line for a quarter of the rows.
      const T* ahead =
          from + std::min(left + kLine, columns - 1) + left / kSide % 4 * (kSide / 4) * from_step;
      for (int64_t next = top; next < std::min(top + kStrip, rows); next += kSide) {
        const int64_t row = std::min(next, rows - kSide);
        Square<T>::transpose(from + row * from_step + column, from_step,
                             to + column * to_step + row, to_step);
        for (int64_t i = 0; i < kSide / 4; ++i)
          __builtin_prefetch(ahead + (row + i) * from_step, 0, 2);
      }
    }
  }
}

}  // namespace

void transpose_plane(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step,
                     int64_t rows, int64_t columns, int64_t element_bytes) {
  with_element_type(element_bytes, [=]<typename T>(T /*zero*/) {
    transpose_elements(reinterpret_cast<const T*>(from), from_step, reinterpret_cast<T*>(to),
                       to_step, rows, columns);
  });
}

}  // namespace tosavec
