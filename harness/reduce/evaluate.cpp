#include "tosavec/harness/reduce/evaluate.h"

#include <set>

#include "tosavec/core/error.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/oracles/oracle.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {
namespace {

/// Nothing if the graph is not valid, lacks data, or passes a limit.
Tensors outputs_of(const Graph& graph, const Compute& compute, const RunOptions& options) {
  const TestCase test = as_test(graph);
  try {
    return interpret(test.graph, test.inputs, compute, options).outputs;
  } catch (const Error&) {
    return {};
  }
}

Tensors evaluate_in_entry_block(Graph graph, const ValueIds& wanted, const Compute& compute,
                                const Device& device) {
  Tensors values(graph.main().values.size());
  graph.main().outputs = wanted;
  prune(graph);
  const Tensors outputs = outputs_of(graph, compute, {device});
  for (size_t i = 0; i < outputs.size(); ++i) values[wanted[i]] = outputs[i];
  return values;
}

Tensors evaluate_in_subgraph(const Graph& graph, const Block& block, const ValueIds& wanted,
                             const Compute& compute, const Device& device) {
  Tensors values(block.values.size());
  std::set<ValueId> missing(wanted.begin(), wanted.end());
  const auto keep = [&](const ValueIds& ids, std::span<const Tensor> tensors) {
    for (size_t i = 0; i < ids.size(); ++i) {
      if (missing.erase(ids[i]) > 0) values[ids[i]] = tensors[i];
    }
  };
  RunOptions options{device};
  options.observe_refusal = [&](const OpView& view, const OpCall& /*call*/) {
    if (view.block.name == block.name) keep(view.node.inputs, view.running);
  };
  options.observe = [&](const OpView& view, const OpCall& call) {
    if (view.block.name != block.name) return;
    keep(view.node.inputs, view.running);
    keep(view.node.outputs, call.out);
  };
  outputs_of(graph, compute, options);
  return values;
}

}  // namespace

Tensors evaluate_some(const Graph& graph, size_t block, const ValueIds& wanted,
                      const Compute& compute, const Device& device) {
  if (wanted.empty()) return Tensors(graph.blocks[block].values.size());
  return block == 0 ? evaluate_in_entry_block(graph, wanted, compute, device)
                    : evaluate_in_subgraph(graph, graph.blocks[block], wanted, compute, device);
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

}  // namespace tosavec
