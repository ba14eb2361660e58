#pragma once

#include "tosavec/core/tensor.h"

namespace tosavec::oracle {

/// Calls visit(position, offset) for each position of `shape`, in row-major order.
template <typename Visit>
void for_each_position(const Shape& shape, Visit visit) {
  Ints position(shape.size());
  const int64_t count = element_count(shape);
  for (int64_t offset = 0; offset < count; ++offset) {
    visit(static_cast<const Ints&>(position), offset);
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (++position[axis] < shape[axis]) break;
      position[axis] = 0;
    }
  }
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

}  // namespace tosavec::oracle
