#include "tosavec/oracles/accuracy/quick_products.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <cstring>
#include "tosavec/core/graphs/plain_call.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/wide_loops.h"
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

using Channels = std::array<double, kChannels>;

/// For the first `width` channels: sums[c] += values[k] * weights[k][c], for each k in turn.
TOSAVEC_WIDE_LOOPS void add_products(Channels& sums, int64_t width, std::span<const double> values,
                                     const Channels* weights) {
  if (width < kChannels) {
    for (size_t k = 0; k < values.size(); ++k) {
      for (int64_t c = 0; c < width; ++c) sums[c] += values[k] * weights[k][c];
    }
    return;
  }
  // The same in vectors. GCC would vectorise plain loops along k, which is several times slower.
  using Lanes = double __attribute__((vector_size(32)));
  constexpr size_t kVectors = sizeof(Channels) / sizeof(Lanes);
  Lanes own[kVectors];
  std::memcpy(own, sums.data(), sizeof own);
  for (size_t k = 0; k < values.size(); ++k) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) {
      Lanes row;
      std::memcpy(&row, &weights[k][v * kChannels / kVectors], sizeof row);
      own[v] += values[k] * row;
    }
  }
  std::memcpy(sums.data(), own, sizeof own);
}

/// Calls visit(first, width, weights) for each group of channels, where weights[k][c] is
/// weight(first + c, k).
template <typename Weight, typename Visit>
void for_each_channel_group(int64_t channels, int64_t terms, int64_t sums, Weight weight,
                            Visit visit) {
  const int64_t groups = (channels + kChannels - 1) / kChannels;
  for_each_piece(groups, terms * sums, [&](int64_t begin, int64_t end) {
    std::vector<Channels> weights(terms);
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

void write_with_bias(const OpCall& call, int64_t offset, int64_t channel, double sum) {
  const Tensor& bias = call.in[2];
  write(call.out[0], offset, sum + bias.number(bias.size() == 1 ? 0 : channel));
}

std::vector<double> read_less(const Tensor& tensor, const Tensor& zero_point) {
  std::vector<double> values = read_all<double>(tensor);
  const double offset = zero_point.number(0);
  for (double& value : values) value -= offset;
  return values;
}

/// Each output channel reads every input channel. FULLY_CONNECTED has no spatial axes.
void convolve_densely(const OpCall& call, bool multiply_padding) {
  const std::vector<double> input = read_less(call.in[0], call.in[3]);
  const Tensor& weight = call.in[1];
  const double weight_zp = read<double>(call.in[4], 0);
  const Shape kernel(weight.shape().begin() + 1, weight.shape().end() - 1);
  const Shape pixels(call.out[0].shape().begin(), call.out[0].shape().end() - 1);
  const int64_t in_channels = weight.shape().back();
  const int64_t out_channels = weight.dim(0);
  const int64_t terms = weight.size() / out_channels;
  const std::vector<double> padding(in_channels);

  const auto weight_of = [&](int64_t channel, int64_t term) {
    return read<double>(weight, channel * terms + term) - weight_zp;
  };
  const auto convolve_group = [&](int64_t first, int64_t width, const auto& weights) {
    for_each_result(pixels, terms, [&](const Ints& position, int64_t out_pixel) {
      Channels sums{};
      for_each_position(kernel, [&](const Ints& tap, int64_t tap_number) {
        const int64_t pixel = source_pixel(call, position, tap);
        if (pixel == kPadding && !multiply_padding) return;
        const double* values = pixel == kPadding ? padding.data() : &input[pixel * in_channels];
        add_products(sums, width, std::span(values, padding.size()),
                     &weights[tap_number * in_channels]);
      });
      for (int64_t c = 0; c < width; ++c)
        write_with_bias(call, out_pixel * out_channels + first + c, first + c, sums[c]);
    });
  };
  for_each_channel_group(out_channels, terms, element_count(pixels), weight_of, convolve_group);
}

/// Each output channel reads one input channel.
void convolve_depthwise(const OpCall& call, bool multiply_padding) {
  const std::vector<double> input = read_less(call.in[0], call.in[3]);
  const std::vector<double> weight = read_less(call.in[1], call.in[4]);
  const Shape kernel{call.in[1].dim(0), call.in[1].dim(1)};
  const Shape pixels(call.out[0].shape().begin(), call.out[0].shape().end() - 1);
  const int64_t in_channels = call.in[1].dim(2);
  const int64_t multiplier = call.in[1].dim(3);
  const int64_t out_channels = in_channels * multiplier;
  const std::vector<double> padding(in_channels);

  for_each_result(pixels, std::ssize(weight), [&](const Ints& position, int64_t out_pixel) {
    std::vector<double> sums(out_channels);
    for_each_position(kernel, [&](const Ints& tap, int64_t tap_number) {
      const int64_t pixel = source_pixel(call, position, tap);
      if (pixel == kPadding && !multiply_padding) return;
      const double* values = pixel == kPadding ? padding.data() : &input[pixel * in_channels];
      const double* weights = &weight[tap_number * out_channels];
      for (int64_t m = 0; m < multiplier; ++m) {
        for (int64_t ic = 0; ic < in_channels; ++ic) {
          const int64_t oc = ic * multiplier + m;
          sums[oc] += values[ic] * weights[oc];
        }
      }
    });
    for (int64_t oc = 0; oc < out_channels; ++oc)
      write_with_bias(call, out_pixel * out_channels + oc, oc, sums[oc]);
  });
}

void convolve(const OpCall& call, bool multiply_padding) {
  if (call.op == Op::DepthwiseConv2d) return convolve_depthwise(call, multiply_padding);
  convolve_densely(call, multiply_padding);
}

/// Which of an operand's matrices serves the output's at `batch`. Their last axes line up.
int64_t matrix_number(const Tensor& operand, const Ints& batch) {
  const Shape batches(operand.shape().begin(), operand.shape().end() - 2);
  return offset_of(batches, std::span(batch).last(batches.size()));
}

void multiply_matrices(const OpCall& call) {
  const std::vector<double> a = read_less(call.in[0], call.in[2]);
  const double b_zp = read<double>(call.in[3], 0);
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
      return read<double>(call.in[1], b_start + place) - b_zp;
    };
    const auto multiply_group = [&](int64_t first, int64_t width, const auto& weights) {
      for_each_result({rows}, terms, [&](const Ints& /*position*/, int64_t row) {
        Channels sums{};
        add_products(sums, width, std::span(a).subspan(a_start + row * terms, terms),
                     weights.data());
        const int64_t out_row = out_matrix * rows + row;
        for (int64_t c = 0; c < width; ++c)
          write(call.out[0], out_row * columns + first + c, sums[c]);
      });
    };
    for_each_channel_group(columns, terms, rows, weight_of, multiply_group);
  });
}

constexpr Op kConvolutions[] = {Op::Conv2d, Op::Conv3d, Op::DepthwiseConv2d, Op::TransposeConv2d,
                                Op::FullyConnected};

}  // namespace

void compute_quickly(const OpCall& call) {
  if (info(call.op).plain_form) return compute_as_plain_form(call, compute_quickly);
  const bool is_matmul = call.op == Op::Matmul || call.op == Op::MatmulT;
  const bool is_convolution = std::ranges::count(kConvolutions, call.op) > 0;
  if ((!is_matmul && !is_convolution) || !is_float(call.in[0].type())) return compute(call);
  is_matmul ? multiply_matrices(call) : convolve(call, false);
}

void compute_dot_product_bound(const OpCall& call) {
  if (std::ranges::count(kConvolutions, call.op) > 0) return convolve(call, true);
  if (call.op == Op::Fft2d || call.op == Op::Rfft2d) return fourier(call, Coefficients::Magnitudes);
  compute_quickly(call);
}

}  // namespace tosavec::oracle
