#include "tosavec/oracles/accuracy/precise_results.h"

#include <cmath>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/graphs/plain_call.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::oracle {
namespace {

/// The constant parts stand in a test's description: see testcase/compliance.cpp.
double varying_part(const OpCall& call, const Ints& position, double reference) {
  const auto operand = [&](size_t index) {
    return call.in[index].number(offset_of(call.in[index].shape(), position));
  };
  const double size = std::abs(operand(0));
  switch (call.op) {
    case Op::Exp: return 2 * size;
    case Op::Log: return 5;
    case Op::Sigmoid: return 2 * (1 + size);
    case Op::Tanh: return 8 * size;
    case Op::Cos: return 1 + size;
    case Op::Sin: return size;
    // POW of zero is exact, and has no logarithm to bound it by.
    default:
      return size == 0
                 ? 0
                 : absolute_error(call.op, call.out[0].type(), operand(0), operand(1), reference);
  }
}

PreciseResult precise_blocks(const OpCall& call) {
  Tensor blocks(call.out[0].type(), call.out[0].shape());
  compute(call.on(call.in, {&blocks, 1}));
  PreciseResult result = precise_copy(blocks);
  for (int64_t i = 0; call.op == Op::Cast && i < blocks.size(); ++i)
    result.reference.set_number(i, call.in[0].number(i) / scale_at(blocks, i));
  return result;
}

}  // namespace

PreciseResult precise_copy(const Tensor& tensor) {
  if (!is_block_scaled(tensor.type())) return {widened(tensor)};
  const Planes planes = split_planes(tensor);
  return {.reference = widened(planes.values), .scales = widened(planes.scales)};
}

std::vector<PreciseResult> precise_results(const OpCall& call) {
  if (call.op == Op::CastToBlockScaled) {
    const PreciseResult joined = precise_blocks(PlainCall(call).call());
    return {{joined.reference}, {joined.scales}};
  }
  if (PlainCall::exists_for(call.op)) return precise_results(PlainCall(call).call());
  const DType type = call.out[0].type();
  if (is_block_scaled(type)) return {precise_blocks(call)};
  const Shape& shape = call.out[0].shape();
  Tensors references;
  for (const Tensor& output : call.out)
    references.emplace_back(is_float(type) ? DType::Fp64 : type, output.shape());
  compute_quickly(call.on(call.in, references));

  const Accuracy accuracy = accuracy_of(call);
  Tensors bounds =
      accuracy == Accuracy::DotProduct ? dot_product_bounds(call) : Tensors(references.size());
  if (accuracy == Accuracy::AbsoluteError) {
    bounds[0] = Tensor(DType::Fp64, shape);
    for_each_position(shape, [&](const Ints& position, int64_t offset) {
      bounds[0].set_number(offset, varying_part(call, position, references[0].number(offset)));
    });
  }
  if (accuracy == Accuracy::FromBlocks) {
    bounds[0] = Tensor(DType::Fp64, shape);
    for (int64_t i = 0; i < bounds[0].size(); ++i) bounds[0].set_number(i, scale_at(call.in[0], i));
  }
  if (accuracy == Accuracy::InexactRescale) {
    bounds[0] = Tensor(type, shape);
    for (int64_t i = 0; i < bounds[0].size(); ++i) {
      const InexactRange range = inexact_rescale_range(call, i);
      references[0].set_number(i, range.least);
      bounds[0].set_number(i, range.most);
    }
  }
  std::vector<PreciseResult> results;
  for (size_t i = 0; i < references.size(); ++i) results.push_back({references[i], bounds[i]});
  return results;
}

}  // namespace tosavec::oracle
