#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tosavec/core/attributes.h"
#include "tosavec/core/op.h"

// What MLIR calls things, for the reader and the writer alike.

namespace tosavec::mlir {

/// What an operation does for the reader.
enum class Role : uint8_t {
  Module,
  Function,
  Call,
  Return,
  Constant,
  /// Changes only how much of a tensor's shape its type states.
  ShapeCast,
  Tosa,
  Foreign,
};

Role role_of(std::string_view operation);

/// As "tosa.add".
std::string operation_name(Op op);
/// By today's name or an older one.
std::optional<Op> find_operation(std::string_view name);

/// What an attribute or an operand was called before 1.0, when it was an attribute.
std::string_view older_name(std::string_view name);

/// Empty for a type that MLIR lacks.
std::string_view type_name(DType type);

/// The word for a value of an enumeration, from ours.
std::string_view enum_word(std::string_view ours);
/// The "resize_mode" of "#tosa.resize_mode<BILINEAR>", from the attribute's name.
std::string_view enum_kind(std::string_view attribute);

/// The attribute by which Arm's tools name a function's arguments and results.
inline constexpr std::string_view kTensorName = "tosa.tensor_name";
/// Keeps a variable's symbol apart from the function's.
inline constexpr std::string_view kVariablePrefix = "variable_";

}  // namespace tosavec::mlir
