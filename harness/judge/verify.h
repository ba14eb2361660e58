#pragma once

#include <map>

#include "tosavec/harness/judge/assessment.h"
#include "tosavec/harness/judge/judge_options.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// Tensors of the entry block that someone has computed, outputs and intermediates alike.
using Results = std::map<ValueId, Tensor>;

/// The symptom of a wrong result that cannot be laid to one operator.
inline constexpr const char* kWrongOutput = "wrong output";

Results results_of(const Graph& graph, const Tensors& outputs);

/// Judges `results`, which need hold no more than the outputs, by the tiers of docs/accuracy.md.
/// If the test is not valid, it passes with the test's verdict. Those of the results that are in
/// `trusted` are taken to be right, and nothing before them is computed.
Assessment verify_results(const TestCase& test, const Results& results, const Device& device,
                          const JudgeOptions& options = {}, const ValueIds& trusted = {});

/// Judges the outputs in `call` on the operands that the implementation had, and records them in
/// `log` if there is one. Only an output's error is a largest error. Throws RequireFailure.
Assessment judge_operator(const OpView& view, const OpCall& call, const TestCase& test,
                          LayerLog* log = nullptr);

/// For a judgement that ran out of time.
Assessment out_of_time(const JudgeOptions& options);

}  // namespace tosavec
