#pragma once

#include "tosavec/harness/judge/compare.h"

// A quantised or 16-bit network beside its floating-point twin, to see where accuracy is lost. This
// measures, and judges nothing: the specification says nothing of two different graphs.

namespace tosavec {

/// The mean number of fraction bits in what the graph computes. Integers count for none.
double precision_of(const Graph& graph);

/// Whether the tensors hold the same data, but for their types and an integer's scale.
bool are_twin_inputs(const Tensor& own, const Tensor& twins);

/// The error that has built up at each layer of the trial's test, against the executor's run of
/// `twin`.
Judging<std::vector<Layer>> measure_against_twin(const Trial& trial, const TestCase& twin);

}  // namespace tosavec
