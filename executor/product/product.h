#pragma once

#include "tosavec/executor/product/panels.h"

namespace tosavec {

/// A convolution or MATMUL as one matrix product: its rows are output pixels, and its columns
/// output channels. Each sum runs over its terms in the order of the specification, whatever the
/// vector width, the tiles and the threads.
class Product {
 public:
  /// Takes all from `call` but the elements of its first operand.
  Product(const OpCall& call, const Arithmetic& arithmetic);

  /// For one that will run many times.
  void keep_packed_weights() { panels_.keep(); }

  void run(const OpCall& call) const;

 private:
  class Worker;

  /// The rows whose input is staged at a time.
  [[nodiscard]] int64_t band_rows() const;

  const Arithmetic& arithmetic_;
  Windows windows_;
  bool is_depthwise_;
  /// Those with weights of their own.
  int64_t batches_;
  int64_t columns_;
  /// In each batch.
  int64_t rows_;
  /// In one pixel of the input, once a depthwise convolution's are repeated.
  int64_t channels_;
  int64_t depth_;
  int64_t pixel_bytes_;
  /// What staging takes from the input, and what that leaves of its zero point.
  int32_t offset_;
  int32_t padding_;
  Panels panels_;
  /// A bias for each column, lengthened to whole vectors; then a pixel that stands for padding.
  Tensor constants_;
  const std::byte* padding_pixel_;
  bool has_negative_zero_bias_ = false;
};

}  // namespace tosavec
