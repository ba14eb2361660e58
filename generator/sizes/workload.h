#pragma once

#include "tosavec/core/graph.h"

namespace tosavec {

/// What an operator costs, as far as its shapes and attributes tell.
struct Workload {
  /// Of its largest tensor.
  int64_t elements = 0;
  /// For each input, and then each output.
  Ints operand_elements;
  Ints operand_bytes;
  int64_t bytes = 0;
  /// A tensor of several axes.
  struct Array {
    /// Its position among the inputs, or kResult.
    size_t place;
    Shape shape;
    int element_bits;
  };
  static constexpr size_t kResult = 3;
  /// Of the first inputs, and the first output.
  std::vector<Array> arrays;
  /// The elements or products that go into one result.
  int64_t terms = 1;
  /// An operator that sums nothing counts one for each result.
  int64_t multiply_adds = 0;
  /// The error that the specification allows a sum, as a share of its terms' magnitudes. From 1 on,
  /// it allows a result of zero whatever the terms are.
  double error_share = 0;
};

/// The operator must be legal, but for the level's limits. Its constants need no data.
Workload workload_of(const Block& block, const Operator& node, Release release);
/// Of all operators in the entry block.
int64_t multiply_adds_of(const Graph& graph);

}  // namespace tosavec
