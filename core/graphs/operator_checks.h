#pragma once

#include "tosavec/core/error.h"
#include "tosavec/core/operators/op_view.h"
#include "tosavec/core/verdict.h"

// What any walk over a graph checks on its way.
namespace tosavec {

/// That each tensor of the block has one source, and that its operators form no cycle.
Verdict validate_wiring(const Block& block, Release release);

/// With the DYNAMIC extension, the rules on a zero point or a shift wait for its value.
bool has_late_parameter(const OpView& view);

/// Counts one more iteration of a WHILE_LOOP. Throws LimitPassed, Stopped or TimedOut.
void count_iteration(int64_t& iterations);

Unsupported no_handler(const Attributes& custom);

}  // namespace tosavec
