#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/graph.h"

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

  /// Without a name: the only function, or else `main`. The graph may have unknown sizes. Throws
  /// Error, or Unsupported, with the file, line and column.
  ///
  /// The graph is of the 1.1 draft if its module or `assumed` says so, or if it names anything that
  /// only the draft has.
  [[nodiscard]] Graph read(const std::string& function = "",
                           const std::optional<Version>& assumed = {}) const;

 private:
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

}  // namespace tosavec
