#pragma once

#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/verify.h"

// An implementation that cannot be observed is run again, with intermediates among its outputs. No
// run exposes more of them than fit in a fixed amount of memory.

namespace tosavec {

/// Given what `outputs` alone showed, which was no pass: names the first operator that goes wrong,
/// by bisecting, or decides what was undecided.
Judging<Assessment> look_inside(const Trial& trial, const Tensors& outputs,
                                const Assessment& from_outputs);

Judging<std::vector<Layer>> measure_layers(const Trial& trial);

/// Why an implementation would not show these tensors.
using Refusals = std::map<ValueId, std::string>;
using VisitTensor = std::function<void(ValueId, const Tensor&)>;

/// Has the implementation show `wanted`, which are first results of the entry block's operators.
Judging<Refusals> visit_tensors(const Trial& trial, const ValueIds& wanted,
                                const VisitTensor& visit);

/// The same as a RunOptions::observe.
std::function<void(const OpView&, const OpCall&)> observer_of(const Graph& graph,
                                                              const ValueIds& wanted,
                                                              const VisitTensor& visit);

}  // namespace tosavec
