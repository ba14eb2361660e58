#pragma once

#include "tosavec/core/graph.h"

namespace tosavec {

/// Adds an operator to the entry block, with a result of the shape that follows, and of its first
/// input's type unless one is given. Throws Error if no shape follows.
ValueId append_operator(Graph& graph, Op op, const ValueIds& inputs, const Attributes& attrs = {},
                        DType output_type = DType::Unknown);

}  // namespace tosavec
