#pragma once

#include "tosavec/core/formats/mlir/outline.h"
#include "tosavec/core/graph.h"

namespace tosavec::mlir {

/// The function as a graph, with its calls replaced by what they call. Throws Error, or
/// Unsupported.
Graph read_function(const Function& function, bool as_draft);

}  // namespace tosavec::mlir
