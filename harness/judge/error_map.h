#pragma once

#include <string>
#include <vector>

#include "tosavec/core/shape.h"

namespace tosavec {

/// Where in a tensor the wrong elements lie, small enough to keep for every test.
struct ErrorMap {
  Shape shape;
  int64_t wrong = 0;
  /// The last axis runs across and all others down, several elements to a letter if need be: '#' if
  /// all of them are wrong, '+' if some are, otherwise '.'.
  std::vector<std::string> rows;
};

/// `elements` are offsets in row-major order.
ErrorMap map_errors(const Shape& shape, const Ints& elements);

}  // namespace tosavec
