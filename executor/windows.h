#pragma once

#include <vector>

#include "tosavec/core/op_call.h"

namespace tosavec {

/// Which input pixel each kernel element ("tap") meets at each output pixel of a convolution.
/// FULLY_CONNECTED and MATMUL have no axes and one tap.
class Windows {
 public:
  static constexpr int64_t kPadding = -1;

  explicit Windows(const OpCall& call);

  [[nodiscard]] int64_t taps() const { return taps_; }

  /// The output pixel to compute at `turn`. A strided TRANSPOSE_CONV2D takes together the pixels of
  /// a row that use the same taps; all else goes in order.
  [[nodiscard]] int64_t pixel_at(int64_t turn) const;

  /// Writes taps() input pixel numbers, or kPadding.
  void find_sources(int64_t output_pixel, int64_t* sources) const;

 private:
  struct Axis {
    int64_t input;
    int64_t output;
    int64_t kernel;
    int64_t stride;
    int64_t dilation;
    int64_t pad;
  };

  [[nodiscard]] int64_t source(const Axis& axis, int64_t output, int64_t tap) const;

  std::vector<Axis> axes_;
  int64_t taps_ = 1;
  bool transposed_;
  Ints column_order_;
};

}  // namespace tosavec
