#include "tosavec/generator/spaces/sums.h"

#include <algorithm>
#include <cmath>

#include <set>
#include "tosavec/core/numbers/float_format.h"
#include "tosavec/generator/data/sparsity.h"

namespace tosavec::spaces {
namespace {

bool is_product(const Draft& c) { return c.op() != Op::ReduceSum && c.plain_op() != Op::AvgPool2d; }

/// Of the first operand or, for a product, of the second. The zero points are the last inputs.
int64_t zero_point_of(Draft& c, const ValueIds& operands, size_t operand) {
  if (operands.size() == 1 || is_float(c.type())) return 0;
  return c.tensor(operands[operands.size() - 2 + operand]).integer(0);
}

/// The output channel of a weight, or the column of an element of a second matrix.
int64_t channel_of(Op op, const Tensor& weight, int64_t channels, int64_t index) {
  if (op == Op::MatmulT) return index / weight.shape().back();
  if (op == Op::DepthwiseConv2d || op == Op::Matmul) return index % channels;
  return index / (weight.size() / channels);
}

/// Channels take turns in their sign. Each has the bias with which a whole window lands exactly on
/// one end of the accumulator.
void reach_integer_peak(Draft& c, const ValueIds& operands, int64_t terms) {
  Tensor& input = c.tensor(operands[0]);
  const int64_t input_zp = zero_point_of(c, operands, 0);
  const IntegerRange inputs = integer_range(input.type());
  int64_t far = inputs.max - input_zp >= input_zp - inputs.min ? inputs.max : inputs.min;
  if (c.op() == Op::ReduceSum) far = inputs.max / terms;
  // The last element falls short, so that the outputs are not all alike.
  for (int64_t i = 0; i < input.size(); ++i)
    input.set_integer(i, i + 1 < input.size() || i == 0 ? far : (far + input_zp) / 2);
  if (!is_product(c)) return;

  Tensor& weight = c.tensor(operands[1]);
  const bool has_bias = info(c.op()).has_input(Operand::Role::Bias);
  const int64_t channels = has_bias ? c.tensor(operands[2]).size() : weight.shape().back();
  const auto weight_in = [most = integer_range(weight.type()).max](int64_t channel) {
    return channel % 2 == 0 ? most : -most;
  };
  for (int64_t i = 0; i < weight.size(); ++i)
    weight.set_integer(i, weight_in(channel_of(c.op(), weight, channels, i)));
  for (int64_t channel = 0; has_bias && channel < channels; ++channel) {
    const int64_t sum =
        terms * (far - input_zp) * (weight_in(channel) - zero_point_of(c, operands, 1));
    const IntegerRange ends = integer_range(c.output_type());
    c.tensor(operands[2]).set_integer(channel, (sum < 0 ? ends.min : ends.max) - sum);
  }
}

/// Which sums an element of the operand that decides them goes into.
int64_t line_of(const Draft& c, const Tensor& tensor, int64_t channels, int64_t index) {
  if (is_product(c)) return channel_of(c.op(), tensor, channels, index);
  if (c.op() != Op::ReduceSum) return index % channels;
  const int64_t step = element_count(std::span(tensor.shape()).subspan(c.attrs.axis + 1));
  return index / step / tensor.dim(c.attrs.axis) * step + index % step;
}

/// An accumulator with fewer bits of exponent overflows on these. The terms of a sum are all equal,
/// so one with fewer bits of fraction rounds the same way each time, and its errors add up.
void reach_real_peak(Draft& c, const ValueIds& operands, int64_t terms, Random& random) {
  const DType holder = c.plain_op() == Op::AvgPool2d ? c.attrs.acc_type : c.output_type();
  double room = largest_finite(holder) / 4 / static_cast<double>(terms);
  const size_t factors = is_product(c) ? 2 : 1;
  // BF16 is too near to FP16 for that. So every other sum starts with a power of two, and its other
  // terms are just small enough to be lost beside it, times whatever the first factor is.
  const int kept_bits =
      std::min(info(DType::Bf16).fraction_bits, info(c.output_type()).fraction_bits);
  const double lost = 0.875 * power_of_two(-kept_bits - static_cast<int>(factors));
  const bool has_leaders =
      (info(c.op()).accumulator_column >= 0 ? c.attrs.acc_type : holder) == DType::Fp16;
  for (size_t factor = 0; factor < factors; ++factor) {
    Tensor& tensor = c.tensor(operands[factor]);
    const double most = std::min(factor + 1 < factors ? std::sqrt(room) : room,
                                 largest_finite(value_type(tensor.type())) / 2);
    std::set<int64_t> begun;
    const uint64_t first = random.next();
    const int64_t channels = c.block().values[c.subject().outputs[0]].shape.back();
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const int64_t line = factor + 1 < factors ? 0 : line_of(c, tensor, channels, i);
      double value = Random(first + static_cast<uint64_t>(line)).real(most / 2, most);
      if (has_leaders && line % 2 == 1)
        value = power_of_two(std::ilogb(value)) * (begun.insert(line).second ? 1 : lost);
      tensor.set_number(i, value);
    }
    room /= most;
  }
}

}  // namespace

Fill summed_data(const Draft& c, DataKind kind, int64_t terms) {
  if (kind != DataKind::Extremes || !is_float(c.type())) return c.data();
  return fill::mixed(fill::ordinary(), fill::extremes(), 2 * terms);
}

Fill data_with_few_winners(const Draft& c, DataKind kind, int64_t length) {
  const int64_t few = std::max<int64_t>(length / 3, 1);
  if (!is_float(c.type())) {
    // In a long line of narrow integers, the largest would always be the type's own.
    const IntegerRange range = integer_range(c.type());
    return fill::mixed(fill::integers(range.min / 8, range.max / 8), c.data(), few);
  }
  if (kind == DataKind::Extremes) {
    const int64_t odds = std::min(std::max<int64_t>(length * 3 / 2, 2), 4 + length / 32);
    return fill::mixed(fill::ordinary(), fill::extremes(), odds);
  }
  if (length <= 129) return fill::ordinary();
  return fill::mixed(fill::reals(-1, 1), fill::reals(-4, 4), few);
}

bool choose_local_bound(Draft& c, bool may_vary) {
  const int64_t drawn = !may_vary ? 0 : c.has_sizes() ? 1 : c.pick("local bound", {0, 1});
  return c.named_number("lclbnd", drawn) != 0;
}

bool choose_peak(Draft& c, const ValueIds& operands, int64_t terms, bool drawn) {
  if (c.named_word("", {"", "peak"}, drawn || c.wants(Emphasis::LargestSum)) == 0) return false;
  c.then([&c, operands, terms](Random& random) {
    if (is_float(c.type())) return reach_real_peak(c, operands, terms, random);
    reach_integer_peak(c, operands, terms);
  });
  return true;
}

void choose_sparsity(Draft& c, const ValueIds& operands) {
  const auto sparsity = static_cast<Sparsity>(
      c.named_word("", sparsity_words(), c.wants(Emphasis::Sparse) ? c.variant() : 0));
  if (sparsity == Sparsity::None) return;
  c.then([&c, operands, sparsity](Random& random) {
    const size_t which = sparsity == Sparsity::Gaps ? 0 : 1;
    Tensor& tensor = c.tensor(operands[which]);
    // MATMUL sums down the columns of its second operand, and DEPTHWISE_CONV2D has its channels
    // there.
    int64_t step = 1;
    if (which == 1 && c.op() == Op::Matmul) step = tensor.shape().back();
    if (which == 1 && c.op() == Op::DepthwiseConv2d) step = tensor.dim(2) * tensor.dim(3);
    thin_out(tensor, sparsity, zero_point_of(c, operands, which), step, random);
  });
}

}  // namespace tosavec::spaces
