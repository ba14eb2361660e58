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
//   band    the rows whose input is turned into operands at a time (staged_input.h)
//
// One band times one group is a job for a thread. Only the tile's kernel and the conversions are
// compiled for each SIMD target. The product proves from the types and the length of a sum that it
// cannot overflow, or else checks each partial sum (kernels/gemm_kernels.cpp). Padding adds
// nothing, even beside an infinite weight.
//
// Short sums have shapes of their own. Where a pixel has few channels, a band holds its padding
// too, and a whole line of taps is one tap. The usual depthwise layers go along lines of the image
// instead of through tiles (depthwise_lines.cpp), and a MATMUL of one row along its weights
// (single_rows-inl.h).

#pragma once

#include <memory>

#include "tosavec/executor/product/epilogue.h"
#include "tosavec/executor/product/panels.h"
#include "tosavec/executor/product/staged_input.h"

namespace tosavec {

/// Each sum runs over its terms in the order of the specification, whatever the vector width, the
/// tiles and the threads.
class Product {
 public:
  /// Reads everything of `call` except the input's elements, so it can run on other inputs. An
  /// `epilogue` must read the type that `kernels` give.
  Product(const OpCall& call, const TileKernels& kernels, Epilogue epilogue = {});

  /// Packs the weights once, for a product that will run many times.
  void keep_packed_weights() { panels_.keep(); }

  void run(const OpCall& call) const;

 private:
  class BandRunner;
  struct Excess;

  /// `whole_lines` is Windows::with_whole_lines(), if the product is to use that.
  Product(const OpCall& call, const TileKernels& kernels, Epilogue epilogue,
          const std::optional<Windows>& whole_lines);

  [[nodiscard]] int64_t band_rows() const;
  /// Runs the jobs from `begin` up to `end`, with bands of `band` rows.
  void run_jobs(const Tensor& input, const Tensor& excess, Tensor& output, int64_t band,
                int64_t begin, int64_t end) const;

  const TileKernels& kernels_;
  Epilogue epilogue_;
  Windows windows_;
  bool is_depthwise_;
  /// MATMUL has other weights for each batch. A convolution's images are all one batch here.
  int64_t batches_;
  int64_t columns_;
  /// The rows of one batch.
  int64_t rows_;
  /// A depthwise convolution repeats the input's channels, one for each column.
  StagedInput::Layout input_;
  int64_t pixel_bytes_;
  /// The lanes that the terms of one tap take up.
  int64_t depth_;
  Panels panels_;
  /// A bias for each column, lengthened to whole vectors; then a pixel that stands for padding.
  Tensor constants_;
  const std::byte* padding_pixel_;
  bool has_negative_zero_bias_ = false;
  /// Null unless the panels keep the weights' zero point.
  std::shared_ptr<const Excess> excess_;
};

}  // namespace tosavec
