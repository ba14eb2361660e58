#pragma once

#include "tosavec/core/operators/op_view.h"

// The meaning of the draft's shape operators. Their operands are known before anything runs.

namespace tosavec {

/// The result of a shape operator or DIM that breaks no ERROR_IF. Throws RequireFailure.
Ints shape_result(const OpView& view);

namespace rule {
inline constexpr const char* kShapeDomain = "ShapeOutsideDomain";
}

}  // namespace tosavec
