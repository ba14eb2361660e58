#pragma once

#include <vector>

#include "tosavec/core/interpreter.h"

// What the specification allows besides the oracle's own result and the bound around it.

namespace tosavec::oracle {

/// The inputs with the subnormal values of some of their types as zeros, once for each choice of
/// types that changes something. A device may flush each type or keep it.
std::vector<Tensors> flushed_inputs(const OpCall& call);

/// Whether the operator may take -0 for less than +0.
bool may_order_zeros(const OpCall& call);

/// Whether the operator only moves blocks, and may do so in a wider type and cast them back.
bool may_recast_blocks(const OpCall& call);

/// Another result that an exact operator may give in place of `reference`. Where each element may
/// go its own way, it is the one that is nearest to the call's output. Empty if there is none.
Tensor other_exact_result(const OpCall& call, const Tensor& reference);

}  // namespace tosavec::oracle
