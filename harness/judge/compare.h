#pragma once

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/assessment.h"

namespace tosavec {

/// Judges an implementation's outcome against what the test expects. Results that are not the
/// stored ones, or have none to compare with, go to the oracle and the specification's bounds.
Assessment assess(const TestCase& test, const Implementation& implementation,
                  const Outcome& outcome, const Device& device);

/// Judges the verdict alone.
Assessment assess_verdict(const Verdict& expected, const Implementation& implementation,
                          const Outcome& outcome);

/// Runs both. If they differ, the specification says which is wrong; results inside its bounds, or
/// of an unpredictable test, are no difference.
Assessment diff(const TestCase& test, const Implementation& a, const Implementation& b,
                const Device& device);

/// The same type, shape and values, any NaN being like any other.
bool same_values(const Tensor& a, const Tensor& b);

}  // namespace tosavec
