#pragma once

#include <chrono>
#include <functional>

#include "tosavec/harness/judge/assessment.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// Tries a test, as diff() does.
using Check = std::function<Assessment(const TestCase&)>;

struct Reduction {
  TestCase test;
  Assessment failure;
  int64_t attempts = 0;
  /// False if the time ran out before every step had been tried.
  bool finished = false;
};

/// A smaller test on which the same implementation fails in the same way as `failure`, which is
/// what `check` says of `test`. Its expectations are the oracle's. `compute` makes the data at
/// the places where the graph is cut; without one, the oracle does.
Reduction reduce(const TestCase& test, const Assessment& failure, const Check& check,
                 std::chrono::milliseconds budget, const Device& device = {},
                 const Compute& compute = {});

}  // namespace tosavec
