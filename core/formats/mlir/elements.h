#pragma once

#include "tosavec/core/formats/mlir/literals.h"

namespace tosavec::mlir {

/// Reads the constants of one graph.
class ElementsReader {
 public:
  explicit ElementsReader(const Part& part) : part_(part) {}

  /// From "dense<...> : tensor<...>" or "dense_resource<...> : tensor<...>". It has no data if the
  /// file leaves the resource out. The same text is read only once.
  Typed read(Text text);

 private:
  Tensor read_dense(Cursor& in, const Typed& type);
  Tensor read_blob(Text digits, const Typed& type);
  Tensor read_scales(Text at, const Typed& type);
  Tensor allocate(Text at, const Typed& type);
  Tensor repeated(Text at, const Tensor& element, const Typed& type);

  const Part& part_;
  std::map<const char*, Typed> known_;
  int64_t bytes_ = 0;
};

}  // namespace tosavec::mlir
