#pragma once

#include <string>

#include "tosavec/core/graph.h"

// MLIR's TOSA dialect, as of LLVM 22, in the generic syntax, which can also say what is not legal.

namespace tosavec {

/// A module whose function `main` is the entry block. A graph of an older version is raised to 1.0
/// first. Throws Unsupported for what MLIR has no text for.
std::string serialize_mlir(const Graph& graph);

/// As "i8" or "bf16".
std::string mlir_type(DType type);
/// As "tensor<2x3xi8>".
std::string mlir_type(DType type, const Shape& shape);

/// As "dense<[1, 2]> : tensor<2xi8>".
std::string mlir_elements(const Tensor& tensor);

/// In quotation marks, with all that could end or bend it escaped.
std::string mlir_string(std::string_view text);

}  // namespace tosavec
