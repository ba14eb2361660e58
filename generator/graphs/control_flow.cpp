#include "tosavec/generator/graphs/control_flow.h"

#include <fmt/core.h>
#include <algorithm>
#include <utility>

#include "tosavec/core/graphs/graph_state.h"
#include "tosavec/core/validate.h"
#include "tosavec/executor/executor.h"
#include "tosavec/generator/data/vacuous.h"
#include "tosavec/generator/draft/append_operator.h"
#include "tosavec/generator/draft/value_names.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec::graphs {
namespace {

constexpr int64_t kMostTurns = 3;

/// The place of the input that the last output can take the place of.
std::optional<size_t> carried_input(const Block& block) {
  const Value& result = block.values[block.outputs.back()];
  const auto found = std::ranges::find_if(block.inputs, [&](ValueId id) {
    return block.values[id].type == result.type && block.values[id].shape == result.shape;
  });
  return found != block.inputs.end() ? std::optional<size_t>(found - block.inputs.begin())
                                     : std::nullopt;
}

ValueId add_like(Block& block, const Value& like) {
  return block.add_value({"", like.type, like.shape});
}

/// A new block with inputs like those of `like`, and without their data.
Block with_inputs_of(const Block& like) {
  Block block;
  for (const ValueId id : like.inputs) block.inputs.push_back(add_like(block, like.values[id]));
  return block;
}

void add_given(Block& block, const Tensor& data) {
  const ValueId id = block.add_input("", data.type(), data.shape());
  block.values[id].data = data;
}

/// Returns its name.
std::string add_subgraph(Graph& graph, Block block, std::string_view role) {
  block.name = fmt::format("{}-{}", role, graph.blocks.size());
  name_values(block);
  for (Value& value : block.values) value.name = block.name + "-" + value.name;
  for (const ValueId id : block.inputs) block.values[id].data = {};
  return graph.blocks.emplace_back(std::move(block)).name;
}

/// The entry block gets the inputs of `inner`, with their data.
Block& enter_with_inputs_of(Graph& graph, const Block& inner) {
  Block& block = graph.main() = with_inputs_of(inner);
  for (size_t i = 0; i < block.inputs.size(); ++i)
    block.values[block.inputs[i]].data = inner.values[inner.inputs[i]].data;
  return block;
}

/// The other branch passes the carried input on.
void wrap_in_branch(Graph& graph, bool is_taken) {
  Block taken = graph.main();
  taken.outputs = {taken.outputs.back()};
  Block other = with_inputs_of(taken);
  const ValueId passed = other.inputs[*carried_input(taken)];
  other.outputs = {add_like(other, Value(other.values[passed]))};
  other.operators.push_back({Op::Identity, {}, {passed}, other.outputs});

  Block& block = enter_with_inputs_of(graph, taken);
  Operator node{Op::CondIf, {}, block.inputs, {add_like(block, taken.values[taken.outputs[0]])}};
  add_given(block, Tensor::of_integers(DType::Bool, {}, {is_taken ? 1 : 0}));
  node.inputs.insert(node.inputs.begin(), block.inputs.back());
  block.outputs = node.outputs;
  node.attributes.then_graph = add_subgraph(graph, std::move(taken), "then");
  node.attributes.else_graph = add_subgraph(graph, std::move(other), "else");
  graph.main().operators.push_back(std::move(node));
}

/// Beside the graph's inputs the loop carries a count, its limit, the result a second time, and the
/// result before. A branch's condition changes each time round.
void wrap_in_loop(Graph& graph, int64_t turns) {
  const Block inner = graph.main();
  const size_t carried = *carried_input(inner);
  Block& body = graph.main();
  const ValueId result = body.outputs.back();
  const Value like = body.values[result];
  body.outputs = body.inputs;
  body.outputs[carried] = result;
  for (ValueId& id : body.outputs) {
    if (body.values[id].type == DType::Bool && body.values[id].shape.empty())
      id = append_operator(graph, Op::LogicalNot, {id});
  }
  const ValueId count = body.add_input("", DType::Int32, {});
  const ValueId limit = body.add_input("", DType::Int32, {});
  for (int i = 0; i < 2; ++i) body.add_input("", like.type, like.shape);
  const ValueId one = body.add_constant("", Tensor::of_integers(DType::Int32, {}, {1}));
  const ValueId next = append_operator(graph, Op::Add, {count, one});
  body.outputs.insert(body.outputs.end(), {next, limit, result, body.inputs[carried]});
  const Block finished = body;

  const size_t count_place = inner.inputs.size();
  Block condition = with_inputs_of(finished);
  condition.outputs = {condition.add_value({"", DType::Bool, {}})};
  condition.operators.push_back({Op::Greater,
                                 {},
                                 {condition.inputs[count_place + 1], condition.inputs[count_place]},
                                 condition.outputs});

  Block& block = enter_with_inputs_of(graph, inner);
  Operator node{Op::WhileLoop, {}, block.inputs};
  node.inputs.push_back(block.add_constant("", Tensor::zeros(DType::Int32, {})));
  add_given(block, Tensor::of_integers(DType::Int32, {}, {turns}));
  node.inputs.insert(node.inputs.end(),
                     {block.inputs.back(), block.inputs[carried], block.inputs[carried]});
  for (const ValueId id : finished.inputs)
    node.outputs.push_back(add_like(block, finished.values[id]));
  block.outputs = {node.outputs[count_place + 2], node.outputs[count_place + 3],
                   node.outputs[carried]};
  node.attributes.cond_graph = add_subgraph(graph, std::move(condition), "cond");
  node.attributes.body_graph = add_subgraph(graph, finished, "body");
  graph.main().operators.push_back(std::move(node));
}

/// A tensor joins the write to the read, so that their order is not left open.
void keep_in_variable(Graph& graph) {
  Block& block = graph.main();
  const ValueId read = block.inputs[*carried_input(block)];
  std::erase(block.inputs, read);
  Value variable = block.values[read];
  variable.variable = "state";
  block.values[read].data = {};
  const ValueId id = block.add_value(std::move(variable));
  block.operators.insert(block.operators.begin(),
                         {{Op::Variable, {}, {}, {id}}, {Op::VariableRead, {}, {id}, {read}}});
  block.operators.push_back({Op::VariableWrite, {}, {block.outputs.back()}, {id}});
}

Graph wrapped_once(Graph graph, const GraphName& name, int64_t turns) {
  const bool is_nested = name.pattern == Pattern::Nested;
  const int form = name.variant % 3;
  if (name.pattern == Pattern::State) keep_in_variable(graph);
  if (name.pattern == Pattern::Branch || (is_nested && form == 0))
    wrap_in_branch(graph, is_nested || name.variant % 2 == 0);
  if (is_nested && form == 1) wrap_in_loop(graph, std::min<int64_t>(turns, 2));
  if (name.pattern == Pattern::Loop || is_nested)
    wrap_in_loop(graph, is_nested && form == 1 ? std::min<int64_t>(turns, 2) : turns);
  if (is_nested && form == 2) wrap_in_branch(graph, true);
  name_values(graph.main());
  return graph;
}

}  // namespace

size_t valid_calls(const Graph& graph, const Level& level) {
  if (!validate(graph, {level}).valid()) return 0;
  const TestCase test = as_test(graph);
  bool is_vacuous = false;
  RunOptions options{{level}};
  options.observe = [&](const OpView& /*view*/, const OpCall& call) {
    is_vacuous |= accepts_anything(call);
  };
  for (int64_t calls = 0; calls < kMostTurns; ++calls) {
    RunResult run = Executor().run(test.graph, test.inputs, options);
    if (!run.verdict.valid() || is_vacuous) return calls;
    if (live_variables(graph).empty()) break;
    options.variables = std::move(run.variables);
  }
  return kMostTurns;
}

std::optional<Graph> wrapped(const Graph& inner, const GraphName& name, const Level& level) {
  for (int64_t turns = kMostTurns; turns > 0 && carried_input(inner.main()); --turns) {
    if (Graph graph = wrapped_once(inner, name, turns); valid_calls(graph, level) > 0) return graph;
  }
  return std::nullopt;
}

}  // namespace tosavec::graphs
