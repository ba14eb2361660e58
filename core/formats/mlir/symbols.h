#pragma once

#include "tosavec/core/formats/mlir/elements.h"

namespace tosavec::mlir {

/// With one region. Its arguments and results have their attributes, whatever the syntax.
Operation parse_function(const Part& part, Text text);

/// What the names after '@' stand for while one graph is read.
class Symbols {
 public:
  Symbols(const Module& module, ElementsReader& elements) : module_(module), elements_(elements) {}

  /// Each call copies its function, so all of them together are limited.
  const Operation& callee(const Operation& call);

  void declare_variable(const Operation& declaration);
  /// Its `name` is left to the caller.
  Typed& variable(const Operation& use);

 private:
  const Module& module_;
  ElementsReader& elements_;
  std::map<Text, Operation> functions_;
  std::map<Text, Typed> variables_;
  size_t repeated_bytes_ = 0;
};

}  // namespace tosavec::mlir
