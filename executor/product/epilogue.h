#pragma once

#include <functional>

#include "tosavec/core/tensor.h"

namespace tosavec {

/// Sums of a product that are still in cache: some columns of some consecutive rows.
struct SumRows {
  const std::byte* data;
  /// From one of these rows to the next.
  int64_t row_bytes;
  int64_t first_row;
  int64_t rows;
  int64_t first_column;
  int64_t columns;
};

/// Turns a product's sums into the elements of its output, as a RESCALE or CLAMP after it would.
/// One without `write` leaves the sums as they are.
struct Epilogue {
  explicit operator bool() const { return static_cast<bool>(write); }

  /// INT32 or FP32.
  DType sums = DType::Unknown;
  /// Throws RequireFailure. Threads may call it at once.
  std::function<void(const SumRows&, Tensor& output)> write;
};

}  // namespace tosavec
