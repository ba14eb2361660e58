#pragma once

#include <string>
#include <string_view>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/tensor.h"

// A tensor's bytes inside a graph file: little-endian, elements of 4 or 6 bits without gaps, INT48
// in six bytes and, before 1.0, BF16 widened to FP32. A block-scaled tensor goes as its two planes.

namespace tosavec::wire {

std::string pack(const Tensor& tensor, Release release);

/// True if a file holds the elements of this type just as a Tensor does.
bool is_stored_as_in_memory(DType type, Release release);

/// True if there are more bytes than the tensor takes, beyond the padding that writers add.
bool has_surplus(std::string_view bytes, DType type, const Shape& shape, Release release);

/// Reads as many bytes as the tensor takes. Throws Error if there are fewer.
/// A large tensor that lies within `file` as it would in memory is not copied.
Tensor unpack(std::string_view bytes, DType type, const Shape& shape, Release release,
              const SharedBytes& file = {});

/// One number in an attribute. Missing bytes are zeros.
double unpack_number(std::string_view bytes, DType type);
std::string pack_number(double value, DType type);

}  // namespace tosavec::wire
