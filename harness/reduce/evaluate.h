#pragma once

#include "tosavec/core/interpreter.h"

namespace tosavec {

/// For each value of the entry block, what the oracle gives it; for all but inputs and constants,
/// nothing if the graph is not valid.
Tensors evaluate(const Graph& graph);

}  // namespace tosavec
