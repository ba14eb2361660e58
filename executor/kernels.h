#pragma once

#include "tosavec/core/op_call.h"
#include "tosavec/core/per_op.h"

namespace tosavec {

/// One target's kernel for each operator that computes.
class Kernels : public PerOp<void (*)(const OpCall&)> {
 public:
  using Kernel = void (*)(const OpCall&);
};

/// Data movement is block copies, the same for every target.
void add_layout_kernels(Kernels& kernels);

}  // namespace tosavec
