#pragma once

#include "tosavec/executor/product/tiles.h"

namespace tosavec {

/// One tile times one panel, or times several consecutive panels of full width.
struct TileJob {
  std::span<const Piece> pieces;
  /// As [tap][depth][vector][lane].
  const std::byte* panel;
  int64_t panels;
  int64_t panel_bytes;
  /// Lanes of the input for each tap.
  int64_t depth;
  /// The bytes from one lane of the input to the next: fewer than a lane's where a pixel has fewer.
  int64_t lane_step;
  /// The rows of weights in a panel.
  int64_t length;
  /// The job stands for a range of a tile's repeats. Each reads and writes these many bytes after
  /// the last.
  int64_t first_repeat;
  int64_t end_repeat;
  int64_t input_step;
  int64_t output_step;
  /// In a depthwise convolution, the bytes from a pixel's start to the panel's first channel.
  int64_t channel_offset;
  /// Null if the panel fits the first-level cache. Otherwise the panel to be used next, of which
  /// each of the first eight tiles prefetches an eighth.
  const std::byte* upcoming;
  int64_t tiles_before;
  const std::byte* bias;
  /// The lanes of the last vector that are stored.
  int64_t last_lanes;
  /// For operands of one byte: what to take from all sums of each output pixel, or null.
  const int32_t* excess;
  const std::array<int64_t, kTileRows>* pixels;
  std::array<std::byte*, kTileRows> to;
};

/// Part of a matrix whose rows are `step` elements apart.
struct Submatrix {
  const Tensor& tensor;
  int64_t first;
  int64_t step;
  int64_t rows;
  int64_t columns;
};

/// One way to multiply and sum, on one SIMD target: all that Product needs of the target.
struct TileKernels {
  static constexpr int64_t kMostVectors = 4;
  /// A tile of no more rows has a cheaper kernel.
  static constexpr int64_t kFewRows = 2;
  /// Enough for the widest vectors that there are, SVE's.
  static constexpr int64_t kMostVectorBytes = 256;

  [[nodiscard]] int64_t lane_bytes() const { return info(result).bytes; }
  [[nodiscard]] int64_t vector_bytes() const { return lanes * lane_bytes(); }
  [[nodiscard]] int64_t terms_per_lane() const { return lane_bytes() / info(operand).bytes; }
  /// An input less its zero point does not fit a byte. So operands of one byte keep their zero
  /// point, and sum((x - zp) * w) is taken as sum(x * w) - sum(zp * w). The panel holds the second
  /// sum.
  [[nodiscard]] bool subtracts_zero_point() const { return info(operand).bytes > 1; }
  /// operand = input - input_offset(its zero point)
  [[nodiscard]] int32_t input_offset(int32_t zero_point) const {
    if (subtracts_zero_point()) return zero_point;
    return operand == DType::UInt8 ? INT8_MIN : 0;
  }

  /// What inputs and weights are turned into.
  DType operand;
  /// What a tile stores, and its bias.
  DType result;
  int64_t lanes;
  int64_t most_vectors;

  /// multiply[the panel's vectors - 1][whether the tile has no more than kFewRows]
  std::array<std::array<void (*)(const TileJob&), 2>, kMostVectors> multiply;
  /// Writes `count` elements from `first` on, less `zero_point`, as operands.
  void (*to_operands)(const Tensor& tensor, int64_t first, int64_t count, int32_t zero_point,
                      std::byte* to);
  /// Writes weights, less `zero_point`, as the rows of a panel.
  void (*pack_rows)(const Submatrix& weights, int32_t zero_point, std::byte* to);
  /// For operands of one byte: appends `taps` + 1 rows to a panel. Row t is the sum of
  /// `padding` * weight over the taps before t.
  void (*append_zero_point_sums)(std::byte* panel, int64_t taps, int64_t depth, int64_t columns,
                                 int32_t padding);
  void (*stage_bias)(const Tensor& bias, std::byte* to);
  bool (*all_finite)(const float* values, int64_t count);
  /// Writes results to an output of another type, from its element `first` on.
  void (*narrow)(const std::byte* results, int64_t count, Tensor& output, int64_t first);
};

}  // namespace tosavec
