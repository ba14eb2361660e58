#pragma once

#include "tosavec/core/formats/mlir/literals.h"

namespace tosavec::mlir {

/// An operator as TOSA 1.0 has it. An operand that was an attribute has data and no name.
struct ReadOperator {
  Attributes attributes;
  std::vector<Typed> operands;
  /// Whether it is written as it was before 1.0.
  bool is_older = false;
};

/// Throws Error, or Unsupported.
ReadOperator read_operator(const Part& part, const Operation& operation, Op op,
                           std::vector<Typed> operands, const std::vector<Typed>& results);

}  // namespace tosavec::mlir
