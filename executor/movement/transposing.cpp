#include "tosavec/executor/movement/transposing.h"

#include <algorithm>

#include "tosavec/executor/movement/copying.h"

// SVE's vectors cannot be put in an array, and every CPU that has them has NEON too.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/movement/transposing.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
struct Plane {
  const T* from;
  int64_t from_step;
  T* to;
  int64_t to_step;
  int64_t rows;
  int64_t columns;
};

template <typename T>
void transpose_one_by_one(const Plane<T> plane) {
  for (int64_t row = 0; row < plane.rows; ++row) {
    for (int64_t column = 0; column < plane.columns; ++column)
      plane.to[column * plane.to_step + row] = plane.from[row * plane.from_step + column];
  }
}

#if HWY_TARGET != HWY_SCALAR
constexpr int64_t kLineBytes = 64;

/// The elements in 16 bytes. Each such block of a vector is shuffled apart from the others.
template <typename T>
constexpr int64_t kSide = 16 / sizeof(T);

template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const hn::TFromD<D>* from, int64_t step) {
  constexpr int64_t kBlocks = hn::MaxLanes(D()) / kSide<hn::TFromD<D>>;
  if constexpr (kBlocks == 1) {
    return hn::LoadU(d, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, from + kBlocks / 2 * step, step),
                       load_blocks(half, from, step));
  }
}

/// Transposes kSide columns of as many rows as a vector has lanes: a square in each block.
template <bool kPastCache = false, class D, typename T>
HWY_INLINE void transpose_squares(D d, const T* from, int64_t from_step, T* to, int64_t to_step) {
  constexpr int64_t kHalf = kSide<T> / 2;
  hn::Vec<D> rows[kSide<T>];
  HWY_UNROLL(16)
  for (int64_t i = 0; i < kSide<T>; ++i)
    rows[i] = load_blocks(d, from + i * from_step, kSide<T> * from_step);
  // Each perfect shuffle moves one bit of a row's number into the column's.
  HWY_UNROLL(4)
  for (int64_t bit = 1; bit < kSide<T>; bit *= 2) {
    hn::Vec<D> next[kSide<T>];
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kHalf; ++i) {
      next[2 * i] = hn::InterleaveLower(d, rows[i], rows[i + kHalf]);
      next[2 * i + 1] = hn::InterleaveUpper(d, rows[i], rows[i + kHalf]);
    }
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kSide<T>; ++i) rows[i] = next[i];
  }
  HWY_UNROLL(16)
  for (int64_t i = 0; i < kSide<T>; ++i) {
    if constexpr (kPastCache) {
      hn::Stream(rows[i], d, to + i * to_step);
    } else {
      hn::StoreU(rows[i], d, to + i * to_step);
    }
  }
}

/// True if the result is too large to stay in cache, and its rows are whole cache lines.
template <typename T>
bool suits_writing_past_cache(const Plane<T>& plane) {
  constexpr int64_t kLeastBytes = 6 << 20;
  constexpr int64_t kLineElements = kLineBytes / sizeof(T);
  return plane.rows * plane.columns * int64_t{sizeof(T)} >= kLeastBytes &&
         plane.rows % kLineElements == 0 && plane.to_step % kLineElements == 0 &&
         reinterpret_cast<uintptr_t>(plane.to) % kLineBytes == 0;
}

/// For vectors of a whole cache line, which then need not be read before it is written.
template <class D, typename T>
void transpose_past_cache(D d, const Plane<T> plane) {
  const auto [from, from_step, to, to_step, rows, columns] = plane;
  for (int64_t row = 0; row < rows; row += hn::MaxLanes(D())) {
    for (int64_t x = 0; x < columns; x += kSide<T>) {
      const int64_t column = std::min(x, columns - kSide<T>);
      transpose_squares<true>(d, from + row * from_step + column, from_step,
                              to + column * to_step + row, to_step);
    }
  }
  hwy::FlushStream();
}

/// On the widest vectors that the rows fill. Where squares do not fit evenly, the last overlaps the
/// one before it.
template <class D, typename T>
void transpose_in_vectors(D d, const Plane<T> plane) {
  constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(D()));
  if constexpr (kLanes > kSide<T>) {
    if (plane.rows < kLanes) return transpose_in_vectors(hn::Half<D>(), plane);
  }
  if constexpr (kLanes * sizeof(T) == kLineBytes) {
    if (suits_writing_past_cache(plane)) return transpose_past_cache(d, plane);
  }
  const auto [from, from_step, to, to_step, rows, columns] = plane;
  // Memory is slow to give lines that lie far apart. So a patch of 256 KiB is first fetched row by
  // row, and is then written out row by row. Short rows need no such help, and go in patches that
  // fit the first-level cache.
  const bool are_far_apart = from_step * int64_t{sizeof(T)} > 2 * kLineBytes;
  const int64_t height = are_far_apart ? 512 / int64_t{sizeof(T)} : 128;
  constexpr int64_t kWidth = 512;
  for (int64_t top = 0; top < rows; top += height) {
    const int64_t bottom = std::min(top + height, rows);
    for (int64_t left = 0; left < columns; left += kWidth) {
      const int64_t right = std::min(left + kWidth, columns);
      for (int64_t row = top; are_far_apart && row < bottom; ++row) {
        for (int64_t column = left; column < right; column += kLineBytes / sizeof(T))
          __builtin_prefetch(from + row * from_step + column, 0, 2);
      }
      for (int64_t x = left; x < right; x += kSide<T>) {
        const int64_t column = std::min(x, columns - kSide<T>);
        for (int64_t y = top; y < bottom; y += kLanes) {
          const int64_t row = std::min(y, rows - kLanes);
          T* square = to + column * to_step + row;
          transpose_squares(d, from + row * from_step + column, from_step, square, to_step);
          for (int64_t i = kSide<T>; are_far_apart && i < 2 * kSide<T>; ++i)
            __builtin_prefetch(square + i * to_step, 0, 2);
        }
      }
    }
  }
}

template <class D>
HWY_INLINE hn::Vec<D> reversed(D d, hn::Vec<D> v) {
  if constexpr (sizeof(hn::TFromD<D>) > 1) {
    return hn::Reverse(d, v);
  } else {
    // Highway 1.0 reverses no bytes.
    const hn::Repartition<uint16_t, D> halves;
    const auto pairs = hn::Reverse(halves, hn::BitCast(halves, v));
    return hn::BitCast(d, hn::Or(hn::ShiftLeft<8>(pairs), hn::ShiftRight<8>(pairs)));
  }
}
#endif

template <typename T>
void transpose_elements(const Plane<T>& plane) {
#if HWY_TARGET != HWY_SCALAR
  if (std::min(plane.rows, plane.columns) >= kSide<T>)
    return transpose_in_vectors(hn::ScalableTag<T>(), plane);
#endif
  transpose_one_by_one(plane);
}

template <typename T>
void mirror_elements(const Plane<T> plane) {
  for (int64_t row = 0; row < plane.rows; ++row) {
    const T* end = plane.from + row * plane.from_step + 1;
    T* to = plane.to + row * plane.to_step;
    int64_t done = 0;
#if HWY_TARGET != HWY_SCALAR
    const hn::ScalableTag<T> d;
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    for (; done + lanes <= plane.columns; done += lanes) {
      const T* from = end - done - lanes;
      // A CPU does not foresee rows that go forwards while their elements go backwards.
      __builtin_prefetch(from + plane.from_step);
      hn::StoreU(reversed(d, hn::LoadU(d, from)), d, to + done);
    }
#endif
    std::reverse_copy(end - plane.columns, end - done, to + done);
  }
}

template <typename T>
Plane<T> typed(const Plane<std::byte>& plane) {
  return {reinterpret_cast<const T*>(plane.from),
          plane.from_step,
          reinterpret_cast<T*>(plane.to),
          plane.to_step,
          plane.rows,
          plane.columns};
}

}  // namespace

void transpose_bytes(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step,
                     int64_t rows, int64_t columns, int64_t element_bytes) {
  with_element_type(element_bytes, [=]<typename T>(T /*zero*/) {
    transpose_elements(typed<T>({from, from_step, to, to_step, rows, columns}));
  });
}

void mirror_bytes(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step,
                  int64_t rows, int64_t columns, int64_t element_bytes) {
  with_element_type(element_bytes, [=]<typename T>(T /*zero*/) {
    mirror_elements(typed<T>({from, from_step, to, to_step, rows, columns}));
  });
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosavec {

HWY_EXPORT(transpose_bytes);
HWY_EXPORT(mirror_bytes);

void transpose_plane(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step,
                     int64_t rows, int64_t columns, int64_t element_bytes) {
  HWY_DYNAMIC_DISPATCH(transpose_bytes)(from, from_step, to, to_step, rows, columns, element_bytes);
}

void mirror_plane(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step,
                  int64_t rows, int64_t columns, int64_t element_bytes) {
  HWY_DYNAMIC_DISPATCH(mirror_bytes)(from, from_step, to, to_step, rows, columns, element_bytes);
}

}  // namespace tosavec
#endif
