#pragma once

#include "tosavec/harness/judge/assessment.h"
#include "tosavec/harness/judge/graph/estimate.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// Judges the outputs in `call` by the operator's bound. They are undecided if that is too wide to
/// be evidence. `is_alone` says that the operands are exactly known. Throws RequireFailure.
Assessment check_bound(const OpView& view, const OpCall& call, const TestCase& test, bool is_alone,
                       LayerLog* log);

/// The first tier: judges `actual`, the value `id` of the entry block, by the bound of the operator
/// that made `estimate`. A failure names that operator only if its operands are known to be the
/// implementation's. Throws NotValid.
Assessment check_operator(const TestCase& test, const Device& device, ValueId id,
                          const Tensor& actual, const Estimate& estimate, LayerLog* log);

}  // namespace tosavec
