// All convolutions and MATMUL are one matrix product. Its rows are output pixels, its columns are
// output channels, and each sum has one term for each tap and input channel.
//
//                               |<---------- group ---------->|
//                               |   panel  |   panel |  panel |   ...     weights
//                               +----------+---------+--------+------
//     input                     +----------+---------+--------+------
//       ^     tile: 6 pixels    |   sums   |         |        |
//      band   tile              +----------+---------+--------+------     output
//       v     tile              |          |         |        |
//
//   tap     one position of the convolution's kernel (windows.h)
//   operand an input or weight in the type that the tile's kernel multiplies (tile_kernels.h)
//   panel   the weights of up to four vectors of columns, packed as a tile reads them (panels.h)
//   group   as many panels as fit the second-level cache
//   tile    six rows, whose sums with one panel stay in registers. It points into the input, so no
//           window is copied (tiles.h)
//   piece   a tile's six pointers, for all its taps or, beside padding, for one tap
//   step    adjacent taps of a piece, which one loop sums
//   band    the rows whose input is turned into operands at a time
//
// One band times one group is a job for a thread. Only the tile's kernel and the conversions are
// compiled for each SIMD target. The product proves from the types and the length of a sum that it
// cannot overflow, or else checks each partial sum (kernels/gemm_kernels.cpp). Padding adds
// nothing, even beside an infinite weight.

#pragma once

#include "tosavec/executor/product/panels.h"

namespace tosavec {

/// Each sum runs over its terms in the order of the specification, whatever the vector width, the
/// tiles and the threads.
class Product {
 public:
  /// Reads everything of `call` except the input's elements, so it can run on other inputs.
  Product(const OpCall& call, const TileKernels& kernels);

  /// Packs the weights once, for a product that will run many times.
  void keep_packed_weights() { panels_.keep(); }

  void run(const OpCall& call) const;

 private:
  class BandRunner;

  [[nodiscard]] int64_t band_rows() const;

  const TileKernels& kernels_;
  Windows windows_;
  bool is_depthwise_;
  /// MATMUL has other weights for each batch. A convolution's images are all one batch here.
  int64_t batches_;
  int64_t columns_;
  /// The rows of one batch.
  int64_t rows_;
  /// The channels of an input pixel. A depthwise convolution repeats them, one for each column.
  int64_t channels_;
  /// The lanes that those channels take up.
  int64_t depth_;
  int64_t pixel_bytes_;
  /// operand = input - offset_
  int32_t offset_;
  /// The operand that stands for 0, and so for padding: the input's zero point - offset_.
  int32_t padding_;
  Panels panels_;
  /// A bias for each column, lengthened to whole vectors; then a pixel that stands for padding.
  Tensor constants_;
  const std::byte* padding_pixel_;
  bool has_negative_zero_bias_ = false;
};

}  // namespace tosavec
