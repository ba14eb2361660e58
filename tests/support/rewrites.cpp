#include "rewrites.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tosavec/executor/executor.h"
#include "tosavec/generator/graphs/joints.h"
#include "tosavec/harness/judge/verify.h"

namespace tosavec::testing {
namespace {

bool can_stand_for_result(const Block& block, const Operator& node, ValueId source) {
  const Value& result = block.values[node.outputs[0]];
  const Value& passed = block.values[source];
  return node.outputs.size() == 1 && result.type == passed.type && result.shape == passed.shape;
}

bool has_other_reader(const Block& block, ValueId id, const Operator& reader) {
  const auto reads = [&](const Operator& node) {
    return &node != &reader && std::ranges::count(node.inputs, id) > 0;
  };
  return std::ranges::count(block.outputs, id) > 0 || std::ranges::any_of(block.operators, reads);
}

/// Makes `node` pass `source` on, if it can.
bool pass_on(const Block& block, Operator& node, ValueId source) {
  if (!can_stand_for_result(block, node, source)) return false;
  node = {Op::Identity, {}, {source}, node.outputs};
  return true;
}

bool rewrite_constant(Block& block, Operator& node, const Rewrite& rewrite) {
  const size_t position = rewrite.constant.position;
  const ValueId id = node.inputs[position];
  const Tensor& data = block.values[id].data;
  if (!data) return false;
  const std::optional<double> number = value_of(rewrite.constant.value, data.type());
  if (!number) return false;
  const uint64_t bits = Tensor::of_numbers(data.type(), {}, {*number}).bits(0);
  for (int64_t i = 0; i < data.size(); ++i) {
    if (data.bits(i) != bits) return false;
  }
  const bool keeps_constant = rewrite.kind == Rewrite::Kind::KeepConstant;
  return pass_on(block, node, keeps_constant ? id : node.inputs[1 - position]);
}

bool rewrite_pair(Block& block, Operator& first, Operator& second, Rewrite::Kind kind) {
  const ValueId input = first.inputs[0];
  const ValueId middle = first.outputs[0];
  if (kind == Rewrite::Kind::DropFirst) {
    // The first operator stays, for whatever else reads it.
    if (!can_stand_for_result(block, first, input)) return false;
    std::ranges::replace(second.inputs, middle, input);
    return true;
  }
  if (kind == Rewrite::Kind::DropSecond) return pass_on(block, second, middle);
  if (kind == Rewrite::Kind::DropBoth) return pass_on(block, second, input);
  if (!can_stand_for_result(block, first, input) || !can_stand_for_result(block, second, middle) ||
      has_other_reader(block, middle, second))
    return false;
  first.inputs[0] = middle;
  std::ranges::replace(second.inputs, middle, input);
  std::swap(first.outputs, second.outputs);
  return true;
}

bool apply_once(Block& block, const Rewrite& rewrite) {
  for (Operator& first : block.operators) {
    if (first.op != rewrite.first || is_float(block.values[first.outputs[0]].type) != rewrite.real)
      continue;
    if (rewrite.is_on_constant() && rewrite_constant(block, first, rewrite)) return true;
    for (Operator& second : block.operators) {
      const bool follows =
          second.op == rewrite.second && std::ranges::count(second.inputs, first.outputs[0]) > 0;
      if (!rewrite.is_on_constant() && follows && rewrite_pair(block, first, second, rewrite.kind))
        return true;
    }
  }
  return false;
}

}  // namespace

std::string to_string(const Rewrite& rewrite) {
  constexpr std::array kKinds{"drop the first", "drop the second",        "drop both",
                              "swap",           "keep the other operand", "keep the constant"};
  const std::string beside =
      rewrite.is_on_constant()
          ? fmt::format("{} as operand {}",
                        value_of(rewrite.constant.value, rewrite.real ? DType::Fp32 : DType::Int32)
                            .value_or(0),
                        rewrite.constant.position)
          : std::string(info(rewrite.second).name);
  return fmt::format("{}: {} and {}, {}", kKinds[static_cast<size_t>(rewrite.kind)],
                     info(rewrite.first).name, beside, rewrite.real ? "floating point" : "integer");
}

bool catches(const TestCase& test, const Rewrite& rewrite) {
  if (std::ranges::count(test.graph.main().operators, rewrite.first, &Operator::op) == 0)
    return false;
  Graph changed = test.graph;
  if (!apply_once(changed.main(), rewrite)) return false;
  const RunResult run = Executor().run(changed, test.inputs);
  return run.verdict.valid() &&
         verify_results(test, results_of(test.graph, run.outputs), {}).failed();
}

bool catches_eager_match(const TestCase& test, models::ModelName name, uint64_t seed) {
  name.miss.reset();
  Random unused(0);
  const TestCase pattern = as_test(make_model(name, test.graph.version, seed, unused).value());
  if (test.inputs.size() < pattern.inputs.size()) return false;
  const Tensors inputs(test.inputs.begin(), test.inputs.begin() + std::ssize(pattern.inputs));
  if (!std::ranges::equal(inputs, pattern.inputs, {}, &Tensor::shape, &Tensor::shape)) return false;
  Tensors outputs = Executor().run(pattern.graph, inputs).outputs;
  const Block& block = test.graph.main();
  if (outputs.empty() || outputs[0].shape() != block.values[block.outputs[0]].shape) return false;
  for (const ValueId id : std::span(block.outputs).subspan(1))
    outputs.push_back(Tensor::zeros(block.values[id].type, block.values[id].shape));
  return verify_results(test, results_of(test.graph, outputs), {}).failed();
}

}  // namespace tosavec::testing
