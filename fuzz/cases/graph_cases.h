#pragma once

#include <set>

#include "tosavec/core/graph.h"
#include "tosavec/generator/data/random.h"

namespace tosavec {

// Valid graphs of many operators, joined from cases of one. All inputs hold their data.

inline constexpr int64_t kMostGraphOperators = 30;

/// Adds operators to a graph, which may be empty, until it has about `count`. Half of those drawn
/// are from `ops`, if that is not empty. A graph that is not valid is left as it is.
void grow_graph(Graph& graph, int64_t count, const std::set<Op>& ops, Random& random);

/// Appends `other`, feeding it tensors of `graph` where the types allow. Returns false, and changes
/// nothing, if the result would not be valid.
bool join_graphs(Graph& graph, const Graph& other, Random& random);

/// A graph of the kinds that `gen --kind graph` writes, with one of `ops` in it unless that is
/// empty.
std::optional<Graph> draw_suite_graph(const Version& version, const std::set<Op>& ops,
                                      Random& random);

}  // namespace tosavec
