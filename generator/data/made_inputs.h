#pragma once

#include "tosavec/core/formats/json.h"
#include "tosavec/core/graph.h"
#include "tosavec/testcase/test_reader.h"

// Data for values of the entry block that a test does not store.

namespace tosavec {

/// Random, and within what the value's first reader requires where that is plain to see.
Tensor plausible_data(const Graph& graph, ValueId id, uint64_t seed);

/// From the value's entry in a desc.json's meta.data_gen. Throws Error.
DescribedData described_data(const Graph& graph, ValueId id, const Json& description);

/// For ReadOptions::make_data: described_data() where there is a description, or else
/// plausible_data().
DescribedData make_missing_data(const Graph& graph, ValueId id, const Json* description,
                                uint64_t seed);

}  // namespace tosavec
