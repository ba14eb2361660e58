#pragma once

#include "tosavec/generator/cases.h"
#include "tosavec/generator/suite/coverage.h"
#include "tosavec/generator/suite/plan.h"

namespace tosavec {

/// Tests that reach what is `missed`, which then holds only what no test was found for. They are
/// the cheapest of the full suite that do so with the data of `settings`.
std::vector<PlannedTest> plan_closing(const SuiteOptions& options, const CaseSettings& settings,
                                      std::set<Coverage::Key>& missed);

}  // namespace tosavec
