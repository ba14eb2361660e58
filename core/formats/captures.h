#pragma once

#include "tosavec/core/graph.h"

namespace tosavec::wire {

/// Graphs translated from MLIR may read a tensor of an enclosing block by name. This gives the
/// subgraph its own copy of such a constant, and passes any other such tensor in as an operand.
void resolve_captures(Graph& graph);

}  // namespace tosavec::wire
