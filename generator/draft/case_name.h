#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tosavec/core/op.h"
#include "tosavec/core/shape.h"

namespace tosavec {

enum class CaseKind : uint8_t {
  Positive,
  ErrorIf,
  Level,          ///< valid, with one parameter at the level's limit
  Unpredictable,  ///< past a limit, or failing a REQUIRE
};

/// OPERATOR[_VARIANT][_ERRORIF_Rule]_SHAPE_TYPES[_WORD...], as conformance suites name their tests.
struct CaseName {
  Op op;
  /// A convolution's kernel, or the form of a COND_IF.
  std::string variant;
  CaseKind kind = CaseKind::Positive;
  std::string rule;
  Shape shape;
  std::string types;
  std::vector<std::string> words;

  /// operators/GROUP/OPERATOR[_VARIANT]
  [[nodiscard]] std::string folder() const;
};

std::string to_string(const CaseName& name);

/// Throws Error.
CaseName parse_case_name(std::string_view text);

/// "2x3x4"; rank 0 is "0".
std::string shape_word(const Shape& shape);
std::optional<Shape> parse_shape_word(std::string_view word);

/// Numbers separated by x; or, if `count` is above 1 and there is no x, single digits side by side.
std::optional<Ints> parse_numbers(std::string_view text, size_t count);

}  // namespace tosavec
