// Rewrites that an optimiser might make, most of which are wrong.

#pragma once

#include "tosavec/generator/graphs/graph_name.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec::testing {

struct Rewrite {
  enum class Kind : uint8_t {
    DropFirst,     ///< second(first(x)) to second(x)
    DropSecond,    ///< to first(x)
    DropBoth,      ///< to x
    Swap,          ///< to first(second(x))
    KeepOther,     ///< first(x, constant) to x
    KeepConstant,  ///< to the constant
  };

  Kind kind;
  /// It applies only where the first operator's result is of floating point, or only where it is
  /// not.
  bool real;
  Op first;
  Op second = first;
  graphs::ConstantOperand constant{};

  [[nodiscard]] bool is_on_constant() const { return kind >= Kind::KeepOther; }
};

std::string to_string(const Rewrite& rewrite);

/// True if the rewrite applies somewhere, and the judge fails the outputs of the rewritten graph.
bool catches(const TestCase& test, const Rewrite& rewrite);

}  // namespace tosavec::testing
