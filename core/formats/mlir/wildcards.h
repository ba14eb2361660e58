#pragma once

#include "tosavec/core/formats/mlir/literals.h"

namespace tosavec::mlir {

/// In MLIR, -1 in the last operand of RESHAPE, SLICE or TILE asks for the size that fits. This puts
/// that size there if the types say it, and otherwise leaves it to resolve_sizes().
void replace_wildcards(const Source& source, Text at, Op op, std::vector<Typed>& operands,
                       const Value& output);

}  // namespace tosavec::mlir
