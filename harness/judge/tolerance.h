#pragma once

#include "tosavec/harness/judge/verify.h"

namespace tosavec {

/// Judges the outputs among `results` by a user's own tolerance. Each element must be within it of
/// the oracle's, either with FP64 throughout or with each result rounded to its type.
Assessment judge_by_tolerance(const TestCase& test, const Results& results, const Device& device,
                              const Tolerance& tolerance);

}  // namespace tosavec
