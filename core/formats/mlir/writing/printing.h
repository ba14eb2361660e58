#pragma once

#include "tosavec/core/formats/mlir.h"

// The pieces of an operation as text. All throw Unsupported for what would not parse.

namespace tosavec::mlir {

std::string type_of(const Value& value);

/// With a space in front, unless there are none.
std::string attributes_of(const Block& block, const Operator& node, MlirSyntax syntax);

}  // namespace tosavec::mlir
