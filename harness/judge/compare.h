#pragma once

#include <array>

#include "tosavec/harness/judge/judge_options.h"
#include "tosavec/harness/judge/judging.h"
#include "tosavec/harness/judge/verdicts.h"

namespace tosavec {

/// One implementation on one test.
struct Trial {
  const TestCase& test;
  /// Its place among the job's implementations, for a NeedRun.
  size_t index;
  const Side& side;
  const Device& device;
  const JudgeOptions& options;
};

/// Judges an outcome against what the test expects. Its results go to the oracle and the
/// specification's bounds, unless they are stored ones that the oracle has confirmed.
Judging<Assessment> judge_outcome(const Trial& trial, const Outcome& outcome);

/// Judges what was made elsewhere: the verdict, and then the results that `read_results` gives.
Assessment judge_reported(const TestCase& test, const Outcome& outcome,
                          const std::function<Results()>& read_results, const Device& device,
                          const JudgeOptions& options);

/// Asks for a run of both, and judges each by the specification, even where they agree. Results
/// inside its bounds, or of an unpredictable test, are no difference.
Judging<Assessment> judge_both(const TestCase& test, std::span<const Side> sides,
                               const Device& device, const JudgeOptions& options);

}  // namespace tosavec
