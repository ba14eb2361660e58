#include "tosavec/oracles/enclosure/enclosure.h"

#include <algorithm>
#include <deque>

#include "tosavec/core/operators/table.h"
#include "tosavec/oracles/accuracy/accuracy.h"
#include "tosavec/oracles/enclosure/parts.h"

namespace tosavec::oracle {
namespace {

/// True for an operand that says what to compute, rather than what to compute it on.
bool is_parameter(Op op, size_t index) {
  if (op == Op::Pad && index == 2) return false;
  const Operand& operand = info(op).input(index);
  const bool is_indices = info(op).family == Family::ScatterGather && index == 1;
  return is_indices || operand.compile_time_constant || operand.form == Operand::Form::ShapeInput;
}

Enclosure enclose_data(const OpCall& call, OperandRanges operands) {
  if (call.op == Op::Argmax) return enclose_argmax(call, *operands[0]);
  if (call.op == Op::ReduceProduct) return enclose_reduce_product(call, *operands[0]);
  if (call.op == Op::Dim) return {{ranges_of(call.out[0])}};
  const bool is_dot_product = accuracy_of(call.op, {}, DType::Fp32) == Accuracy::DotProduct;
  const bool is_integer_sum =
      !is_float(call.out[0].type()) && (call.op == Op::AvgPool2d || call.op == Op::ReduceSum);
  if (is_dot_product && !is_integer_sum) return enclose_dot_product(call, operands);
  switch (info(call.op).family) {
    case Family::Activation:
    case Family::ElementwiseBinary:
    case Family::ElementwiseUnary:
    case Family::ElementwiseTernary:
    case Family::Comparison:
    case Family::TypeConversion: return enclose_elementwise(call, operands);
    case Family::Tensor:
    case Family::Reduction:
    case Family::DataLayout:
    case Family::ScatterGather:
    case Family::Image: return enclose_monotone(call, operands);
    // These compute nothing.
    case Family::DataNodes:
    case Family::Custom:
    case Family::ControlFlow:
    case Family::Variable:
    case Family::ShapeOperators: break;
  }
  return enclose_anything(call, false);
}

}  // namespace

Enclosure enclose_anything(const OpCall& call, bool may_be_unpredictable) {
  Enclosure all{.may_be_unpredictable = may_be_unpredictable};
  for (const Tensor& output : call.out)
    all.outputs.emplace_back(output.size(), Range::anything(output.type()));
  return all;
}

Enclosure enclose(const OpCall& call, OperandRanges operands) {
  std::deque<Ranges> storage;
  std::vector<const Ranges*> data(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (is_parameter(call.op, i)) {
      if (operands[i] != nullptr && !std::ranges::all_of(*operands[i], &Range::is_single))
        return enclose_anything(call, true);
      continue;
    }
    // Ranges that are given allow for flushing already.
    data[i] =
        operands[i] != nullptr ? operands[i] : &storage.emplace_back(flushed_ranges_of(call.in[i]));
  }
  try {
    return enclose_data(call, data);
  } catch (const RequireFailure&) {
    return enclose_anything(call, true);
  }
}

}  // namespace tosavec::oracle
