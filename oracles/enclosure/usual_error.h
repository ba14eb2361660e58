#pragma once

#include "tosavec/core/interpreter.h"

namespace tosavec::oracle {

/// For each element of each floating-point output, in FP64: about the most by which real conforming
/// implementations miss the reference. That is the specification's bound, but for dot products,
/// whose bound takes every rounding to err the same way.
Tensors usual_error(const OpCall& call);

}  // namespace tosavec::oracle
