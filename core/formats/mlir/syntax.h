#pragma once

#include <vector>

#include "tosavec/core/formats/mlir/dictionary.h"

// Operations as a tree that is the same for every syntax. Types and attribute values stay text,
// which is read when its use is known, so what other dialects attach need not be understood.

namespace tosavec::mlir {

/// As "%x#1" where it is used, and "%x:2" where it is defined.
struct Name {
  Text text;
  size_t number = 0;
};

/// An argument of a block, or an argument or result of a function.
struct Parameter {
  Text name;
  Text type;
  Dictionary attributes;
  Text location;
};

struct Operation;

struct Region {
  std::vector<Parameter> arguments;
  std::vector<Operation> operations;
};

struct Operation {
  Text name;
  std::vector<Name> results;
  std::vector<Name> operands;
  Dictionary attributes;
  /// Empty where the syntax does not state them.
  std::vector<Parameter> operand_types;
  std::vector<Parameter> result_types;
  std::vector<Region> regions;
  /// What it defines, calls, reads or writes, without the '@'.
  Text symbol;
  /// What stands within "loc(...)".
  Text location;
};

enum class Bodies : uint8_t { Parsed, Skipped };

/// Throws Error, or Unsupported at an operation of another dialect, whose syntax is its own.
Operation parse_operation(Cursor& cursor, Bodies bodies);

}  // namespace tosavec::mlir
