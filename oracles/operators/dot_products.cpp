#include <algorithm>
#include <numbers>

#include "tosavec/core/float_format.h"
#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/scalars.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::oracle {
namespace {

constexpr int64_t kPadding = -1;

/// The input coordinate that kernel element `k` meets at output coordinate `o`, or kPadding.
int64_t source_coordinate(const OpCall& call, size_t axis, int64_t o, int64_t k) {
  const int64_t stride = call.attrs.stride[axis];
  const int64_t pad = call.attrs.pad[2 * axis];
  int64_t coordinate = 0;
  if (call.op == Op::TransposeConv2d) {
    const int64_t upsampled = o - pad - k;
    if (upsampled % stride != 0) return kPadding;
    coordinate = upsampled / stride;
  } else {
    coordinate = o * stride - pad + k * call.attrs.dilation[axis];
  }
  return 0 <= coordinate && coordinate < call.in[0].dim(axis + 1) ? coordinate : kPadding;
}

/// The number of the input pixel that `tap` meets at the output's `position`, or kPadding.
int64_t source_pixel(const OpCall& call, const Ints& position, const Ints& tap) {
  int64_t pixel = position[0];
  for (size_t axis = 0; axis < tap.size(); ++axis) {
    const int64_t coordinate = source_coordinate(call, axis, position[axis + 1], tap[axis]);
    if (coordinate == kPadding) return kPadding;
    pixel = pixel * call.in[0].dim(axis + 1) + coordinate;
  }
  return pixel;
}

/// All five convolutions; FULLY_CONNECTED has no spatial axes.
template <typename T>
void convolve(const OpCall& call, bool multiply_padding) {
  const std::vector<T> input = read_all<T>(call.in[0]);
  const std::vector<T> weight = read_all<T>(call.in[1]);
  const std::vector<T> bias = read_all<T>(call.in[2]);
  const T input_zp = read<T>(call.in[3], 0);
  const T weight_zp = read<T>(call.in[4], 0);
  const IntegerRange range = integer_range(call.out[0].type());
  const bool depthwise = call.op == Op::DepthwiseConv2d;
  const Shape& weight_shape = call.in[1].shape();
  const Shape kernel(weight_shape.begin() + (depthwise ? 0 : 1),
                     weight_shape.end() - (depthwise ? 2 : 1));
  const int64_t taps = element_count(kernel);
  const int64_t in_channels = call.in[0].shape().back();
  const int64_t out_channels = call.out[0].shape().back();

  for_each_position(call.out[0].shape(), [&](const Ints& position, int64_t offset) {
    const int64_t oc = position.back();
    const int64_t first_channel = depthwise ? oc / weight_shape[3] : 0;
    const int64_t end_channel = depthwise ? first_channel + 1 : in_channels;
    T sum = 0;
    for_each_position(kernel, [&](const Ints& tap, int64_t tap_number) {
      const int64_t pixel = source_pixel(call, position, tap);
      if (pixel == kPadding && !multiply_padding) return;
      for (int64_t ic = first_channel; ic < end_channel; ++ic) {
        const T value = pixel == kPadding ? 0 : input[pixel * in_channels + ic] - input_zp;
        const int64_t at = depthwise ? tap_number * out_channels + oc
                                     : (oc * taps + tap_number) * in_channels + ic;
        sum = fitting(sum + value * (weight[at] - weight_zp), range);
      }
    });
    write(call.out[0], offset, fitting(sum + bias[bias.size() == 1 ? 0 : oc], range));
  });
}

void convolution(const OpCall& call) {
  with_scalar(call.in[0].type(), [&](auto zero) { convolve<decltype(zero)>(call, false); });
}

void matmul(const OpCall& call) {
  with_scalar(call.in[0].type(), [&]<typename T>(T /*zero*/) {
    const std::vector<T> a = read_all<T>(call.in[0]);
    const std::vector<T> b = read_all<T>(call.in[1]);
    const T a_zp = read<T>(call.in[2], 0);
    const T b_zp = read<T>(call.in[3], 0);
    const IntegerRange range = integer_range(call.out[0].type());
    for_each_position(call.out[0].shape(), [&](const Ints& position, int64_t offset) {
      const int64_t n = position[0];
      T sum = 0;
      for (int64_t c = 0; c < call.in[0].dim(2); ++c) {
        const T left = a[offset_of(call.in[0].shape(), {n, position[1], c})] - a_zp;
        const T right = b[offset_of(call.in[1].shape(), {n, c, position[2]})] - b_zp;
        sum = fitting(sum + left * right, range);
      }
      write(call.out[0], offset, sum);
    });
  });
}

struct Coefficient {
  double cos;
  double sin;
};

/// Of the angle step / steps of a turn. Whole quarter turns are exact: the 6e-17 that cos(pi / 2)
/// comes to in FP64 would otherwise be taken for part of the result.
Coefficient coefficient(int64_t step, int64_t steps) {
  static constexpr Coefficient kQuarters[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
  if (4 * step % steps == 0) return kQuarters[4 * step / steps];
  const double angle =
      2 * std::numbers::pi * static_cast<double>(step) / static_cast<double>(steps);
  return {std::cos(angle), std::sin(angle)};
}

void fourier(const OpCall& call, bool magnitudes) {
  const bool has_imag = call.op == Op::Fft2d;
  const std::vector<double> real = read_all<double>(call.in[0]);
  const std::vector<double> imag = has_imag ? read_all<double>(call.in[1]) : std::vector<double>();
  const int64_t height = call.in[0].dim(1);
  const int64_t width = call.in[0].dim(2);
  // Both are powers of two, so every angle is a whole number of the longer axis's steps.
  const int64_t steps = std::max(height, width);
  std::vector<Coefficient> circle;
  for (int64_t step = 0; step < steps; ++step) {
    const Coefficient exact = coefficient(step, steps);
    const double least = smallest_normal(DType::Fp32);
    circle.push_back(magnitudes
                         ? Coefficient{std::max(std::abs(exact.cos), least),
                                       std::max(std::abs(exact.sin), least)}
                         : Coefficient{exact.cos, call.attrs.inverse ? -exact.sin : exact.sin});
  }
  const double minus = magnitudes ? 1 : -1;
  const auto is_half_turn = [](int64_t step, int64_t size) {
    return 2 * step == size || step == 0;
  };

  for_each_position(call.out[0].shape(), [&](const Ints& position, int64_t offset) {
    double sum_real = 0;
    double sum_imag = 0;
    for (int64_t iy = 0; iy < height; ++iy) {
      const int64_t ay = (iy * position[1]) & (height - 1);
      for (int64_t ix = 0; ix < width; ++ix) {
        const int64_t ax = (ix * position[2]) & (width - 1);
        const Coefficient w = circle[(ay * (steps / height) + ax * (steps / width)) & (steps - 1)];
        const int64_t at = (position[0] * height + iy) * width + ix;
        if (has_imag) {
          sum_real += real[at] * w.cos + imag[at] * w.sin;
          sum_imag += minus * real[at] * w.sin + imag[at] * w.cos;
        } else {
          sum_real += real[at] * w.cos;
          if (magnitudes || !is_half_turn(ay, height) || !is_half_turn(ax, width))
            sum_imag += minus * real[at] * w.sin;
        }
      }
    }
    write(call.out[0], offset, sum_real);
    write(call.out[1], offset, sum_imag);
  });
}

constexpr Op kConvolutions[] = {Op::Conv2d, Op::Conv3d, Op::DepthwiseConv2d, Op::TransposeConv2d,
                                Op::FullyConnected};

}  // namespace

void add_dot_products(Functions& functions) {
  for (const Op op : kConvolutions) functions[op] = convolution;
  functions[Op::Matmul] = matmul;
  functions[Op::Fft2d] = functions[Op::Rfft2d] = [](const OpCall& call) { fourier(call, false); };
}

void compute_dot_product_bound(const OpCall& call) {
  if (std::ranges::count(kConvolutions, call.op) > 0) return convolve<double>(call, true);
  if (call.op == Op::Fft2d || call.op == Op::Rfft2d) return fourier(call, true);
  compute(call);
}

}  // namespace tosavec::oracle
