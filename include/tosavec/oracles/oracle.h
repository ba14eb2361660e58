#pragma once

#include "tosavec/core/interpreter.h"

// The specification, one element at a time: integers in 64 bits, floating point in FP64 with one
// rounding at the end.

namespace tosavec::oracle {

/// Floating-point inputs and outputs may also be of type Fp64, which gives the unrounded reference.
/// Throws RequireFailure.
void compute(const OpCall& call);

RunResult run(const Graph& graph, const Tensors& inputs, const RunOptions& options = {});

}  // namespace tosavec::oracle
