#pragma once

#include "tosavec/core/graph.h"

namespace tosavec::mlir {

/// For a graph in the syntax from before 1.0. Gives it the version whose rules it was written for,
/// and spells out the RESHAPEs by which MLIR let operands of different ranks broadcast.
void settle_older_graph(Graph& graph);

}  // namespace tosavec::mlir
