#pragma once

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/assessment.h"

namespace tosavec {

/// Judges the verdict alone.
Assessment assess_verdict(const Verdict& expected, const Implementation& implementation,
                          const Outcome& outcome);

/// The verdict to which an outcome is held. That is `expected`, unless the outcome differs in a way
/// that the specification leaves open.
Verdict demanded_verdict(const TestCase& test, const Verdict& expected,
                         const Implementation& implementation, const Outcome& outcome,
                         const Device& device);

}  // namespace tosavec
