#pragma once

#include <vector>

#include "tosavec/core/tensor.h"

namespace tosavec {

/// Working memory. It is a small multiple of an operand, so the limit on tensors does not apply.
Tensor scratch(DType type, Shape shape);

constexpr int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

/// Calls `action` with a zero of the unsigned type of that many bytes: 1, 2, 4 or 8.
template <typename Action>
void with_element_type(int64_t bytes, Action action) {
  switch (bytes) {
    case 1: return action(uint8_t{});
    case 2: return action(uint16_t{});
    case 4: return action(uint32_t{});
    default: return action(uint64_t{});
  }
}

/// One dimension of a copy, with its steps in elements.
struct CopyAxis {
  int64_t size;
  int64_t from_step;
  int64_t to_step;
};

Ints row_major_steps(const Shape& shape);

/// Copies a box of elements. A step may be negative, and a source's step may be zero.
void copy_box(const std::byte* from, std::byte* to, std::vector<CopyAxis> axes,
              int64_t element_bytes);

void fill_elements(const std::byte* element, int64_t element_bytes, int64_t count, std::byte* to);

/// [batches, rows, columns] to [batches, columns, rows], whatever the tensor's own shape.
Tensor transposed(const Tensor& tensor, int64_t batches, int64_t rows, int64_t columns);

/// Reads a tensor in order, as if it were broadcast to a larger shape.
class BroadcastReader {
 public:
  BroadcastReader(const Tensor& tensor, const Shape& shape, int64_t offset);
  void read(int64_t count, std::byte* to);

 private:
  const Tensor& tensor_;
  std::vector<CopyAxis> axes_;
  Ints position_;
  int64_t source_ = 0;
};

}  // namespace tosavec
