#pragma once

#include "tosavec/harness/judge/verify.h"

namespace tosavec {

/// As verify_results(), by the specification's rules alone, for a graph that can be run.
Assessment judge_by_tiers(const TestCase& test, const Results& results, const Device& device,
                          const JudgeOptions& options, const ValueIds& trusted);

}  // namespace tosavec
