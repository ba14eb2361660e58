#pragma once

#include "tosavec/core/interpreter.h"

namespace tosavec {

/// For each value of the entry block, what the oracle gives it; for all but inputs and constants,
/// nothing if the graph is not valid.
Tensors evaluate(const Graph& graph);

/// By value of one block, the data of the `wanted` ones alone, so that a large graph's
/// intermediates are never held at once. In a subgraph, that of its first run. A value has none if
/// the run does not reach it.
Tensors evaluate_some(const Graph& graph, size_t block, const ValueIds& wanted,
                      const Compute& compute, const Device& device);

}  // namespace tosavec
