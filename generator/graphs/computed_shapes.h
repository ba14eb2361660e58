#pragma once

#include "tosavec/core/graph.h"
#include "tosavec/generator/data/random.h"

namespace tosavec::graphs {

/// True if it has an operand that is a shape.
bool takes_shapes(Op op);

/// Lets shape operators compute the last operator's shape operands from the sizes of its first
/// operand. They keep their values, and so the graph its results.
void compute_shapes(Graph& graph, Random& random);

}  // namespace tosavec::graphs
