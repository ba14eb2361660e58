#include "tosavec/oracles/accuracy/other_readings.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "tosavec/core/operators/table.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::oracle {
namespace {

Tensor without_subnormals(const Tensor& original) {
  Tensor tensor = original.clone();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double value = tensor.number(i);
    if (flushed(tensor.type(), value) == 0) tensor.set_number(i, std::copysign(0.0, value));
  }
  return tensor;
}

/// In FP64, with a number for -0 that lies between +0 and every negative value of a graph's types.
Tensor with_zeros_apart(const Tensor& original) {
  Tensor tensor = widened(original).clone();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (tensor.number(i) == 0 && std::signbit(tensor.number(i)))
      tensor.set_number(i, -std::numeric_limits<double>::min());
  }
  return tensor;
}

Tensor result_with_ordered_zeros(const OpCall& call, const Tensor& reference) {
  Tensors inputs;
  for (const Tensor& input : call.in) inputs.push_back(with_zeros_apart(input));
  Tensor result(reference.type(), reference.shape(), Tensor::kUnlimited);
  compute(call.on(inputs, {&result, 1}));
  for (int64_t i = 0; i < result.size(); ++i) {
    if (result.bits(i) != call.out[0].bits(i)) result.set_bits(i, reference.bits(i));
  }
  return result;
}

}  // namespace

std::vector<Tensors> flushed_inputs(const OpCall& call) {
  const Tensors kept(call.in.begin(), call.in.end());
  std::vector<Tensors> choices{kept};
  for (const DTypeInfo& entry : all_dtypes()) {
    if (!is_float(entry.type) || is_small_float(entry.type)) continue;
    const size_t before = choices.size();
    for (size_t i = 0; i < kept.size(); ++i) {
      if (kept[i].type() != entry.type) continue;
      const Tensor input = without_subnormals(kept[i]);
      if (identical(input, kept[i])) continue;
      choices.reserve(2 * before);
      while (choices.size() < 2 * before) choices.push_back(choices[choices.size() - before]);
      for (size_t choice = before; choice < choices.size(); ++choice) choices[choice][i] = input;
    }
  }
  choices.erase(choices.begin());
  return choices;
}

bool may_order_zeros(const OpCall& call) {
  const bool compares =
      info(call.op).family == Family::Comparison || call.op == Op::Argmax || call.op == Op::Argmin;
  return compares && call.release >= kDraft && is_float(call.in[0].type());
}

bool may_recast_blocks(const OpCall& call) {
  const Family family = info(call.op).family;
  return (family == Family::DataLayout || family == Family::ScatterGather) &&
         is_block_scaled(call.out[0].type());
}

Tensor other_exact_result(const OpCall& call, const Tensor& reference) {
  if (may_order_zeros(call)) return result_with_ordered_zeros(call, reference);
  // No other type is so coarse that a fraction below a half can round to a half.
  if (call.op != Op::Resize || call.in[0].type() != DType::Bf16 ||
      accuracy_of(call) != Accuracy::Exact)
    return {};
  Tensor result(reference.type(), reference.shape(), Tensor::kUnlimited);
  resize(call.on(call.in, {&result, 1}), DType::Bf16);
  return result;
}

}  // namespace tosavec::oracle
