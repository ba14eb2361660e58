#pragma once

#include "support.h"
#include "tosavec/core/graphs/graph_edits.h"

namespace tosavec::testing {

/// Appends an operator to the entry block. Its result has the shape that its operands imply.
inline ValueId append(Graph& graph, Op op, const ValueIds& operands, DType type,
                      const Attributes& attrs = {}) {
  Block& block = graph.main();
  const ValueId result = block.add_value(
      {"t" + std::to_string(block.values.size()), type, block.values[operands[0]].shape});
  block.operators.push_back({op, attrs, operands, {result}});
  reinfer_outputs(graph, block.operators.back(), {kLevelNone});
  block.outputs = {result};
  return result;
}

inline ValueId append_constant(Graph& graph, const Tensor& data) {
  return graph.main().add_constant("c" + std::to_string(graph.main().values.size()), data);
}

}  // namespace tosavec::testing
