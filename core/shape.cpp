#include "tosavec/core/shape.h"

#include <limits>

#include "tosavec/core/text.h"

namespace tosavec {

int64_t element_count(std::span<const int64_t> shape) {
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 1) return 0;
    if (__builtin_mul_overflow(count, size, &count)) count = std::numeric_limits<int64_t>::max();
  }
  return count;
}

Ints position_of(const Shape& shape, int64_t offset) {
  Ints position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    position[axis] = offset % shape[axis];
    offset /= shape[axis];
  }
  return position;
}

std::string to_string(std::span<const int64_t> numbers) { return "[" + join(numbers, ", ") + "]"; }

}  // namespace tosavec
