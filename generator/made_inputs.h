#pragma once

#include "tosavec/core/formats/json.h"
#include "tosavec/core/graph.h"

// Data for values of the entry block that a test does not store.

namespace tosavec {

/// Random, and within what the value's first reader requires where that is plain to see.
Tensor plausible_data(const Graph& graph, ValueId id, uint64_t seed);

struct DescribedData {
  Tensor data;
  /// False where upstream's generator would give other values: it has its own random numbers,
  /// rounding and treatment of subnormals.
  bool exact;
};

/// From the value's entry in a desc.json's meta.data_gen. Throws Error.
DescribedData described_data(const Graph& graph, ValueId id, const Json& description);

}  // namespace tosavec
