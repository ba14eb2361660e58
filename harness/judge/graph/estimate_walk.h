#pragma once

#include <functional>

#include "tosavec/harness/judge/graph/estimate.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

struct WalkSteps {
  /// As Estimator::compute().
  std::function<Estimates(const OpView&, const Estimates&)> compute;
  /// Sees each tensor of the entry block as it is made, and may replace it.
  std::function<void(ValueId, Estimate&)> made;
  /// For each operator of the entry block, whether to run it. Empty for all.
  std::vector<bool> needed;
};

/// Ends a walk that meets an error or a failing REQUIRE.
struct NotValid {
  Verdict verdict;
};

/// Ends a walk whose control flow could go too many ways.
struct TooManyPaths {};

/// As interpret(), with estimates in place of tensors. Where a condition may go either way, both
/// ways are taken and their results are joined.
void walk_estimates(const TestCase& test, const Device& device, const WalkSteps& steps);

}  // namespace tosavec
