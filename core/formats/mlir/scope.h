#pragma once

#include <unordered_map>

#include "tosavec/core/formats/mlir/literals.h"

namespace tosavec::mlir {

using Values = std::vector<Typed>;

/// What the names after '%' stand for within one region.
class Scope {
 public:
  /// `outer` is null for a function's body, which sees nothing around it.
  Scope(const Source& source, const Scope* outer) : source_(source), outer_(outer) {}

  void define(Text name, Values values);
  /// Deals `values` out to the operation's results.
  void define_results(const Operation& operation, Values values);
  [[nodiscard]] Values operands_of(const Operation& operation) const;

 private:
  [[nodiscard]] const Typed& find(const Name& name) const;

  const Source& source_;
  const Scope* outer_;
  std::unordered_map<Text, Values> names_;
};

}  // namespace tosavec::mlir
