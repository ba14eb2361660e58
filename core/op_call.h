#pragma once

#include <span>

#include "tosavec/core/attributes.h"
#include "tosavec/core/op.h"
#include "tosavec/core/tensor.h"

namespace tosavec {

/// One execution of an operator that has passed validation.
struct OpCall {
  Op op;
  const Attributes& attrs;
  std::span<const Tensor> in;
  /// Allocated with their types and shapes; the callee sets every element, or replaces the tensor.
  std::span<Tensor> out;
};

}  // namespace tosavec
