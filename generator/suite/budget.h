#pragma once

#include <vector>

#include "tosavec/generator/suite/plan.h"

namespace tosavec {

struct Budget {
  size_t tests = SIZE_MAX;
  /// Of all tests together. Each counts for at least 1,000.
  int64_t multiply_adds = INT64_MAX;
};

/// The tests of a plan that cover most, each being the one that adds most to those before it: for
/// its cost, if multiply-adds are limited. Otherwise a smaller budget is a prefix of a larger one.
std::vector<PlannedTest> plan_budget(const SuiteOptions& options, const Budget& budget);

}  // namespace tosavec
