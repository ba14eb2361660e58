#include "tosavec/oracles/enclosure/enclosure.h"

#include <algorithm>
#include <deque>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/graphs/plain_call.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/oracles/accuracy/accuracy.h"
#include "tosavec/oracles/accuracy/other_readings.h"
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
  if (call.op == Op::Argmax || call.op == Op::Argmin) return enclose_argmax(call, *operands[0]);
  if (accuracy_of(call) == Accuracy::ToBlocks || may_recast_blocks(call))
    return enclose_to_blocks(call, operands);
  if (accuracy_of(call) == Accuracy::FromBlocks) return enclose_from_blocks(call, *operands[0]);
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

/// Ranges are in FP64, which tells integers apart only below 2^53.
bool is_too_large(const Range& range) { return std::max(-range.low, range.high) >= 0x1p53; }

bool has_requirement_on_data(Op op) {
  return std::ranges::any_of(info(op).rules, [](const Rule& rule) { return !rule.broken; });
}

Enclosure enclose_as_plain_form(const OpCall& call, OperandRanges operands) {
  // Ranges cannot say that an implementation's values depend on the scales that it chose.
  if (call.op == Op::CastToBlockScaled) return enclose_anything(call, false);
  std::deque<Ranges> storage;
  const auto ranges_at = [&](size_t i) -> const Ranges& {
    return operands[i] != nullptr ? *operands[i] : storage.emplace_back(ranges_of(call.in[i]));
  };
  std::vector<const Ranges*> plain;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Operand& operand = info(call.op).inputs[i];
    if (operand.role == Operand::Role::Scale) {
      plain.back() = &storage.emplace_back(scaled_ranges(ranges_at(i - 1), ranges_at(i)));
    } else if (operand.stands_for == nullptr) {
      plain.push_back(operands[i]);
    }
  }
  const PlainCall regrouped(call);
  plain.resize(regrouped.call().in.size());
  return enclose(regrouped.call(), plain);
}

}  // namespace

Enclosure enclose_anything(const OpCall& call, bool may_be_unpredictable) {
  Enclosure all{.may_be_unpredictable = may_be_unpredictable};
  for (const Tensor& output : call.out)
    all.outputs.emplace_back(output.size(), Range::anything(output.type()));
  return all;
}

Enclosure enclose(const OpCall& call, OperandRanges operands) {
  if (PlainCall::exists_for(call.op)) return enclose_as_plain_form(call, operands);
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
    if (call.in[i].type() == DType::Int64 && std::ranges::any_of(*data[i], is_too_large))
      return enclose_anything(call, has_requirement_on_data(call.op));
  }
  try {
    Enclosure enclosure = enclose_data(call, data);
    if (call.out[0].type() == DType::Int64)
      std::ranges::replace_if(enclosure.outputs[0], is_too_large, Range::anything(DType::Int64));
    return enclosure;
  } catch (const RequireFailure&) {
    return enclose_anything(call, true);
  }
}

}  // namespace tosavec::oracle
