#pragma once

#include <functional>
#include <string_view>

#include "tosavec/core/op_call.h"
#include "tosavec/core/per_op.h"
#include "tosavec/executor/product/epilogue.h"

namespace tosavec {

/// One target's kernel for each operator that computes.
class Kernels : public PerOp<void (*)(const OpCall&)> {
 public:
  using Kernel = void (*)(const OpCall&);
  /// A kernel for calls that differ only in the elements of their first operand.
  using Prepared = std::function<void(const OpCall&)>;

  /// Picks the kernel and runs it. Throws Error for an operator that computes nothing.
  void compute(const OpCall& call) const;

  /// Those that take the place of the others where an operand or the result is of INT64.
  PerOp<Kernel> on_int64;
  /// For convolutions and MATMUL. The call's output is what `epilogue` writes, if there is one.
  /// With `keeps_weights` they are packed now, and otherwise in each run, a few at a time.
  PerOp<Prepared (*)(const OpCall&, const Epilogue& epilogue, bool keeps_weights)> prepare;
  /// A RESCALE of INT32 sums with a 32-bit multiplier, to INT8 or INT16 within `bounds`. Only the
  /// call's parameters are read. Throws RequireFailure.
  Epilogue (*rescaling)(const OpCall& rescale, IntegerRange bounds) = nullptr;
  /// A CLAMP of FP32 sums.
  Epilogue (*clamping)(const Attributes& clamp) = nullptr;
};

/// Those of the best target if `target` is empty. Throws Error for one that this CPU lacks.
const Kernels& find_kernels(std::string_view target);

/// Throws Error: validation has let through a type that a kernel was not written for.
[[noreturn]] void no_kernel_for(DType type);

/// Data movement is block copies, the same for every target.
void add_layout_kernels(Kernels& kernels);

}  // namespace tosavec
