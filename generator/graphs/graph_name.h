#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tosavec/core/dtype.h"
#include "tosavec/core/op.h"

namespace tosavec::graphs {

/// How a test's operators stand to each other. Each always reads the result of the one before it.
enum class Pattern : uint8_t {
  Chain,
  Back,      ///< the last result has the type and shape of the first input
  Constant,  ///< one operand is a constant with one value throughout
  Folded,    ///< there are no inputs, only constants
  Limit,     ///< the last operator is at one of the level's limits
  Shared,    ///< the first result is an output too
  Twice,     ///< the last result is two of the outputs
  Twin,      ///< the last operator stands twice, on the same input
  Dead,      ///< nothing reads the last result
  Diamond,   ///< the last operator reads the first result too
  Alike,     ///< an operator that keeps the type keeps the shape too, and so could be left out
  Computed,  ///< shape operators compute the last operator's shapes from the sizes of its input
  Neutral,   ///< every zero point is 0, and every scale 1
  Matching,  ///< the second operator's zero points and scale undo those of the first
  // These hold a graph of the pattern Back.
  Loop,    ///< as the body of a loop, which carries its result twice
  Branch,  ///< as a branch
  Nested,  ///< in a branch in a loop, in two loops, or in a loop in a branch
  State,   ///< between a variable's read and its write, over several steps
};

constexpr bool wraps(Pattern pattern) { return pattern >= Pattern::Loop; }

std::string_view to_string(Pattern pattern);

/// The values that rewrites look for.
enum class Landmark : uint8_t {
  Zero,
  One,
  MinusOne,
  Least,
  Most,
  MinusZero,
  Infinity,
  MinusInfinity,
  NaN,
};

/// Nothing if the type has no such value.
std::optional<double> value_of(Landmark landmark, DType type);

struct ConstantOperand {
  size_t position;
  Landmark value;
};

/// PATTERN_OPERATOR-OPERATOR_TYPE-TYPE-TYPE[_WORD...], as in chain_exp-log_f32-f32-f32_fs.
struct GraphName {
  Pattern pattern = Pattern::Chain;
  std::vector<Op> ops;
  /// Of the first operator's input, and of each operator's result.
  std::vector<DType> types;
  /// Extreme integers, or special floats.
  bool special_data = false;
  /// Only for Pattern::Constant.
  std::optional<ConstantOperand> constant{};
  /// Only for Pattern::Limit.
  std::string rule{};
  /// Tells tests apart that are otherwise alike.
  int variant = 0;

  /// graphs/PATTERN/FIRST_OPERATOR
  [[nodiscard]] std::string folder() const;
};

std::string to_string(const GraphName& name);

/// Nothing unless to_string() gives this very text.
std::optional<GraphName> parse_graph_name(const std::string& text);

}  // namespace tosavec::graphs
