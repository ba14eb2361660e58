#include "tosavec/core/graphs/graph_state.h"

#include <algorithm>

#include "tosavec/core/operators/table.h"
#include "tosavec/core/validate.h"

namespace tosavec {
namespace {

/// It is in the name, so that a test which is written to a file keeps its meaning.
constexpr std::string_view kStatePrefix = "state-of-";

}  // namespace

std::set<std::string> live_variables(const Graph& graph) {
  std::set<std::string> read;
  std::set<std::string> written;
  for_each_operator(graph, {}, [&](const OpView& view) {
    for (const ValueId id : view.node.inputs) read.insert(view.block.values[id].variable);
    if (view.node.op == Op::Variable) return;
    for (const ValueId id : view.node.outputs) written.insert(view.block.values[id].variable);
  });
  for (const ValueId id : graph.main().outputs) read.insert(graph.main().values[id].variable);
  std::erase_if(written,
                [&](const std::string& name) { return name.empty() || !read.contains(name); });
  return written;
}

std::optional<ValueId> source_of(const Block& block, const std::string& variable) {
  std::optional<ValueId> source;
  for (const Operator& node : block.operators) {
    if ((node.op == Op::Identity || node.op == Op::VariableWrite) &&
        block.values[node.outputs[0]].variable == variable)
      source = node.inputs[0];
  }
  const auto makes_it = [&](const Operator& node) {
    return std::ranges::count(node.outputs, *source) > 0 && !is_constant(node);
  };
  return source && block.values[*source].variable.empty() &&
                 std::ranges::any_of(block.operators, makes_it)
             ? source
             : std::nullopt;
}

Graph resumed(Graph graph, const Variables& state) {
  for (Block& block : graph.blocks) {
    for (Value& value : block.values) {
      const auto found = state.find(value.variable);
      if (found != state.end() && found->second.type() == value.type &&
          found->second.shape() == value.shape)
        value.data = found->second;
    }
  }
  return graph;
}

Graph with_state_shown(Graph graph) {
  Block& block = graph.main();
  std::set<std::string> unshown = live_variables(graph);
  for (const auto& [place, value] : shown_variables(block)) unshown.erase(value->variable);
  // Arm's model has variables, but not their operators.
  const Op read = std::ranges::count(block.operators, Op::VariableRead, &Operator::op) > 0
                      ? Op::VariableRead
                      : Op::Identity;
  for (ValueId id = 0; id < block.values.size(); ++id) {
    const Value value = block.values[id];
    if (unshown.erase(value.variable) == 0) continue;
    block.outputs.push_back(
        block.add_value({std::string(kStatePrefix) + value.variable, value.type, value.shape}));
    block.operators.push_back({read, {}, {id}, {block.outputs.back()}});
  }
  return graph;
}

const Value* shown_variable(const Block& block, const Operator& node) {
  if (node.inputs.size() != 1 || node.outputs.size() != 1) return nullptr;
  const Value& read = block.values[node.inputs[0]];
  const bool shows = !read.variable.empty() && block.values[node.outputs[0]].name ==
                                                   std::string(kStatePrefix) + read.variable;
  return shows ? &read : nullptr;
}

std::map<size_t, const Value*> shown_variables(const Block& block) {
  std::map<size_t, const Value*> shown;
  for (const Operator& node : block.operators) {
    const Value* variable = shown_variable(block, node);
    if (variable == nullptr) continue;
    const auto output = std::ranges::find(block.outputs, node.outputs[0]);
    if (output != block.outputs.end()) shown[output - block.outputs.begin()] = variable;
  }
  return shown;
}

}  // namespace tosavec
