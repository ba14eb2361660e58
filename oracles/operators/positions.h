#pragma once

#include <algorithm>

#include "tosavec/core/context.h"
#include "tosavec/core/parallel.h"
#include "tosavec/core/tensor.h"

namespace tosavec::oracle {

/// To the next position in row-major order, or from the last to the first.
inline void move_on(Ints& position, const Shape& shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (++position[axis] < shape[axis]) break;
    position[axis] = 0;
  }
}

/// Calls visit(position, offset) for the offsets from `begin` up to `end`, in row-major order.
template <typename Visit>
void for_each_position(const Shape& shape, int64_t begin, int64_t end, Visit visit) {
  Ints position = begin == 0 ? Ints(shape.size()) : position_of(shape, begin);
  for (int64_t offset = begin; offset < end; ++offset) {
    visit(static_cast<const Ints&>(position), offset);
    move_on(position, shape);
  }
}

template <typename Visit>
void for_each_position(const Shape& shape, Visit visit) {
  for_each_position(shape, 0, element_count(shape), visit);
}

/// About the number of steps in a piece of for_each_piece().
inline constexpr int64_t kPieceSteps = 1 << 15;

/// Calls body(begin, end) over pieces of [0, count), on all threads, and stops between pieces if it
/// is asked to. Each item takes about `steps` steps. The pieces do not depend on the threads.
template <typename Body>
void for_each_piece(int64_t count, int64_t steps, Body body) {
  const int64_t size = std::max<int64_t>(kPieceSteps / std::max<int64_t>(steps, 1), 1);
  if (count <= size) return body(0, count);
  parallel_for((count + size - 1) / size, 1, [&](int64_t first, int64_t last) {
    for (int64_t piece = first; piece < last; ++piece) {
      check_stop();
      body(piece * size, std::min(count, (piece + 1) * size));
    }
  });
}

/// Calls visit(index) for each index below `count`, in any order.
template <typename Visit>
void for_each_index(int64_t count, Visit visit) {
  for_each_piece(count, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) visit(i);
  });
}

/// As for_each_position(), in any order, for results that take about `steps` steps each.
template <typename Visit>
void for_each_result(const Shape& shape, int64_t steps, Visit visit) {
  for_each_piece(element_count(shape), steps,
                 [&](int64_t begin, int64_t end) { for_each_position(shape, begin, end, visit); });
}

/// A dimension of size 1 is broadcast: any position along it is its one element.
inline int64_t offset_of(const Shape& shape, std::span<const int64_t> position) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    offset = offset * shape[axis] + (shape[axis] == 1 ? 0 : position[axis]);
  return offset;
}

inline int64_t offset_of(const Shape& shape, std::initializer_list<int64_t> position) {
  return offset_of(shape, std::span(position.begin(), position.size()));
}

/// The element of `operand` that goes with the one of `result` at `position` and `offset`.
inline int64_t broadcast_offset(const Tensor& operand, const Tensor& result, const Ints& position,
                                int64_t offset) {
  if (operand.size() == result.size()) return offset;
  return operand.size() == 1 ? 0 : offset_of(operand.shape(), position);
}

}  // namespace tosavec::oracle
