#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tosavec {

using Ints = std::vector<int64_t>;
using Shape = Ints;

/// 0 if a dimension is below 1; saturates at INT64_MAX.
int64_t element_count(std::span<const int64_t> shape);

/// The position of the element at `offset` in row-major order.
Ints position_of(const Shape& shape, int64_t offset);

/// As "[1, 2, 3]".
std::string to_string(std::span<const int64_t> numbers);

}  // namespace tosavec
