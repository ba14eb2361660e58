#include "tosavec/oracles/accuracy/quick_products.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "tosavec/core/graphs/plain_call.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/wide_loops.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/runs.h"
#include "tosavec/oracles/operators/scalars.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::oracle {
namespace {

/// A patch of so many sums stays in registers.
constexpr int64_t kPatchRows = 6;
constexpr int64_t kPatchColumns = 8;
/// A block has at most so many rows and columns, and takes so many terms at a time.
constexpr int64_t kBlockRows = 32 * kPatchRows;
constexpr int64_t kBlockSide = 256;

int64_t rounded_up(int64_t count, int64_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

/// sums[r][c] += left[r][k] * right[k][c], for each k in turn. `right` has kPatchColumns columns.
TOSAVEC_WIDE_LOOPS void add_products(const double* left, int64_t rows, int64_t terms,
                                     const double* right, double* sums, int64_t sums_width) {
  // GCC would vectorise plain loops along k, which is several times slower.
  using Lanes = double __attribute__((vector_size(sizeof(double) * kPatchColumns / 2)));
  for (int64_t top = 0; top < rows; top += kPatchRows) {
    Lanes low[kPatchRows];
    Lanes high[kPatchRows];
#pragma GCC unroll 6
    for (int64_t r = 0; r < kPatchRows; ++r) {
      std::memcpy(&low[r], sums + (top + r) * sums_width, sizeof(Lanes));
      std::memcpy(&high[r], sums + (top + r) * sums_width + kPatchColumns / 2, sizeof(Lanes));
    }
    for (int64_t k = 0; k < terms; ++k) {
      Lanes first;
      Lanes second;
      std::memcpy(&first, right + k * kPatchColumns, sizeof(Lanes));
      std::memcpy(&second, right + k * kPatchColumns + kPatchColumns / 2, sizeof(Lanes));
#pragma GCC unroll 6
      for (int64_t r = 0; r < kPatchRows; ++r) {
        low[r] += left[(top + r) * terms + k] * first;
        high[r] += left[(top + r) * terms + k] * second;
      }
    }
#pragma GCC unroll 6
    for (int64_t r = 0; r < kPatchRows; ++r) {
      std::memcpy(sums + (top + r) * sums_width, &low[r], sizeof(Lanes));
      std::memcpy(sums + (top + r) * sums_width + kPatchColumns / 2, &high[r], sizeof(Lanes));
    }
  }
}

TOSAVEC_WIDE_LOOPS void add_each_product(std::span<const double> a, const double* b, double* sums) {
  for (size_t i = 0; i < a.size(); ++i) sums[i] += a[i] * b[i];
}

TOSAVEC_WIDE_LOOPS void subtract(std::span<double> values, double amount) {
  for (double& value : values) value -= amount;
}

/// False if one of the whole numbers lies outside `range`.
TOSAVEC_WIDE_LOOPS bool to_integers(std::span<const double> values, IntegerRange range,
                                    int64_t* to) {
  int64_t least = 0;
  int64_t most = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    to[i] = static_cast<int64_t>(values[i]);
    least = std::min(least, to[i]);
    most = std::max(most, to[i]);
  }
  return range.contains(least) && range.contains(most);
}

/// The data or the weights, less their zero point.
class Multiplicand {
 public:
  Multiplicand(const OpCall& call, size_t index)
      : tensor_(call.in[index]), zero_point_(call.in[call.in.size() - 2 + index].number(0)) {}

  void read(int64_t first, std::span<double> to) const {
    read_run(tensor_, first, to);
    if (zero_point_ != 0) subtract(to, zero_point_);
  }

  /// Of any integer that its storage can hold.
  [[nodiscard]] double largest() const {
    const int64_t bits = 8 * tensor_.element_bytes() - (is_unsigned(tensor_.type()) ? 0 : 1);
    return power_of_two(static_cast<int>(bits)) + std::abs(zero_point_);
  }

 private:
  const Tensor& tensor_;
  double zero_point_;
};

bool is_convolution(Op op) {
  constexpr Op kAll[] = {Op::Conv2d, Op::Conv3d, Op::DepthwiseConv2d, Op::TransposeConv2d,
                         Op::FullyConnected};
  return std::ranges::count(kAll, op) > 0;
}

/// Which input pixels a convolution's output pixel meets. FULLY_CONNECTED has no spatial axes.
class Taps {
 public:
  static constexpr int64_t kPadding = -1;

  explicit Taps(const OpCall& call)
      : pixels(call.out[0].shape().begin(), call.out[0].shape().end() - 1), call_(call) {
    const auto first = call.in[1].shape().begin() + (call.op == Op::DepthwiseConv2d ? 0 : 1);
    kernel.assign(first, first + std::ssize(pixels) - 1);
  }

  /// The number of the input pixel that `tap` meets at the output's `position`, or kPadding.
  [[nodiscard]] int64_t source(const Ints& position, const Ints& tap) const {
    const Attributes& attrs = call_.attrs;
    int64_t pixel = position[0];
    for (size_t axis = 0; axis < tap.size(); ++axis) {
      const int64_t stride = attrs.stride[axis];
      const int64_t pad = attrs.pad[2 * axis];
      const int64_t size = call_.in[0].dim(axis + 1);
      int64_t coordinate = 0;
      if (call_.op == Op::TransposeConv2d) {
        const int64_t upsampled = position[axis + 1] - pad - tap[axis];
        coordinate = upsampled % stride == 0 ? upsampled / stride : kPadding;
      } else {
        coordinate = position[axis + 1] * stride - pad + tap[axis] * attrs.dilation[axis];
      }
      if (coordinate < 0 || coordinate >= size) return kPadding;
      pixel = pixel * size + coordinate;
    }
    return pixel;
  }

  Shape pixels;
  Shape kernel;

 private:
  const OpCall& call_;
};

/// Writes sums, each with the bias of its channel if the operator has one.
class SumWriter {
 public:
  explicit SumWriter(const OpCall& call) : output_(call.out[0]) {
    if (!is_convolution(call.op)) return;
    bias_ = read_all<double>(call.in[2]);
    bias_.resize(output_.shape().back(), bias_[0]);
  }

  void write(int64_t row, int64_t column, std::span<double> sums) const {
    for (size_t i = 0; i < sums.size() && !bias_.empty(); ++i) sums[i] += bias_[column + i];
    const int64_t first = row * output_.shape().back() + column;
    if (is_float(output_.type())) return write_run(output_, first, sums);
    Run<int64_t> integers(std::ssize(sums));
    require(to_integers(sums, integer_range(output_.type()), integers.begin()), rule::kOverflow);
    write_run(output_, first, integers);
  }

 private:
  Tensor& output_;
  std::vector<double> bias_;
};

/// MATMUL, or a convolution in which each output channel reads every input channel. A row of the
/// left matrix is then all that one output pixel meets, with zeros for padding.
class MatrixProduct {
 public:
  explicit MatrixProduct(const OpCall& call)
      : call_(call),
        left_(call, 0),
        right_(call, 1),
        writer_(call),
        terms_(dot_product_length(call)),
        columns_(call.out[0].shape().back()) {
    const Shape& shape = call.out[0].shape();
    if (is_convolution(call.op)) {
      taps_.emplace(call);
    } else {
      batches_.assign(shape.begin(), shape.end() - 2);
    }
    rows_ = call.out[0].size() / columns_ / element_count(batches_);
  }

  void run() const {
    const Shape blocks{element_count(batches_), rounded_up(rows_, kBlockRows) / kBlockRows,
                       rounded_up(columns_, kBlockSide) / kBlockSide};
    const int64_t rows = rounded_up(std::min(rows_, kBlockRows), kPatchRows);
    const int64_t width = rounded_up(std::min(columns_, kBlockSide), kPatchColumns);
    const int64_t terms = std::min(terms_, kBlockSide);
    // A product in vectors is a small part of a step.
    const int64_t steps = rows * width * terms_ / 256;
    for_each_piece(element_count(blocks), steps, [&](int64_t begin, int64_t end) {
      Buffers buffers{std::vector<double>(rows * terms), std::vector<double>(terms * width),
                      std::vector<double>(rows * width)};
      for_each_position(blocks, begin, end, [&](const Ints& block, int64_t /*offset*/) {
        multiply_block(block[0], block[1] * kBlockRows, block[2] * kBlockSide, buffers);
      });
    });
  }

 private:
  struct Buffers {
    std::vector<double> left;
    /// As [column / kPatchColumns][term][column % kPatchColumns].
    std::vector<double> right;
    std::vector<double> sums;
  };

  /// Where the matrix of an operand starts that serves the output's `batch`. Last axes line up.
  [[nodiscard]] int64_t start_of(const Tensor& operand, int64_t batch) const {
    if (taps_) return 0;
    const Shape own(operand.shape().begin(), operand.shape().end() - 2);
    const Ints position = position_of(batches_, batch);
    return offset_of(own, std::span(position).last(own.size())) *
           (operand.size() / element_count(own));
  }

  void read_windows(int64_t top, int64_t rows, int64_t term, int64_t terms, double* to) const {
    const int64_t channels = call_.in[0].shape().back();
    const Ints first_tap = position_of(taps_->kernel, term / channels);
    const int64_t first_channel = term % channels;
    Ints tap;
    for_each_position(taps_->pixels, top, top + rows, [&](const Ints& position, int64_t /*row*/) {
      tap = first_tap;
      for (int64_t done = 0, channel = first_channel; done < terms; channel = 0) {
        const std::span part(to, std::min(channels - channel, terms - done));
        if (const int64_t pixel = taps_->source(position, tap); pixel == Taps::kPadding) {
          std::fill(part.begin(), part.end(), 0);
        } else {
          left_.read(pixel * channels + channel, part);
        }
        to += part.size();
        done += std::ssize(part);
        move_on(tap, taps_->kernel);
      }
    });
  }

  void read_right(int64_t start, int64_t column, int64_t columns, int64_t term, int64_t terms,
                  double* to) const {
    const auto place = [=](int64_t c, int64_t k) {
      return (c / kPatchColumns * terms + k) * kPatchColumns + c % kPatchColumns;
    };
    if (call_.op == Op::Matmul) {
      Run<double> row(rounded_up(columns, kPatchColumns), 0.0);
      for (int64_t k = 0; k < terms; ++k) {
        right_.read(start + (term + k) * columns_ + column, {row.begin(), row.begin() + columns});
        for (int64_t c = 0; c < columns; c += kPatchColumns)
          std::copy_n(row.begin() + c, kPatchColumns, to + place(c, k));
      }
      return;
    }
    Run<double> weights(terms);
    for (int64_t c = 0; c < columns; ++c) {
      right_.read(start + (column + c) * terms_ + term, weights);
      double* const first = to + place(c, 0);
      for (int64_t k = 0; k < terms; ++k) first[k * kPatchColumns] = weights[k];
    }
  }

  /// A patch that reaches past the matrix also sums what the buffers held before, which nothing
  /// reads.
  void multiply_block(int64_t batch, int64_t top, int64_t column, Buffers& buffers) const {
    auto& [left, right, sums] = buffers;
    const int64_t rows = std::min(kBlockRows, rows_ - top);
    const int64_t columns = std::min(kBlockSide, columns_ - column);
    const int64_t width = rounded_up(columns, kPatchColumns);
    const int64_t left_start = start_of(call_.in[0], batch) + top * terms_;
    const int64_t right_start = start_of(call_.in[1], batch);
    std::fill_n(sums.begin(), rounded_up(rows, kPatchRows) * width, 0);
    for (int64_t term = 0; term < terms_; term += kBlockSide) {
      check_stop();
      const int64_t terms = std::min(kBlockSide, terms_ - term);
      if (taps_) read_windows(top, rows, term, terms, left.data());
      for (int64_t r = 0; r < rows && !taps_; ++r)
        left_.read(left_start + r * terms_ + term, std::span(left).subspan(r * terms, terms));
      read_right(right_start, column, columns, term, terms, right.data());
      for (int64_t c = 0; c < columns; c += kPatchColumns)
        add_products(left.data(), rows, terms, &right[c * terms], &sums[c], width);
    }
    for (int64_t r = 0; r < rows; ++r)
      writer_.write(batch * rows_ + top + r, column, std::span(sums).subspan(r * width, columns));
  }

  const OpCall& call_;
  Multiplicand left_;
  Multiplicand right_;
  SumWriter writer_;
  int64_t terms_;
  int64_t columns_;
  int64_t rows_;
  std::optional<Taps> taps_;
  Shape batches_;
};

/// Each output channel reads one input channel.
void convolve_depthwise(const OpCall& call) {
  const Multiplicand input(call, 0);
  std::vector<double> weights(call.in[1].size());
  Multiplicand(call, 1).read(0, weights);
  const Taps taps(call);
  const SumWriter writer(call);
  const int64_t in_channels = call.in[1].dim(2);
  const int64_t multiplier = call.in[1].dim(3);
  const int64_t channels = in_channels * multiplier;

  const auto convolve = [&](int64_t begin, int64_t end) {
    std::vector<double> values(channels);
    std::vector<double> sums(channels);
    Ints tap(2);
    for_each_position(taps.pixels, begin, end, [&](const Ints& position, int64_t out_pixel) {
      std::ranges::fill(sums, 0);
      for (size_t first = 0; first < weights.size(); first += channels) {
        if (const int64_t pixel = taps.source(position, tap); pixel == Taps::kPadding) {
          std::ranges::fill(values, 0);
        } else {
          input.read(pixel * in_channels, std::span(values).first(in_channels));
        }
        for (int64_t c = in_channels - 1; multiplier > 1 && c >= 0; --c)
          std::fill_n(&values[c * multiplier], multiplier, double{values[c]});
        add_each_product(values, &weights[first], sums.data());
        move_on(tap, taps.kernel);
      }
      for_each_run(0, channels, [&](int64_t first, int64_t count) {
        writer.write(out_pixel, first, std::span(sums).subspan(first, count));
      });
    });
  };
  for_each_piece(element_count(taps.pixels), std::ssize(weights) / 8, convolve);
}

/// Padding is multiplied as zero.
void sum_products(const OpCall& call) {
  call.op == Op::DepthwiseConv2d ? convolve_depthwise(call) : MatrixProduct(call).run();
}

bool gives_literal_sums(const OpCall& call) {
  if (call.op != Op::Matmul && call.op != Op::MatmulT && !is_convolution(call.op)) return false;
  // Most taps of a widely spread input meet nothing, and the literal loops pass those by.
  constexpr int64_t kMostSpread = 16;
  if (call.op == Op::TransposeConv2d && element_count(call.attrs.stride) > kMostSpread)
    return false;
  // Zero times a finite weight changes no sum, since none is ever -0.
  if (is_float(call.in[0].type()))
    return !is_convolution(call.op) || std::isfinite(largest_magnitude(call.in[1]));
  // No partial sum can fail its REQUIRE, and so FP64 holds each exactly.
  const double largest = static_cast<double>(dot_product_length(call)) *
                         Multiplicand(call, 0).largest() * Multiplicand(call, 1).largest();
  return largest <= std::min(static_cast<double>(integer_range(call.out[0].type()).max), 0x1p50);
}

}  // namespace

void compute_quickly(const OpCall& call) {
  if (info(call.op).plain_form) return compute_as_plain_form(call, compute_quickly);
  gives_literal_sums(call) ? sum_products(call) : compute(call);
}

void compute_dot_product_bound(const OpCall& call) {
  if (is_convolution(call.op)) return sum_products(call);
  if (is_fourier(call.op)) return fourier(call, Coefficients::Magnitudes);
  compute_quickly(call);
}

}  // namespace tosavec::oracle
