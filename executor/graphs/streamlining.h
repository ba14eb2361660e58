#pragma once

#include <map>
#include <optional>

#include "tosavec/core/device.h"
#include "tosavec/core/graph.h"

namespace tosavec {

/// The operators that a convolution or MATMUL has taken in: one of them, or both.
struct Followers {
  std::optional<Operator> rescale;
  std::optional<Operator> clamp;
};

/// A graph that gives the results of a legal one, bit for bit, in fewer passes over memory. It
/// fails a REQUIRE on the same inputs, though it may name another. It need not be legal itself.
struct Streamlined {
  Graph graph;
  /// By the product's block and output, which is that of its last follower.
  std::map<std::pair<size_t, ValueId>, Followers> followers;
};

/// Joins each TRANSPOSE with one before it, even across unary elementwise operators, makes a
/// RESHAPE of one that moves nothing, and has products take in the RESCALE and CLAMP after them.
Streamlined streamline(Graph legal, const Device& device);

/// False only if streamline() would change nothing that matters.
bool may_streamline(const Graph& graph);

}  // namespace tosavec
