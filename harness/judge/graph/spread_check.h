#pragma once

#include "tosavec/harness/judge/assessment.h"
#include "tosavec/harness/judge/graph/spread.h"
#include "tosavec/oracles/accuracy/ranges.h"

// The third tier. Each of these needs a Spread that has a reference, and asks it for as many runs
// as the answer takes.

namespace tosavec {

/// Passes a result whose errors are like those of the runs, in each element and as a whole. One
/// that lies far beyond them fails, if `may_fail`. All others are undecided.
Assessment check_spread(Spread& spread, ValueId id, const Tensor& result, bool may_fail);

/// For each element, the values that the usual runs vouch for. It is Range::anything() where those
/// values make no interval, or a useless one.
oracle::Ranges vouched_ranges(Spread& spread, ValueId id);

/// True if a REQUIRE fails in a run with large errors.
bool has_unpredictable_run(Spread& spread);

}  // namespace tosavec
