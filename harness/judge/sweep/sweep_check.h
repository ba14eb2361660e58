#pragma once

#include "tosavec/core/op_call.h"
#include "tosavec/harness/judge/assessment.h"

namespace tosavec {

/// A digest of results whose inputs have the numbers from `first` on.
uint64_t digest_of_results(const Tensor& results, uint64_t first);

/// Judges one batch of a sweep. The assessment's `sweep` is `blank` with the batch's errors and
/// failures, and its reason is about the worst of those.
Assessment check_sweep(const OpCall& call, const Subject& subject, const SweepResult& blank);

/// As "0.5 (0x3f000000)", or "3 and -4" for two integers.
std::string input_text(const SweepResult& sweep, const std::array<int64_t, 2>& ranks);
/// One element of that rank.
Tensor element_at_rank(DType type, int64_t rank);

}  // namespace tosavec
