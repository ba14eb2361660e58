#include "tosavec/harness/judge/graph/survey.h"

#include <algorithm>

#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/oracles/accuracy/accuracy.h"

namespace tosavec {
namespace {

template <typename Test>
bool any_operator(const Block& block, Test test) {
  return std::ranges::any_of(block.operators,
                             [&](const Operator& node) { return test(block, node); });
}

bool is_sum_of_reals(const Block& block, const Operator& node) {
  return !node.outputs.empty() &&
         oracle::accuracy_of(node.op, node.attributes, block.values[node.outputs[0]].type) ==
             oracle::Accuracy::DotProduct;
}

std::vector<bool> marked(const Block& block, const ValueIds& ids) {
  std::vector<bool> marks(block.values.size());
  for (const ValueId id : ids) marks[id] = true;
  return marks;
}

/// Exporters cast token numbers to FP32 to move them, and then back. No rounding moves those.
std::vector<bool> integers_in_fp32(const Block& block) {
  std::vector<bool> is_whole(block.values.size());
  for (const size_t index : schedule(block)) {
    const Operator& node = block.operators[index];
    if (node.inputs.empty() || node.outputs.empty()) continue;
    const bool is_cast = node.op == Op::Cast && !is_float(block.values[node.inputs[0]].type) &&
                         block.values[node.outputs[0]].type == DType::Fp32;
    const bool moves = node.op == Op::Reshape || node.op == Op::Transpose || node.op == Op::Slice;
    is_whole[node.outputs[0]] = is_cast || (moves && is_whole[node.inputs[0]]);
  }
  return is_whole;
}

}  // namespace

std::vector<bool> operators_behind(const Block& block, const ValueIds& wanted,
                                   const ValueIds& known) {
  const std::vector<bool> is_known = marked(block, known);
  std::vector<bool> is_wanted = marked(block, wanted);
  std::vector<bool> needed(block.operators.size());
  const std::vector<size_t> order = schedule(block);
  for (size_t place = order.size(); place-- > 0;) {
    const Operator& node = block.operators[order[place]];
    // These may write a variable that another operator reads.
    const bool has_effects = info(node.op).family == Family::ControlFlow ||
                             std::ranges::any_of(node.outputs, [&](ValueId id) {
                               return !block.values[id].variable.empty();
                             });
    if (!has_effects &&
        std::ranges::none_of(node.outputs, [&](ValueId id) { return is_wanted[id]; }))
      continue;
    needed[order[place]] = true;
    for (const ValueId id : node.inputs) is_wanted[id] = is_wanted[id] || !is_known[id];
  }
  return needed;
}

std::vector<int> sums_behind(const Graph& graph, const ValueIds& known) {
  const Block& block = graph.main();
  const bool subgraphs_sum =
      std::any_of(graph.blocks.begin() + 1, graph.blocks.end(),
                  [](const Block& inner) { return any_operator(inner, is_sum_of_reals); });
  const std::vector<bool> is_known = marked(block, known);
  std::vector<int> sums(block.values.size());
  for (const size_t index : schedule(block)) {
    const Operator& node = block.operators[index];
    int most = 0;
    for (const ValueId id : node.inputs) most = std::max(most, is_known[id] ? 0 : sums[id]);
    const bool adds_one =
        info(node.op).family == Family::ControlFlow ? subgraphs_sum : is_sum_of_reals(block, node);
    for (const ValueId id : node.outputs) sums[id] = most + (adds_one ? 1 : 0);
  }
  return sums;
}

bool is_moved_to_output(const Block& block, ValueIds ids) {
  for (size_t next = 0; next < ids.size(); ++next) {
    if (std::ranges::count(block.outputs, ids[next]) > 0) return true;
    for (const Operator& node : block.operators) {
      const bool moves = node.op == Op::Identity || info(node.op).family == Family::DataLayout;
      if (moves && std::ranges::count(node.inputs, ids[next]) > 0 &&
          std::ranges::count(ids, node.outputs[0]) == 0)
        ids.push_back(node.outputs[0]);
    }
  }
  return false;
}

bool is_large(const Graph& graph) {
  constexpr double kManyElements = 1 << 21;
  double elements = 0;
  for (const Block& block : graph.blocks) {
    for (const Value& value : block.values)
      elements += static_cast<double>(element_count(value.shape));
  }
  return elements > kManyElements;
}

bool is_too_deep_to_enclose(const Graph& graph, int sums) { return sums > 3 && is_large(graph); }

bool is_step(const Block& block, const Operator& node) {
  if (node.inputs.empty() || node.outputs.empty()) return false;
  if (node.op == Op::Rescale) return node.attributes.rounding_mode == RoundingMode::Inexact;
  if (!is_float(block.values[node.inputs[0]].type) || node.op == Op::Dim) return false;
  const DType type = block.values[node.outputs[0]].type;
  const bool to_few_values = node.op == Op::Cast || node.op == Op::CastToBlockScaled;
  return node.op == Op::Floor || node.op == Op::Ceil || (to_few_values && is_small_float(type)) ||
         (!is_float(type) && info(node.op).family != Family::ControlFlow);
}

bool has_steps(const Graph& graph) {
  return std::ranges::any_of(graph.blocks, [](const Block& block) {
    const std::vector<bool> is_whole = integers_in_fp32(block);
    return std::ranges::any_of(block.operators, [&](const Operator& node) {
      return is_step(block, node) && !is_whole[node.inputs[0]];
    });
  });
}

bool has_narrow_floats(const Graph& graph) {
  return std::ranges::any_of(graph.blocks, [](const Block& block) {
    return std::ranges::any_of(block.values, [](const Value& value) {
      return is_float(value.type) && info(value.type).bits < 32;
    });
  });
}

}  // namespace tosavec
