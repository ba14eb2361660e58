#pragma once

#include <map>

#include "tosavec/harness/judge/assessment.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// Tensors of the entry block that someone has computed, outputs and intermediates alike.
using Results = std::map<ValueId, Tensor>;

/// The symptom of a wrong output that no operator computes, such as a copy.
inline constexpr const char* kWrongOutput = "wrong output";

Results results_of(const Graph& graph, const Tensors& outputs);

/// Judges each operator that has a result among `results`, on the inputs that it had there.
///
/// Missing intermediates are the oracle's. If one of those could rightly have been different, a
/// mismatch after it proves nothing, and the test is skipped with a request for it.
Assessment verify_results(const TestCase& test, const Results& results, const Device& device);

/// Judges the outputs in `call`. Throws RequireFailure.
Assessment judge_operator(const OpView& view, const OpCall& call,
                          const oracle::StatedBounds& bounds);

}  // namespace tosavec
