#pragma once

#include "tosavec/executor/product/tiles.h"

namespace tosavec {

/// One tile times a panel of weights, or several consecutive ones that are full.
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
  /// The tile is repeated so many times in all, each time so many bytes further on.
  int64_t repeats;
  int64_t input_step;
  int64_t output_step;
  /// In a depthwise convolution, the bytes from a pixel's start to the panel's first channel.
  int64_t channel_offset;
  /// An eighth of a panel that is needed next, to be fetched meanwhile.
  const std::byte* upcoming;
  const std::byte* bias;
  /// The lanes of the last vector that are stored.
  int64_t last_lanes;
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
struct Arithmetic {
  static constexpr int64_t kMostVectors = 4;
  /// A tile of no more rows has a cheaper kernel.
  static constexpr int64_t kFewRows = 2;
  /// Enough for the widest vectors that there are, SVE's.
  static constexpr int64_t kMostVectorBytes = 256;

  [[nodiscard]] int64_t lane_bytes() const { return info(result).bytes; }
  [[nodiscard]] int64_t vector_bytes() const { return lanes * lane_bytes(); }
  [[nodiscard]] int64_t terms_per_lane() const { return lane_bytes() / info(operand).bytes; }
  /// Bytes have no room to take the input's zero point away. They are only made unsigned where the
  /// operand is, and a panel ends in what the zero point adds to its sums.
  [[nodiscard]] bool centres_input() const { return info(operand).bytes > 1; }
  /// What is subtracted from an input to make it an operand.
  [[nodiscard]] int32_t input_offset(int32_t zero_point) const {
    return centres_input() ? zero_point : operand == DType::UInt8 ? INT8_MIN : 0;
  }

  /// What inputs and weights are turned into.
  DType operand;
  /// What a tile stores, and its bias.
  DType result;
  int64_t lanes;
  int64_t most_vectors;

  /// By the panel's vectors less 1, then by whether the tile has few rows.
  std::array<std::array<void (*)(const TileJob&), 2>, kMostVectors> multiply;
  /// Writes `count` elements from `first` on as operands.
  void (*centre)(const Tensor& tensor, int64_t first, int64_t count, int32_t zero_point,
                 std::byte* to);
  /// Likewise, as the rows of a panel.
  void (*pack_rows)(const Submatrix& weights, int32_t zero_point, std::byte* to);
  /// Appends `taps` + 1 rows to a panel: what an operand of `padding` gives over the taps before
  /// each.
  void (*sum_padding)(std::byte* panel, int64_t taps, int64_t depth, int64_t columns,
                      int32_t padding);
  void (*stage_bias)(const Tensor& bias, std::byte* to);
  bool (*all_finite)(const float* values, int64_t count);
  /// Writes results to an output of another type, from its element `first` on.
  void (*narrow)(const std::byte* results, int64_t count, Tensor& output, int64_t first);
};

}  // namespace tosavec
