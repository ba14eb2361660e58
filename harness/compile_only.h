#pragma once

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/assessment.h"

// Judging tools that see a graph but never its inputs: only verdicts and crashes count.

namespace tosavec {

/// Skips a test whose expected verdict only its inputs can show.
Assessment assess_compiled(const TestCase& test, const Implementation& implementation,
                           const Outcome& outcome, const Device& device);

/// As diff(), where either gives no outputs.
Assessment diff_compiled(const TestCase& test, const Implementation& a, const Implementation& b,
                         const Device& device);

}  // namespace tosavec
