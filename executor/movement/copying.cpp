#include "tosavec/executor/movement/copying.h"

#include <algorithm>
#include <cstring>

#include "tosavec/core/parallel.h"
#include "tosavec/executor/movement/transposing.h"

namespace tosavec {
namespace {

/// The side of the squares in which a transposition is done, so that both ends stay in cache.
constexpr int64_t kTile = 32;
constexpr int64_t kBytesPerThread = 1 << 18;
constexpr int64_t kLongRunBytes = 2048;

/// Drops dimensions of 1 and joins those that continue each other. At least one is left.
std::vector<CopyAxis> merged(const std::vector<CopyAxis>& axes) {
  std::vector<CopyAxis> result;
  for (const CopyAxis& along : axes) {
    if (along.size == 1) continue;
    if (!result.empty() && result.back().from_step == along.from_step * along.size &&
        result.back().to_step == along.to_step * along.size) {
      result.back() = {result.back().size * along.size, along.from_step, along.to_step};
    } else {
      result.push_back(along);
    }
  }
  if (result.empty()) result.push_back({1, 1, 1});
  return result;
}

template <typename T>
void copy_plane(const T* from, T* to, CopyAxis rows, CopyAxis columns) {
  if (columns.to_step == 1 && (columns.from_step == 1 || columns.from_step == 0)) {
    for (int64_t row = 0; row < rows.size; ++row, from += rows.from_step, to += rows.to_step) {
      if (columns.from_step == 1) std::memcpy(to, from, columns.size * sizeof(T));
      if (columns.from_step == 0) std::fill_n(to, columns.size, *from);
    }
    return;
  }
  if (columns.to_step == 1 && columns.from_step == -1) {
    return mirror_plane(reinterpret_cast<const std::byte*>(from), rows.from_step,
                        reinterpret_cast<std::byte*>(to), rows.to_step, rows.size, columns.size,
                        sizeof(T));
  }
  if (rows.from_step == 1 && columns.to_step == 1) {
    return transpose_plane(reinterpret_cast<const std::byte*>(from), columns.from_step,
                           reinterpret_cast<std::byte*>(to), rows.to_step, columns.size, rows.size,
                           sizeof(T));
  }
  for (int64_t top = 0; top < rows.size; top += kTile) {
    for (int64_t left = 0; left < columns.size; left += kTile) {
      for (int64_t row = top; row < std::min(top + kTile, rows.size); ++row) {
        for (int64_t column = left; column < std::min(left + kTile, columns.size); ++column) {
          to[row * rows.to_step + column * columns.to_step] =
              from[row * rows.from_step + column * columns.from_step];
        }
      }
    }
  }
}

template <typename T>
void copy_axes(const T* from, T* to, std::span<const CopyAxis> axes) {
  if (axes.size() == 2) return copy_plane(from, to, axes[0], axes[1]);
  for (int64_t i = 0; i < axes[0].size; ++i) {
    copy_axes(from + i * axes[0].from_step, to + i * axes[0].to_step, axes.subspan(1));
  }
}

}  // namespace

Tensor scratch(DType type, Shape shape) { return {type, std::move(shape), Tensor::kUnlimited}; }

Ints row_major_steps(const Shape& shape) {
  Ints steps(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) steps[axis - 1] = steps[axis] * shape[axis];
  return steps;
}

void copy_box(const std::byte* from, std::byte* to, std::vector<CopyAxis> axes,
              int64_t element_bytes) {
  axes = merged(axes);
  if (axes.size() == 1) axes.insert(axes.begin(), {1, 0, 0});
  // In a transposition, the innermost plane should hold the axis along which the source is dense.
  const auto dense = std::find_if(axes.begin(), axes.end() - 1,
                                  [](const CopyAxis& along) { return along.from_step == 1; });
  if (axes.back().from_step > 1 && dense != axes.end() - 1)
    std::rotate(dense, dense + 1, axes.end() - 1);
  // A long run that is repeated goes to all its places while it is in cache.
  if (axes.back().from_step == 1 && axes.back().size * element_bytes >= kLongRunBytes)
    std::stable_partition(axes.begin(), axes.end() - 1,
                          [](const CopyAxis& along) { return along.from_step != 0; });

  int64_t inner_bytes = element_bytes;
  for (size_t axis = 1; axis < axes.size(); ++axis) inner_bytes *= axes[axis].size;
  parallel_for(axes[0].size, std::max(kBytesPerThread / inner_bytes, axes.size() == 2 ? kTile : 1),
               [&](int64_t begin, int64_t end) {
                 std::vector<CopyAxis> part = axes;
                 part[0].size = end - begin;
                 with_element_type(element_bytes, [&]<typename T>(T /*zero*/) {
                   copy_axes(reinterpret_cast<const T*>(from) + begin * part[0].from_step,
                             reinterpret_cast<T*>(to) + begin * part[0].to_step, part);
                 });
               });
}

void fill_elements(const std::byte* element, int64_t element_bytes, int64_t count, std::byte* to) {
  with_element_type(element_bytes, [&]<typename T>(T value) {
    std::memcpy(&value, element, sizeof(T));
    std::fill_n(reinterpret_cast<T*>(to), count, value);
  });
}

Tensor transposed(const Tensor& tensor, int64_t batches, int64_t rows, int64_t columns) {
  if (rows == 1 || columns == 1) return tensor.reshaped({batches, columns, rows});
  Tensor result = scratch(tensor.type(), {batches, columns, rows});
  copy_box(tensor.data(), result.data(),
           {{batches, rows * columns, rows * columns}, {columns, 1, rows}, {rows, columns, 1}},
           tensor.element_bytes());
  return result;
}

BroadcastReader::BroadcastReader(const Tensor& tensor, const Shape& shape, int64_t offset)
    : tensor_(tensor) {
  const Ints from_steps = row_major_steps(tensor.shape());
  const Ints to_steps = row_major_steps(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    axes_.push_back({shape[axis], tensor.dim(axis) == 1 ? 0 : from_steps[axis], to_steps[axis]});
  }
  axes_ = merged(axes_);
  for (const CopyAxis& along : axes_) {
    position_.push_back(offset / along.to_step % along.size);
    source_ += position_.back() * along.from_step;
  }
}

void BroadcastReader::read(int64_t count, std::byte* to) {
  const int64_t bytes = tensor_.element_bytes();
  while (count > 0) {
    int64_t run = std::min(count, axes_.back().size - position_.back());
    const std::byte* from = tensor_.data() + source_ * bytes;
    if (axes_.back().from_step == 0) {
      fill_elements(from, bytes, run, to);
    } else {
      std::memcpy(to, from, run * bytes);
    }
    count -= run;
    to += run * bytes;
    // Advances the last axis by the run, and carries 1 into each axis before one that is done.
    for (size_t axis = axes_.size(); axis-- > 0; run = 1) {
      position_[axis] += run;
      source_ += run * axes_[axis].from_step;
      if (position_[axis] < axes_[axis].size) break;
      source_ -= position_[axis] * axes_[axis].from_step;
      position_[axis] = 0;
    }
  }
}

}  // namespace tosavec
