#pragma once

#include "tosavec/core/op_call.h"

namespace tosavec::testing {

/// True for a floating-point CONV2D of 3x3 with neither stride nor dilation nor a local bound.
bool suits_winograd(const OpCall& call);

/// By F(4x4, 3x3), or F(2x2, 3x3) in BF16. Transformed operands are rounded to their own type.
Tensor winograd_convolution(const OpCall& call);

}  // namespace tosavec::testing
