#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/graph.h"

// MLIR's TOSA dialect, as text.

namespace tosavec {

/// True for a name that ends in .mlir.
bool is_mlir(const Path& path);

/// A file of MLIR text, in any syntax that the TOSA dialect has had. Each function is a graph.
/// Copies share the text.
class MlirFile {
 public:
  /// `name` is for messages. A fault in the text is thrown only when its function is read.
  MlirFile(std::string name, std::string text);
  explicit MlirFile(const Path& path);

  /// At least one. A name that comes again in a later module has "-2" after it, and so on.
  [[nodiscard]] std::vector<std::string> functions() const;
  [[nodiscard]] bool is_private(const std::string& function) const;

  /// Without a name: the only function, or else `main`. The graph may have unknown sizes. Throws
  /// Error, or Unsupported, with the file, line and column.
  ///
  /// The graph is of a version after 1.0 if its module or `assumed` says so, or if it names
  /// anything that came with that version.
  [[nodiscard]] Graph read(const std::string& function = "",
                           const std::optional<Version>& assumed = {}) const;

 private:
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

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

/// A module whose function `main` is the entry block. It has no syntax error, even for an illegal
/// graph. A graph of an older version is raised to 1.0 first. Throws Unsupported for what MLIR has
/// no text for.
std::string serialize_mlir(const Graph& graph, const MlirOptions& options = {});

/// As "i8" or "bf16".
std::string mlir_type(DType type);
/// As "tensor<2x3xi8>".
std::string mlir_type(DType type, const Shape& shape);

/// As "dense<[1, 2]> : tensor<2xi8>".
std::string mlir_elements(const Tensor& tensor);

/// In quotation marks, with all that could end or bend it escaped.
std::string mlir_string(std::string_view text);

}  // namespace tosavec
