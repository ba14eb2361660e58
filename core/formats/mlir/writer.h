#pragma once

#include <array>
#include <string>
#include <string_view>

#include "tosavec/core/graph.h"

namespace tosavec {

enum class MlirSyntax : uint8_t {
  /// "tosa.transpose"(%0) {perms = array<i32: 1, 0>}, which LLVM 22 and 24 both read.
  Generic,
  /// tosa.transpose %0 {perms = array<i32: 1, 0>}
  Llvm22,
  /// tosa.transpose %0 perms([1, 0])
  Llvm24,
};
/// In the order of MlirSyntax.
inline constexpr std::array<std::string_view, 3> kMlirSyntaxNames{"generic", "llvm22", "llvm24"};

struct MlirOptions {
  MlirSyntax syntax = MlirSyntax::Generic;
  /// Tensor names, as locations. Without them a compiler's messages give lines of the file.
  bool names = true;
};

/// As serialize_mlir(). What it returns has no syntax error, even for an illegal graph.
std::string write_mlir(const Graph& graph, const MlirOptions& options = {});

}  // namespace tosavec
