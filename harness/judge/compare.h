#pragma once

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/judge_options.h"
#include "tosavec/harness/judge/verdicts.h"

namespace tosavec {

/// Runs a test. A built-in implementation that passes the options' time limit has failed; the
/// others keep their own time.
Outcome run_in_time(const Implementation& implementation, const TestCase& test,
                    const RunOptions& run, const JudgeOptions& options);

/// Judges an implementation's outcome against what the test expects. Its results go to the oracle
/// and the specification's bounds, unless they are stored ones that are known to be the test's own.
Assessment assess(const TestCase& test, const Implementation& implementation,
                  const Outcome& outcome, const Device& device, const JudgeOptions& options = {});

/// Runs both, and judges each by the specification, even where they agree. Results inside its
/// bounds, or of an unpredictable test, are no difference.
Assessment diff(const TestCase& test, const Implementation& a, const Implementation& b,
                const Device& device, const JudgeOptions& options = {});

/// The same type, shape and values, any NaN being like any other.
bool same_values(const Tensor& a, const Tensor& b);

}  // namespace tosavec
