#pragma once

#include <vector>

#include "tosavec/core/op_call.h"
#include "tosavec/oracles/accuracy/accuracy.h"
#include "tosavec/oracles/accuracy/ranges.h"

// A bound that is as large as the result proves nothing: zeros lie within that of a long FP16 sum.
// There an element must also be near its reference. The specification itself frees some elements,
// such as the sine of a huge angle, so a test of one operator that is no sum may have up to half of
// its elements free. `is_alone` says that the call's operands are exactly known.

namespace tosavec {

/// For outputs that are within their bound, and no further than `largest_error` from the reference.
bool is_bound_evidence(const OpCall& call, const oracle::StatedBounds& stated, double largest_error,
                       bool is_alone);

/// For each output of a call on exact operands, the values for which its bound is evidence.
std::vector<oracle::Ranges> ranges_with_evidence(const OpCall& call);

}  // namespace tosavec
