// Rewrites that an optimiser might make, most of which are wrong.

#pragma once

#include "tosavec/generator/graphs/graph_name.h"
#include "tosavec/generator/models/models.h"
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

/// For a test of a near miss whose constants are of `seed`: true if the judge fails what a matcher
/// gives that takes it for the pattern itself. Such a matcher leaves an inner result unset.
bool catches_eager_match(const TestCase& test, models::ModelName name, uint64_t seed);

}  // namespace tosavec::testing
