#pragma once

#include "tosavec/core/op_call.h"

namespace tosavec {

/// True for a MATMUL as 1.0 has it: two lists of as many matrices.
bool is_plain_matmul(const OpCall& call);

/// Computes any other MATMUL or MATMUL_T by `multiply`, which takes only those.
void multiply_as_plain_matmul(const OpCall& call, void (*multiply)(const OpCall&));

}  // namespace tosavec
