#pragma once

#include <vector>

#include "tosavec/generator/suite/plan.h"

namespace tosavec {

/// The `count` tests of a plan that cover most, each being the one that adds most to those before
/// it. So a smaller budget is a prefix of a larger one. The order depends only on the tests' names.
std::vector<PlannedTest> plan_budget(const SuiteOptions& options, size_t count);

}  // namespace tosavec
