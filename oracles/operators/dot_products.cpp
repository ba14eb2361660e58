#include <algorithm>
#include <array>
#include <cmath>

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

/// Output channels whose sums are made side by side, which is many times faster. Each sum still
/// takes its terms one by one, in the specification's order.
constexpr int64_t kChannels = 16;

template <typename T>
using Channels = std::array<T, kChannels>;

/// For the first `width` channels: sums[c] += values[k] * weights[k][c], for each k in turn.
template <typename T>
void add_products(Channels<T>& sums, int64_t width, std::span<const T> values,
                  const Channels<T>* weights, IntegerRange range) {
  if (width < kChannels) {
    for (size_t k = 0; k < values.size(); ++k) {
      for (int64_t c = 0; c < width; ++c)
        sums[c] = fitting(sums[c] + values[k] * weights[k][c], range);
    }
    return;
  }
  // The same on a copy of known length, which compilers keep in registers.
  Channels<T> own = sums;
  for (size_t k = 0; k < values.size(); ++k) {
#pragma GCC unroll 16
    for (int64_t c = 0; c < kChannels; ++c)
      own[c] = fitting(own[c] + values[k] * weights[k][c], range);
  }
  sums = own;
}

/// For reals GCC builds a second copy, with wider registers and the same bits. Sums of integers may
/// throw, which GCC 12 cannot do from such a copy.
#if defined(__x86_64__) && !defined(__clang__)
__attribute__((target_clones("avx2", "default"), flatten))
#endif
void add_products(Channels<double>& sums, int64_t width, std::span<const double> values,
                  const Channels<double>* weights, IntegerRange range) {
  add_products<double>(sums, width, values, weights, range);
}

/// Calls visit(first, width, weights) for each group of channels, where weights[k][c] is
/// weight(first + c, k).
template <typename T, typename Weight, typename Visit>
void for_each_channel_group(int64_t channels, int64_t terms, int64_t sums, Weight weight,
                            Visit visit) {
  const int64_t groups = (channels + kChannels - 1) / kChannels;
  for_each_piece(groups, terms * sums, [&](int64_t begin, int64_t end) {
    std::vector<Channels<T>> weights(terms);
    for (int64_t group = begin; group < end; ++group) {
      const int64_t first = group * kChannels;
      const int64_t width = std::min(kChannels, channels - first);
      for (int64_t c = 0; c < width; ++c) {
        for (int64_t k = 0; k < terms; ++k) weights[k][c] = weight(first + c, k);
      }
      visit(first, width, weights);
    }
  });
}

template <typename T>
std::vector<T> read_less(const Tensor& tensor, const Tensor& zero_point) {
  std::vector<T> values = read_all<T>(tensor);
  const T offset = read<T>(zero_point, 0);
  for (T& value : values) value -= offset;
  return values;
}

template <typename T>
void write_with_bias(const OpCall& call, int64_t offset, int64_t channel, T sum) {
  const Tensor& bias = call.in[2];
  const T total = sum + read<T>(bias, bias.size() == 1 ? 0 : channel);
  write(call.out[0], offset, fitting(total, integer_range(call.out[0].type())));
}

/// Each output channel reads every input channel. FULLY_CONNECTED has no spatial axes.
template <typename T>
void convolve_densely(const OpCall& call, bool multiply_padding) {
  const std::vector<T> input = read_less<T>(call.in[0], call.in[3]);
  const Tensor& weight = call.in[1];
  const T weight_zp = read<T>(call.in[4], 0);
  const IntegerRange range = integer_range(call.out[0].type());
  const Shape kernel(weight.shape().begin() + 1, weight.shape().end() - 1);
  const Shape pixels(call.out[0].shape().begin(), call.out[0].shape().end() - 1);
  const int64_t in_channels = weight.shape().back();
  const int64_t out_channels = weight.dim(0);
  const int64_t terms = weight.size() / out_channels;
  const std::vector<T> padding(in_channels);

  const auto weight_of = [&](int64_t channel, int64_t term) {
    return read<T>(weight, channel * terms + term) - weight_zp;
  };
  const auto convolve_group = [&](int64_t first, int64_t width, const auto& weights) {
    for_each_result(pixels, terms, [&](const Ints& position, int64_t out_pixel) {
      Channels<T> sums{};
      for_each_position(kernel, [&](const Ints& tap, int64_t tap_number) {
        const int64_t pixel = source_pixel(call, position, tap);
        if (pixel == kPadding && !multiply_padding) return;
        const T* values = pixel == kPadding ? padding.data() : &input[pixel * in_channels];
        add_products(sums, width, std::span(values, padding.size()),
                     &weights[tap_number * in_channels], range);
      });
      for (int64_t c = 0; c < width; ++c)
        write_with_bias(call, out_pixel * out_channels + first + c, first + c, sums[c]);
    });
  };
  for_each_channel_group<T>(out_channels, terms, element_count(pixels), weight_of, convolve_group);
}

/// Each output channel reads one input channel.
template <typename T>
void convolve_depthwise(const OpCall& call, bool multiply_padding) {
  const std::vector<T> input = read_less<T>(call.in[0], call.in[3]);
  const std::vector<T> weight = read_less<T>(call.in[1], call.in[4]);
  const IntegerRange range = integer_range(call.out[0].type());
  const Shape kernel{call.in[1].dim(0), call.in[1].dim(1)};
  const Shape pixels(call.out[0].shape().begin(), call.out[0].shape().end() - 1);
  const int64_t in_channels = call.in[1].dim(2);
  const int64_t multiplier = call.in[1].dim(3);
  const int64_t out_channels = in_channels * multiplier;
  const std::vector<T> padding(in_channels);

  for_each_result(pixels, std::ssize(weight), [&](const Ints& position, int64_t out_pixel) {
    std::vector<T> sums(out_channels);
    for_each_position(kernel, [&](const Ints& tap, int64_t tap_number) {
      const int64_t pixel = source_pixel(call, position, tap);
      if (pixel == kPadding && !multiply_padding) return;
      const T* values = pixel == kPadding ? padding.data() : &input[pixel * in_channels];
      const T* weights = &weight[tap_number * out_channels];
      for (int64_t m = 0; m < multiplier; ++m) {
        for (int64_t ic = 0; ic < in_channels; ++ic) {
          const int64_t oc = ic * multiplier + m;
          sums[oc] = fitting(sums[oc] + values[ic] * weights[oc], range);
        }
      }
    });
    for (int64_t oc = 0; oc < out_channels; ++oc)
      write_with_bias(call, out_pixel * out_channels + oc, oc, sums[oc]);
  });
}

template <typename T>
void convolve(const OpCall& call, bool multiply_padding) {
  if (call.op == Op::DepthwiseConv2d) return convolve_depthwise<T>(call, multiply_padding);
  convolve_densely<T>(call, multiply_padding);
}

/// Which of an operand's matrices serves the output's at `batch`. Their last axes line up.
int64_t matrix_number(const Tensor& operand, const Ints& batch) {
  const Shape batches(operand.shape().begin(), operand.shape().end() - 2);
  return offset_of(batches, std::span(batch).last(batches.size()));
}

template <typename T>
void multiply_matrices(const OpCall& call) {
  const std::vector<T> a = read_less<T>(call.in[0], call.in[2]);
  const T b_zp = read<T>(call.in[3], 0);
  const IntegerRange range = integer_range(call.out[0].type());
  const Shape& result = call.out[0].shape();
  const Shape batches(result.begin(), result.end() - 2);
  const int64_t rows = result[batches.size()];
  const int64_t terms = call.in[0].shape().back();
  const int64_t columns = result.back();

  for_each_position(batches, [&](const Ints& batch, int64_t out_matrix) {
    check_stop();
    const int64_t a_start = matrix_number(call.in[0], batch) * rows * terms;
    const int64_t b_start = matrix_number(call.in[1], batch) * terms * columns;
    const auto weight_of = [&](int64_t column, int64_t term) {
      const int64_t place =
          call.op == Op::MatmulT ? column * terms + term : term * columns + column;
      return read<T>(call.in[1], b_start + place) - b_zp;
    };
    const auto multiply_group = [&](int64_t first, int64_t width, const auto& weights) {
      for_each_result({rows}, terms, [&](const Ints& /*position*/, int64_t row) {
        Channels<T> sums{};
        add_products(sums, width, std::span(a).subspan(a_start + row * terms, terms),
                     weights.data(), range);
        const int64_t out_row = out_matrix * rows + row;
        for (int64_t c = 0; c < width; ++c)
          write(call.out[0], out_row * columns + first + c, sums[c]);
      });
    };
    for_each_channel_group<T>(columns, terms, rows, weight_of, multiply_group);
  });
}

/// True for integers whose sums may pass the accumulator, so that each addition must be checked.
/// Any others are exact in a double too, which is faster.
bool may_overflow(const OpCall& call, int64_t terms, double largest_bias) {
  if (is_float(call.in[0].type())) return false;
  // Less its zero point, an operand of n bits is below 2^n in size.
  const int product_bits = info(call.in[0].type()).bits + info(call.in[1].type()).bits;
  const double largest_sum = std::ldexp(static_cast<double>(terms), product_bits) + largest_bias;
  return largest_sum > static_cast<double>(integer_range(call.out[0].type()).max);
}

void convolution(const OpCall& call) {
  double largest_bias = 0;
  for (const double bias : read_all<double>(call.in[2]))
    largest_bias = std::max(largest_bias, std::abs(bias));
  const int64_t terms = call.in[1].size() / call.out[0].shape().back();
  if (may_overflow(call, terms, largest_bias)) return convolve<int64_t>(call, false);
  convolve<double>(call, false);
}

void matmul(const OpCall& call) {
  if (may_overflow(call, call.in[0].shape().back(), 0)) return multiply_matrices<int64_t>(call);
  multiply_matrices<double>(call);
}

constexpr Op kConvolutions[] = {Op::Conv2d, Op::Conv3d, Op::DepthwiseConv2d, Op::TransposeConv2d,
                                Op::FullyConnected};

}  // namespace

void add_dot_products(Functions& functions) {
  for (const Op op : kConvolutions) functions[op] = convolution;
  functions[Op::Matmul] = functions[Op::MatmulT] = matmul;
}

void compute_dot_product_bound(const OpCall& call) {
  if (std::ranges::count(kConvolutions, call.op) > 0) return convolve<double>(call, true);
  if (call.op == Op::Fft2d || call.op == Op::Rfft2d) return fourier(call, Coefficients::Magnitudes);
  compute(call);
}

}  // namespace tosavec::oracle
