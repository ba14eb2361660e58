#include <algorithm>

#include "tosavec/core/float_format.h"
#include "tosavec/core/interpreter.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

bool has_bias(Op op) { return info(op).has_input(Operand::Role::Bias); }

bool is_bounded_locally(const OpCall& call) {
  return call.attrs.local_bound ||
         std::ranges::count(info(call.op).attributes, "local_bound", &AttributeField::name) == 0;
}

DType accumulator_type(const OpCall& call) {
  if (info(call.op).accumulator_column >= 0) return call.attrs.acc_type;
  return call.out[0].type() == DType::Bf16 ? DType::Fp32 : call.out[0].type();
}

struct Allowance {
  double error;
  double variance;
  std::optional<int> data_set;
};

std::optional<Violation> judge_output(const Tensor& output, const Tensor& reference,
                                      const Tensor& bounds, const Allowance& allowed) {
  const DType type = output.type();
  const double rounding = std::ldexp(1.0, -1 - info(type).fraction_bits);
  double sum = 0;
  double sum_of_squares = 0;
  std::optional<Violation> first;
  for (int64_t i = 0; i < output.size(); ++i) {
    const double actual = output.number(i);
    const double expected = reference.number(i);
    const double bound = bounds.number(i);
    if (std::isnan(expected)) {
      if (!std::isnan(actual)) gather(first, Violation{0, i, actual, expected, 0, "special value"});
      continue;
    }
    // Where some order of summing could overflow, any result is allowed.
    if (!std::isfinite(round_to(type, bound * (1 + allowed.error * rounding)))) continue;
    const double unit = std::max(bound * rounding, smallest_normal(type));
    const double error = (actual - expected) / unit;
    if (!(std::abs(error) <= allowed.error))
      gather(first, Violation{0, i, actual, expected, allowed.error * unit, "dot product"});
    sum += error;
    sum_of_squares += error * error;
  }
  if (first || !allowed.data_set) return first;
  const double most_variance = allowed.variance * static_cast<double>(output.size());
  const double most_bias = std::sqrt(10 * most_variance);
  if (*allowed.data_set >= 3 && std::abs(sum) > most_bias)
    return Violation{0, -1, std::abs(sum), 0, most_bias, "dot product bias"};
  if (sum_of_squares > most_variance)
    return Violation{0, -1, sum_of_squares, 0, most_variance, "dot product variance"};
  return std::nullopt;
}

}  // namespace

Tensors dot_product_bounds(const OpCall& call) {
  const double least = smallest_normal(call.in[0].type());
  const size_t data_inputs = call.op == Op::Fft2d ? 2 : 1;
  double largest_data = 0;
  for (size_t i = 0; i < data_inputs; ++i)
    largest_data = larger(largest_data, largest_magnitude(call.in[i]), NanMode::Propagate);

  Tensors magnitudes(call.in.begin(), call.in.end());
  for (size_t i = 0; i < magnitudes.size(); ++i) {
    if (info(call.op).input(i).compile_time_constant) continue;
    const bool flat = i < data_inputs && !is_bounded_locally(call);
    magnitudes[i] = Tensor(DType::Fp64, call.in[i].shape());
    for (int64_t e = 0; e < call.in[i].size(); ++e) {
      write(
          magnitudes[i], e,
          larger(flat ? largest_data : std::abs(call.in[i].number(e)), least, NanMode::Propagate));
    }
  }
  Tensors bounds;
  for (const Tensor& output : call.out) bounds.emplace_back(DType::Fp64, output.shape());
  compute_dot_product_bound({call.op, call.attrs, magnitudes, bounds});
  return bounds;
}

int64_t dot_product_length(const OpCall& call) {
  const Tensor& input = call.in[0];
  switch (call.op) {
    case Op::AvgPool2d: return call.attrs.kernel[0] * call.attrs.kernel[1];
    case Op::Matmul: return input.dim(2);
    case Op::ReduceSum: return input.dim(call.attrs.axis);
    case Op::Fft2d: return 2 * input.dim(1) * input.dim(2);
    case Op::Rfft2d: return input.dim(1) * input.dim(2);
    default: return call.in[1].size() / call.out[0].shape().back();
  }
}

int64_t dot_product_roundings(const OpCall& call) {
  const int spare_bits =
      info(accumulator_type(call)).fraction_bits - info(call.out[0].type()).fraction_bits;
  const double roundings =
      std::ceil(std::ldexp(static_cast<double>(dot_product_length(call)), -(spare_bits / 2)));
  return static_cast<int64_t>(roundings) + (has_bias(call.op) ? 1 : 0);
}

std::optional<Violation> judge_dot_product(const OpCall& call, std::span<const Tensor> reference,
                                           const StatedBounds& stated) {
  const Tensors bounds = dot_product_bounds(call);
  const auto roundings = static_cast<double>(dot_product_roundings(call));
  const Allowance allowed{stated.dot_product_error.value_or(2 * roundings),
                          stated.dot_product_variance.value_or(4 * 0.4 * roundings),
                          stated.data_set};
  for (size_t output = 0; output < call.out.size(); ++output) {
    if (std::optional<Violation> violation =
            judge_output(call.out[output], reference[output], bounds[output], allowed)) {
      violation->output = output;
      return violation;
    }
  }
  return std::nullopt;
}

}  // namespace tosavec::oracle
