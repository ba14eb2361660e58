#include "tosavec/executor/product/windows.h"

namespace tosavec {

Windows::Windows(const OpCall& call) {
  if (call.op == Op::Matmul) return;
  const Attributes& attrs = call.attrs;
  const size_t first_kernel_axis = call.op == Op::DepthwiseConv2d ? 0 : 1;
  const size_t count = call.in[0].rank() - 2;
  for (size_t i = 0; i < count; ++i) {
    Axis& axis = axes_[axes_.size() - count + i];
    axis = {call.in[0].dim(i + 1), call.out[0].dim(i + 1), call.in[1].dim(first_kernel_axis + i),
            attrs.pad[2 * i]};
    if (call.op == Op::TransposeConv2d) {
      axis.tap_step = attrs.stride[i];
      axis.input_step = -1;
    } else {
      axis.stride = attrs.stride[i];
      axis.input_step = attrs.dilation[i];
    }
    pointwise_ &=
        axis.kernel == 1 && attrs.stride[i] == 1 && axis.pad == 0 && axis.input == axis.output;
  }
}

bool Windows::meets_padding() const {
  return std::ranges::any_of(axes_, [](const Axis& axis) {
    return axis.tap_step > 1 || !axis.is_whole(axis.reach(0)) ||
           !axis.is_whole(axis.reach(axis.output - 1));
  });
}

std::optional<Windows> Windows::with_whole_lines() const {
  constexpr int64_t kMostGrowth = 4;
  const auto& [z, y, x] = axes_;
  const bool has_two_axes = z.input == 1 && z.output == 1 && z.kernel == 1;
  if (!has_two_axes || x.input_step != 1 || x.kernel == 1) return std::nullopt;
  Windows padded = *this;
  for (Axis& axis : std::span(padded.axes_).last(2)) {
    axis.input = (axis.output - 1) * axis.stride + axis.extent();
    axis.pad = 0;
  }
  padded.axes_[2].kernel = 1;
  if (padded.axes_[1].input * padded.axes_[2].input > kMostGrowth * y.input * x.input)
    return std::nullopt;
  return padded;
}

int64_t Windows::pixel_at(int64_t ordinal) const {
  const Axis& x = axes_[2];
  if (x.tap_step == 1) return ordinal;
  const int64_t in_line = ordinal % x.output;
  const int64_t line_start = ordinal - in_line;
  // The first `long_phases` phases have one pixel more than the rest.
  const int64_t length = x.output / x.tap_step;
  const int64_t long_phases = x.output % x.tap_step;
  const int64_t past_long = in_line - long_phases * (length + 1);
  const int64_t phase = past_long < 0 ? in_line / (length + 1) : long_phases + past_long / length;
  const int64_t in_phase = past_long < 0 ? in_line % (length + 1) : past_long % length;
  return line_start + phase + in_phase * x.tap_step;
}

void Windows::find_sources(int64_t output_pixel, int64_t* sources) const {
  const auto& [z, y, x] = axes_;
  const Reach across = x.reach(output_pixel % x.output);
  const Reach down = y.reach(output_pixel / x.output % y.output);
  const Reach deep = z.reach(output_pixel / x.output / y.output % z.output);
  const int64_t batch = output_pixel / x.output / y.output / z.output;
  std::fill_n(sources, taps(), kPadding);
  for (int64_t i = deep.first; i < deep.end; ++i) {
    for (int64_t j = down.first; j < down.end; ++j) {
      const int64_t taps = (i * y.kernel + down.phase + j * y.tap_step) * x.kernel + across.phase;
      const int64_t line = (batch * z.input + deep.origin + i * z.input_step) * y.input +
                           down.origin + j * y.input_step;
      for (int64_t k = across.first; k < across.end; ++k)
        sources[taps + k * x.tap_step] = line * x.input + across.origin + k * x.input_step;
    }
  }
}

size_t Windows::outer_axis() const { return axes_[0].input * axes_[0].output > 1 ? 0 : 1; }

int64_t Windows::slice_pixels(int64_t Axis::*size) const {
  return (outer_axis() == 0 ? axes_[1].*size : 1) * axes_[2].*size;
}

std::pair<int64_t, int64_t> Windows::input_range(int64_t begin, int64_t end) const {
  if (pointwise_) return {begin, end};
  const Axis& axis = axes_[outer_axis()];
  const auto bound = [&](int64_t ordinal, int64_t beyond) {
    const int64_t slice = ordinal / slice_pixels(&Axis::output);
    const int64_t batch = slice / axis.output;
    const int64_t origin = axis.reach(slice % axis.output).origin;
    // TRANSPOSE_CONV2D reads backwards from its origin.
    const int64_t lowest = axis.input_step < 0 ? origin - (axis.extent() - 1) : origin;
    const int64_t position = std::clamp<int64_t>(lowest + beyond, 0, axis.input);
    return (batch * axis.input + position) * slice_pixels(&Axis::input);
  };
  return {bound(begin, 0), bound(end - 1, axis.extent())};
}

int64_t Windows::least_band_rows() const {
  if (pointwise_) return 1;
  const Axis& axis = axes_[outer_axis()];
  return std::min(axis.extent() * axis.tap_step / axis.stride + 1, axis.output) *
         slice_pixels(&Axis::output);
}

}  // namespace tosavec
