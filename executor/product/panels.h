#pragma once

#include "tosavec/core/operators/table.h"
#include "tosavec/executor/product/tile_kernels.h"

namespace tosavec {

inline const Tensor& input_of(const OpCall& call, Operand::Role role) {
  return call.in[info(call.op).position_of(role)];
}

/// That of reals is always 0.
inline int32_t zero_point_of(const OpCall& call, Operand::Role role) {
  const Tensor& zero_point = input_of(call, role);
  return is_float(zero_point.type()) ? 0 : static_cast<int32_t>(zero_point.integer(0));
}

/// The weights of a convolution or MATMUL, cut into panels of a few vectors of output channels and
/// laid out as a tile reads them. A group of panels fits the second-level cache.
class Panels {
 public:
  struct Group {
    const std::byte* data;
    bool finite;
  };

  /// `depth` is as in TileJob, and `padding` is the input's zero point as an operand. The weights'
  /// `zero_point` is taken from each.
  Panels(const OpCall& call, const TileKernels& kernels, int64_t taps, int64_t depth,
         int32_t padding, int32_t zero_point);

  [[nodiscard]] int64_t groups() const { return groups_; }
  [[nodiscard]] int64_t first_of(int64_t group) const {
    return std::min(group * group_panels_, count_);
  }
  /// The columns and bytes of each panel but the last, which may have fewer.
  [[nodiscard]] int64_t width() const { return width_; }
  [[nodiscard]] int64_t bytes() const {
    const int64_t zero_point_rows = kernels_.subtracts_zero_point() ? 0 : taps_ + 1;
    return (length_ + zero_point_rows) * width_ * kernels_.lane_bytes();
  }

  /// Packs them all, for every later call of group().
  void keep();
  [[nodiscard]] bool are_kept() const { return static_cast<bool>(kept_); }

  /// Unless they are kept, the group's panels are packed into `buffer`, which may be empty.
  Group group(int64_t batch, int64_t index, Tensor& buffer) const;

 private:
  /// Returns false if a weight is not finite, where that matters.
  bool pack_group(int64_t batch, int64_t index, std::byte* to) const;
  void pack_filters(int64_t column, int64_t columns, int64_t padded, std::byte* to) const;

  const TileKernels& kernels_;
  Tensor weights_;
  int32_t zero_point_;
  int32_t padding_;
  /// Whether an output channel's weights lie together, as in the dense convolutions.
  bool has_filters_;
  bool checks_finite_;
  int64_t batches_;
  int64_t columns_;
  int64_t taps_;
  int64_t depth_;
  /// A panel's rows of weights.
  int64_t length_;
  int64_t width_;
  int64_t count_;
  int64_t group_panels_;
  int64_t groups_;
  Tensor kept_;
  bool kept_finite_ = true;
};

}  // namespace tosavec
