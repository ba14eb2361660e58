#pragma once

#include "tosavec/core/formats/mlir/outline.h"
#include "tosavec/core/graph.h"

namespace tosavec::mlir {

/// The function as a graph, with its calls replaced by what they call. Throws Error, or
/// Unsupported. If `least` is after 1.0, the graph is of that release at the least.
Graph read_function(const Function& function, Release least);

}  // namespace tosavec::mlir
