#include "tosavec/oracles/enclosure/usual_error.h"

#include <algorithm>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/plain_call.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/positions.h"

namespace tosavec::oracle {
namespace {

double rounding_of(DType type) { return power_of_two(-1 - info(type).fraction_bits); }

struct DotProduct {
  DType type;
  DType accumulator;
  /// How many times coarser than the accumulator's type the sums may be kept.
  double coarseness;
  double length;

  /// `magnitude` is the sum of the terms' sizes, and `bound` the same as the specification has it.
  [[nodiscard]] double error(double result, double magnitude, double bound) const {
    const double size = std::abs(result);
    const double root = std::sqrt(length);
    // Roundings add up as a random walk, but equal terms of one sign all round the same way.
    const double steps = std::max(0.6 * root, length / 16 * size / magnitude);
    const double summing = coarseness * rounding_of(accumulator) * (steps * size + magnitude);
    const double flushing = std::min(magnitude, root * smallest_normal(accumulator));
    // Products, or Winograd's transformed operands, that are rounded to the result's type.
    const double multiplying = rounding_of(type) * 2 * magnitude / root;
    // FP32 has room to spare: any order of terms, and errors that come from neighbouring data.
    const double spare = rounding_of(DType::Fp32) * (root * magnitude + bound);
    return gap_at(type, result) / 2 + std::hypot(summing, multiplying) + flushing + spare;
  }
};

Tensors usual_dot_product_error(const OpCall& call) {
  const bool is_coarse = may_sum_coarsely(call);
  const DotProduct product{call.out[0].type(), accumulator_type(call), is_coarse ? 0x1p10 : 1,
                           static_cast<double>(dot_product_length(call))};
  const Tensors bounds = dot_product_bounds(call);
  Tensors errors = dot_product_bounds(call, call.in, true);
  for (size_t output = 0; output < errors.size(); ++output) {
    for_each_index(errors[output].size(), [&](int64_t i) {
      const double magnitude = errors[output].number(i);
      errors[output].set_number(
          i, product.error(call.out[output].number(i), magnitude, bounds[output].number(i)));
    });
  }
  return errors;
}

Tensor usual_block_error(const Tensor& blocks) {
  Tensor errors(DType::Fp64, blocks.shape(), Tensor::kUnlimited);
  for_each_index(errors.size(), [&](int64_t i) {
    const double scale = scale_at(blocks, i);
    errors.set_number(i, gap_at(value_type(blocks.type()), blocks.number(i) / scale) * scale);
  });
  return errors;
}

}  // namespace

Tensors usual_error(const OpCall& call) {
  if (call.op == Op::CastToBlockScaled) return Tensors(call.out.size());
  if (PlainCall::exists_for(call.op)) return usual_error(PlainCall(call).call());
  const Tensor& output = call.out[0];
  const Accuracy accuracy = accuracy_of(call);
  if (accuracy == Accuracy::ToBlocks) return {usual_block_error(output)};
  if (accuracy == Accuracy::DotProduct) return usual_dot_product_error(call);

  const double largest_input = call.op == Op::Resize ? largest_finite_magnitude(call.in[0]) : 0;
  const ElementRule rule(call, {}, largest_input);
  Tensor errors(DType::Fp64, output.shape(), Tensor::kUnlimited);
  for_each_result(output.shape(), 1, [&](const Ints& position, int64_t offset) {
    const auto operand = [&](const Tensor& tensor) {
      return tensor.number(broadcast_offset(tensor, output, position, offset));
    };
    const double x = accuracy == Accuracy::AbsoluteError ? operand(call.in[0]) : 1;
    const double y = second_operand(call, position, offset);
    // A CAST may round toward zero.
    const double scale = call.op == Op::Cast ? 2 : 1;
    const double bound = scale * rule.bound(x, y, output.number(offset));
    errors.set_number(offset, rule.is_tabulated(x, y) ? 0 : bound);
  });
  return {errors};
}

}  // namespace tosavec::oracle
