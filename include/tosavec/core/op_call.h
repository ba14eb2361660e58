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
  /// The graph's. It selects the accuracy bounds, and changes no result.
  Release release = kRelease1;

  /// The same operator on other tensors.
  [[nodiscard]] OpCall on(std::span<const Tensor> inputs, std::span<Tensor> outputs) const {
    return {op, attrs, inputs, outputs, release};
  }
};

}  // namespace tosavec
