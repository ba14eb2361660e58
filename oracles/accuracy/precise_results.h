#pragma once

#include <vector>

#include "tosavec/core/op_call.h"

namespace tosavec::oracle {

/// What upstream's verifier takes to judge one output.
struct PreciseResult {
  /// Unrounded, in FP64; for an inexact RESCALE, the least result allowed.
  Tensor reference;
  /// The part of the bound that varies with the element. It has no data where none does.
  Tensor bounds;
  /// Those of a block-scaled result, whose `reference` holds its values before scaling.
  Tensor scales{};
};

/// For a result that no operator computed.
PreciseResult precise_copy(const Tensor& tensor);

/// One for each output of the call.
std::vector<PreciseResult> precise_results(const OpCall& call);

}  // namespace tosavec::oracle
