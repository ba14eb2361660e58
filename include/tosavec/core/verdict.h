#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tosavec/core/op.h"

namespace tosavec {

/// The specification's judgement of a graph and its inputs.
struct Verdict {
  enum class Kind : uint8_t {
    Valid,
    Error,          ///< an ERROR_IF holds
    Unpredictable,  ///< a REQUIRE or a LEVEL_CHECK fails
  };

  Kind kind = Kind::Valid;
  std::string rule;
  /// The operator, with the values that broke the rule.
  std::string detail;
  /// Nothing for a rule on the graph as a whole.
  std::optional<Op> op{};

  [[nodiscard]] bool valid() const { return kind == Kind::Valid; }
};

constexpr std::string_view to_string(Verdict::Kind kind) {
  if (kind == Verdict::Kind::Valid) return "valid";
  return kind == Verdict::Kind::Error ? "error" : "unpredictable";
}

/// As "error (Rule: detail)".
inline std::string to_string(const Verdict& verdict) {
  std::string text(to_string(verdict.kind));
  if (verdict.rule.empty()) return text;
  return text + " (" + verdict.rule + (verdict.detail.empty() ? "" : ": " + verdict.detail) + ")";
}

/// Thrown by an operator's implementation when its data fails a REQUIRE. what() is the rule's name.
class RequireFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void require(bool condition, const char* rule) {
  if (!condition) throw RequireFailure(rule);
}

/// The names of the REQUIREs that depend on data.
namespace rule {
inline constexpr const char* kOverflow = "IntegerOverflow";
inline constexpr const char* kShiftRange = "ShiftOutOfRange";
inline constexpr const char* kDivisionByZero = "DivisionByZero";
inline constexpr const char* kPowDomain = "PowOutsideDomain";
inline constexpr const char* kTableSlope = "TableSlopeOutOfRange";
inline constexpr const char* kIndexRange = "IndexOutOfRange";
inline constexpr const char* kIndexRepeated = "IndexRepeated";
inline constexpr const char* kNanToInteger = "NanCastToInteger";
inline constexpr const char* kNegativeMultiplier = "MultiplierSmallerZero";
inline constexpr const char* kScaleInputRange = "ScaleInputOutOfRange";
inline constexpr const char* kVariableNotWritten = "VariableNotWritten";

// Rules that need no data, and that code outside the table asks about.
inline constexpr const char* kUnsupportedFeature = "UnsupportedFeature";
inline constexpr const char* kMaxNesting = "MaxNesting";
inline constexpr const char* kMaxPad = "MaxPad";
inline constexpr const char* kMaxRank = "MaxRank";
inline constexpr const char* kMaxShapeLen = "MaxShapeLen";
inline constexpr const char* kDimensionSmallerOne = "DimensionSmallerOne";
inline constexpr const char* kWrongInputType = "WrongInputType";
inline constexpr const char* kWrongOutputType = "WrongOutputType";
inline constexpr const char* kWrongAccumulatorType = "WrongAccumulatorType";
inline constexpr const char* kWrongRank = "WrongRank";
inline constexpr const char* kConstWithoutData = "ConstWithoutData";
inline constexpr const char* kResizeOutputShapeNonInteger = "ResizeOutputShapeNonInteger";
}  // namespace rule

}  // namespace tosavec
