#include "tosavec/generator/sizes/workload.h"

#include <algorithm>

#include "tosavec/core/numbers/float_format.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/oracles/accuracy/accuracy.h"

namespace tosavec {
namespace {

int64_t terms_of(const Block& block, const Operator& node) {
  const OperatorInfo& entry = info(node.op);
  if (entry.family != Family::Tensor && entry.family != Family::Reduction) return 1;
  const Shape& input = block.values[node.inputs[0]].shape;
  if (node.op == Op::Fft2d || node.op == Op::Rfft2d)
    return input[1] * input[2] * std::ssize(node.inputs);
  if (std::ranges::count(entry.attributes, "axis", &AttributeField::name) > 0)
    return input[node.attributes.axis];
  const Op plain = entry.plain_form.value_or(node.op);
  if (plain == Op::Matmul || plain == Op::MatmulT) return input.back();
  if (entry.has_input(Operand::Role::Weight)) {
    const Value& weight = block.values[node.inputs[entry.position_of(Operand::Role::Weight)]];
    return element_count(weight.shape) / block.values[node.outputs[0]].shape.back();
  }
  for (size_t i = 0; i < entry.inputs.size(); ++i) {
    if (entry.inputs[i].stands_for == &Attributes::kernel)
      return element_count(block.values[node.inputs[i]].data.integers());
  }
  return element_count(node.attributes.kernel);
}

/// The bound depends only on the types and the number of terms, so a convolution of one output
/// stands for every operator.
double error_share_of(const Block& block, const Operator& node, int64_t terms, Release release) {
  const DType type = block.values[node.outputs[0]].type;
  const oracle::Accuracy accuracy = oracle::accuracy_of(node.op, node.attributes, type);
  if (accuracy != oracle::Accuracy::DotProduct && accuracy != oracle::Accuracy::ReduceProduct)
    return 0;
  const bool has_accumulator = info(node.op).accumulator_column >= 0;
  const Attributes attrs{.acc_type = has_accumulator ? node.attributes.acc_type : type};
  const Tensor operand = Tensor::adopt(block.values[node.inputs[0]].type, {terms}, nullptr);
  const Tensor inputs[] = {operand, operand};
  Tensor output = Tensor::adopt(type, {1}, nullptr);
  return oracle::dot_product_units({Op::Conv2d, attrs, inputs, {&output, 1}, release}).error *
         power_of_two(-1 - info(type).fraction_bits);
}

}  // namespace

Workload workload_of(const Block& block, const Operator& node, Release release) {
  // No sum or product of a few such counts overflows.
  constexpr int64_t kMost = int64_t{1} << 31;
  Workload load;
  for (const ValueIds* ids : {&node.inputs, &node.outputs}) {
    for (const ValueId id : *ids) {
      const int64_t count = std::min(element_count(block.values[id].shape), kMost);
      load.elements = std::max(load.elements, count);
      load.operand_elements.push_back(count);
      load.bytes += load.operand_bytes.emplace_back(count * info(block.values[id].type).bits / 8);
    }
  }
  if (node.outputs.empty() || is_constant(node)) return load;
  const auto add_array = [&](size_t place, ValueId id) {
    const Value& value = block.values[id];
    if (value.shape.size() > 1) load.arrays.push_back({place, value.shape, info(value.type).bits});
  };
  const size_t inputs = node.op == Op::Concat ? 2 : Workload::kResult;
  for (size_t i = 0; i < std::min(node.inputs.size(), inputs); ++i) add_array(i, node.inputs[i]);
  add_array(Workload::kResult, node.outputs[0]);
  load.terms = std::min(terms_of(block, node), kMost);
  load.multiply_adds = load.operand_elements[node.inputs.size()] * load.terms;
  load.error_share = error_share_of(block, node, load.terms, release);
  return load;
}

int64_t multiply_adds_of(const Graph& graph) {
  int64_t sum = 0;
  for (const Operator& node : graph.main().operators)
    sum += workload_of(graph.main(), node, graph.version.release()).multiply_adds;
  return sum;
}

}  // namespace tosavec
