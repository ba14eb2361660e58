#pragma once

#include "tosavec/harness/judge/assessment.h"
#include "tosavec/testcase/outcome.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// Holds the outcome to the verdict `expected`, and to nothing else.
Assessment assess_verdict(const Verdict& expected, const Capabilities& capabilities,
                          const Outcome& outcome);

/// The verdict to which an outcome is held. That is `expected`, unless the outcome differs in a way
/// that the specification leaves open, or the oracle shows that more can be asked.
Verdict demanded_verdict(const TestCase& test, const Verdict& expected,
                         const Capabilities& capabilities, const Outcome& outcome,
                         const Device& device);

/// All that can be judged without results: both of the above, with the test's operator named.
Assessment judge_verdict(const TestCase& test, const Verdict& expected,
                         const Capabilities& capabilities, const Outcome& outcome,
                         const Device& device);

/// Names the test's one operator in a failure that names none.
Assessment located(Assessment assessment, const TestCase& test);

}  // namespace tosavec
