#pragma once

#include "tosavec/core/graph.h"
#include "tosavec/testcase/test_reader.h"

// Data for values of the entry block that a test does not store.

namespace tosavec {

/// Random, and within what the value's first reader requires where that is plain to see.
Tensor plausible_data(const Graph& graph, ValueId id, uint64_t seed);

inline constexpr MakeData make_missing_data = plausible_data;

}  // namespace tosavec
