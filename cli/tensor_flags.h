#pragma once

#include "tosavec/cli/command.h"
#include "tosavec/core/formats/files.h"

namespace tosavec::cli {

/// True for a name that ends in .npy, .bin or .hex. A .json may be a graph.
bool is_tensor_file(const Path& path);

/// The flags that give what a .bin or .hex file does not hold.
class TensorFlags {
 public:
  void define(Command& command);

  /// The bytes of `output`. Throws Error.
  [[nodiscard]] std::string convert(const Path& input, const Path& output) const;

 private:
  std::string dtype_;
  std::string shape_;
};

}  // namespace tosavec::cli
