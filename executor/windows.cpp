#include "tosavec/executor/windows.h"

#include <array>

namespace tosavec {

Windows::Windows(const OpCall& call) : transposed_(call.op == Op::TransposeConv2d) {
  const Attributes& attrs = call.attrs;
  if (call.op == Op::Matmul) return;
  const size_t first_kernel_axis = call.op == Op::DepthwiseConv2d ? 0 : 1;
  for (size_t axis = 0; axis + 2 < call.in[0].rank(); ++axis) {
    axes_.push_back({call.in[0].dim(axis + 1), call.out[0].dim(axis + 1),
                     call.in[1].dim(first_kernel_axis + axis), attrs.stride[axis],
                     transposed_ ? 1 : attrs.dilation[axis], attrs.pad[2 * axis]});
    taps_ *= axes_.back().kernel;
  }
  if (!transposed_) return;
  const Axis& x = axes_.back();
  for (int64_t phase = 0; phase < std::min(x.stride, x.output); ++phase) {
    for (int64_t column = phase; column < x.output; column += x.stride)
      column_order_.push_back(column);
  }
}

int64_t Windows::pixel_at(int64_t turn) const {
  if (!transposed_) return turn;
  const int64_t column = turn % axes_.back().output;
  return turn - column + column_order_[column];
}

int64_t Windows::source(const Axis& axis, int64_t output, int64_t tap) const {
  int64_t input = output * axis.stride + tap * axis.dilation - axis.pad;
  if (transposed_) {
    const int64_t spread = output - axis.pad - tap;
    input = spread % axis.stride == 0 ? spread / axis.stride : kPadding;
  }
  return input >= 0 && input < axis.input ? input : kPadding;
}

void Windows::find_sources(int64_t output_pixel, int64_t* sources) const {
  std::array<int64_t, 3> position{};
  for (size_t axis = axes_.size(); axis-- > 0;) {
    position[axis] = output_pixel % axes_[axis].output;
    output_pixel /= axes_[axis].output;
  }
  // What is left is the batch. Each axis then spreads every entry over its taps, from the back so
  // that none is overwritten before it is read.
  sources[0] = output_pixel;
  int64_t count = 1;
  for (size_t index = 0; index < axes_.size(); ++index) {
    const Axis& axis = axes_[index];
    for (int64_t entry = count; entry-- > 0;) {
      const int64_t outer = sources[entry];
      for (int64_t tap = 0; tap < axis.kernel; ++tap) {
        const int64_t inner = source(axis, position[index], tap);
        sources[entry * axis.kernel + tap] =
            outer == kPadding || inner == kPadding ? kPadding : outer * axis.input + inner;
      }
    }
    count *= axis.kernel;
  }
}

}  // namespace tosavec
