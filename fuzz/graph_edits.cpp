#include "tosavec/fuzz/graph_edits.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

bool holds(const ValueIds& ids, ValueId id) { return std::ranges::count(ids, id) > 0; }

/// Nothing for a tensor that is only there to be refused for its size.
Tensor stand_in(const Value& value) {
  constexpr int64_t kMostElements = 1 << 20;
  return element_count(value.shape) <= kMostElements ? Tensor::zeros(value.type, value.shape)
                                                     : Tensor();
}

void prune_block(Block& block) {
  std::vector<bool> needed(block.values.size());
  for (const ValueId id : block.outputs) needed[id] = true;
  const auto is_needed = [&](const Operator& node) {
    return node.outputs.empty() ||
           std::ranges::any_of(node.outputs, [&](ValueId id) { return needed[id]; });
  };
  for (bool grew = true; std::exchange(grew, false);) {
    for (size_t index = block.operators.size(); index-- > 0;) {
      if (!is_needed(block.operators[index])) continue;
      for (const ValueId id : block.operators[index].inputs) {
        grew |= !needed[id];
        needed[id] = true;
      }
    }
  }
  std::erase_if(block.operators, [&](const Operator& node) { return !is_needed(node); });
  std::erase_if(block.inputs, [&](ValueId id) { return !needed[id]; });
  for (const Operator& node : block.operators) {
    for (const ValueId id : node.outputs) needed[id] = true;
  }
  ValueIds kept;
  for (ValueId id = 0; id < needed.size(); ++id) {
    if (needed[id]) kept.push_back(id);
  }
  block.reorder_values(kept);
}

void drop_uncalled_blocks(Graph& graph) {
  std::set<std::string> called{graph.main().name};
  for (size_t known = 0; std::exchange(known, called.size()) != called.size();) {
    for (const Block& block : graph.blocks) {
      if (!called.contains(block.name)) continue;
      for (const Operator& node : block.operators) {
        const Attributes& attrs = node.attributes;
        called.insert({attrs.then_graph, attrs.else_graph, attrs.cond_graph, attrs.body_graph});
      }
    }
  }
  std::erase_if(graph.blocks, [&](const Block& block) { return !called.contains(block.name); });
}

}  // namespace

Graph with_input_data(const TestCase& test) {
  Graph graph = test.graph;
  for (size_t i = 0; i < test.inputs.size(); ++i)
    graph.main().values[graph.main().inputs[i]].data = test.inputs[i];
  return graph;
}

TestCase as_test(Graph graph) {
  TestCase test{.graph = std::move(graph)};
  test.inputs = take_inputs(test.graph);
  return test;
}

void expose_intermediates(Graph& graph) {
  Block& block = graph.main();
  for (const Operator& node : block.operators) {
    for (const ValueId id : node.outputs) {
      if (!node.inputs.empty() && block.values[id].variable.empty() && !holds(block.outputs, id))
        block.outputs.push_back(id);
    }
  }
}

Tensors evaluate(const Graph& graph) {
  Tensors values;
  for (const Value& value : graph.main().values) values.push_back(value.data);
  TestCase test = as_test(graph);
  expose_intermediates(test.graph);
  const Tensors outputs = oracle::run(test.graph, test.inputs).outputs;
  for (size_t i = 0; i < outputs.size(); ++i) values[test.graph.main().outputs[i]] = outputs[i];
  return values;
}

void prune(Graph& graph) {
  prune_block(graph.main());
  if (graph.blocks.size() > 1) drop_uncalled_blocks(graph);
}

Graph isolate(const OpView& view) {
  Graph graph = view.graph;
  Block block;
  Operator node = view.node;
  std::map<ValueId, ValueId> copies;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const auto [copy, is_new] = copies.emplace(node.inputs[i], block.values.size());
    node.inputs[i] = copy->second;
    if (!is_new) continue;
    const Value& value = view.in(i);
    if (view.is_constant(i)) {
      block.add_constant(value.name, value.data);
    } else {
      block.add_input(value.name, value.type, value.shape);
      block.values.back().data = !view.running.empty() ? view.running[i]
                                 : value.data          ? value.data
                                                       : stand_in(value);
    }
  }
  for (ValueId& id : node.outputs) {
    const Value& value = view.block.values[id];
    id = block.add_value(
        {block.find_value(value.name) != nullptr ? value.name + "-result" : value.name, value.type,
         value.shape});
  }
  block.outputs = node.outputs;
  block.operators.push_back(node);
  graph.main() = std::move(block);
  prune(graph);
  return graph;
}

void drop_operator(Graph& graph, size_t index, const Tensors& values) {
  Block& block = graph.main();
  const Operator node = block.operators[index];
  block.operators.erase(block.operators.begin() + static_cast<int64_t>(index));
  for (const ValueId id : node.outputs) {
    Value& value = block.values[id];
    if (!value.variable.empty()) continue;
    std::erase(block.outputs, id);
    block.inputs.push_back(id);
    value.data = values[id] ? values[id] : stand_in(value);
  }
  for (const ValueId id : node.inputs) {
    const bool computed = std::ranges::any_of(block.operators, [&](const Operator& other) {
      return !is_constant(other) && holds(other.outputs, id);
    });
    const bool read = std::ranges::any_of(
        block.operators, [&](const Operator& other) { return holds(other.inputs, id); });
    if (computed && !read && block.values[id].variable.empty() && !holds(block.outputs, id))
      block.outputs.push_back(id);
  }
  prune(graph);
}

}  // namespace tosavec
