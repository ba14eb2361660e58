#pragma once

#include "tosavec/harness/judge/assessment.h"
#include "tosavec/harness/judge/judging.h"

// Each step of a test is a test of its own: the graph starts from the state that the implementation
// had, and gives its variables as further outputs. So no error counts twice, a write that is lost
// fails its own step, and that step replays and reduces alone.

namespace tosavec {

struct Step {
  /// From 0.
  size_t number;
  const TestCase& test;
  /// For the judge to set: what the implementation gave, and the next step goes on from.
  Tensors outputs{};
};

using JudgeStep = std::function<Judging<Assessment>(Step&)>;

/// Ends at the first step that fails, or that leaves nothing to go on from, and names it. `failed`
/// gets that step. A test of one step is judged as it is.
Judging<Assessment> judge_steps(const TestCase& test, const JudgeStep& judge,
                                TestCase* failed = nullptr);

}  // namespace tosavec
