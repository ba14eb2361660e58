#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "tosavec/core/op_call.h"

namespace tosavec {

/// Which input pixel each kernel element ("tap") meets at each output pixel of a convolution.
/// All have three axes here: those that an operator lacks come first, with a size of 1.
class Windows {
 public:
  static constexpr int64_t kPadding = -1;

  /// At one output position, tap `phase + j * tap_step` meets input `origin + j * input_step`, for
  /// each j from `first` up to `end`. The other taps meet padding.
  struct Reach {
    int64_t origin;
    int64_t phase;
    int64_t first;
    int64_t end;
  };

  struct Axis {
    [[nodiscard]] Reach reach(int64_t position) const;
    [[nodiscard]] bool is_whole(const Reach& reach) const {
      return reach.first == 0 && reach.end == kernel;
    }
    /// The inputs from the first to the last that a window spans.
    [[nodiscard]] int64_t extent() const {
      return (kernel - 1) / tap_step * std::abs(input_step) + 1;
    }

    int64_t input = 1;
    int64_t output = 1;
    int64_t kernel = 1;
    int64_t pad = 0;
    /// A strided TRANSPOSE_CONV2D has its stride in `tap_step`, and an `input_step` of -1.
    int64_t stride = 1;
    int64_t tap_step = 1;
    int64_t input_step = 1;
  };

  explicit Windows(const OpCall& call);

  [[nodiscard]] const std::array<Axis, 3>& axes() const { return axes_; }
  [[nodiscard]] int64_t taps() const { return axes_[0].kernel * axes_[1].kernel * axes_[2].kernel; }
  /// Each output pixel reads the input pixel of its own number, and no other.
  [[nodiscard]] bool is_pointwise() const { return pointwise_; }
  [[nodiscard]] bool meets_padding() const;

  /// The same windows on a copy of the input that holds its padding. Each line of taps then reads
  /// one run of elements, and counts as one tap. Nothing unless the taps of a line are adjacent,
  /// there are two axes, and the copy would not be much larger than the input.
  [[nodiscard]] std::optional<Windows> with_whole_lines() const;

  /// A pixel's ordinal is its place in the order of computing. That is its own number, except that
  /// a strided TRANSPOSE_CONV2D groups the pixels of each line by phase, as those use the same
  /// taps.
  [[nodiscard]] int64_t pixel_at(int64_t ordinal) const;

  /// Writes taps() input pixel numbers, or kPadding.
  void find_sources(int64_t output_pixel, int64_t* sources) const;

  /// A range of input pixels that holds all that is read for the ordinals from `begin` up to `end`.
  [[nodiscard]] std::pair<int64_t, int64_t> input_range(int64_t begin, int64_t end) const;
  /// In bands of this many rows, no more than about half of the input is shared with the next band.
  [[nodiscard]] int64_t least_band_rows() const;

 private:
  /// The first axis along which a batch has more than one pixel.
  [[nodiscard]] size_t outer_axis() const;
  /// The input or output pixels at one position of outer_axis().
  [[nodiscard]] int64_t slice_pixels(int64_t Axis::*size) const;

  std::array<Axis, 3> axes_;
  bool pointwise_ = true;
};

inline Windows::Reach Windows::Axis::reach(int64_t position) const {
  const int64_t start = position * stride - pad;
  if (input_step < 0) {
    const int64_t phase = (start % tap_step + tap_step) % tap_step;
    const int64_t origin = (start - phase) / tap_step;
    return {origin, phase, std::max<int64_t>(origin - input + 1, 0),
            std::min((kernel - phase + tap_step - 1) / tap_step, origin + 1)};
  }
  if (input_step == 1)
    return {start, 0, std::max<int64_t>(-start, 0), std::min(kernel, input - start)};
  const auto taps_before = [&](int64_t limit) {
    return (limit - start + input_step - 1) / input_step;
  };
  return {start, 0, start < 0 ? taps_before(0) : 0,
          start + (kernel - 1) * input_step < input ? kernel : taps_before(input)};
}

}  // namespace tosavec
