#pragma once

#include "support.h"

// One result for every operator, worked out from the specification's pseudocode and model-labelled.
// operators_test.cpp has the edges.

namespace tosavec::testing {

struct WorkedResult {
  Op op;
  /// Its outputs have the types and shapes of `expected`, and not those that the table infers.
  TestCase test;
  Tensors expected;
};
using WorkedResults = std::vector<WorkedResult>;

/// A graph of that one operator.
WorkedResult worked(Op op, const Tensors& inputs, const Tensors& expected,
                    const Attributes& attrs = {}, Version version = {});

WorkedResults worked_elementwise_results();
WorkedResults worked_graph_results();
WorkedResults worked_draft_results();

}  // namespace tosavec::testing
