#pragma once

#include <vector>

#include "tosavec/core/graph.h"

namespace tosavec {

/// Operators may run in any topological order, so a variable's read and write that no tensor joins
/// may come either way round. These are the graph with its entry block in other such orders, the
/// nearest first and no more than `most`. Some may read a variable that has no value yet.
std::vector<Graph> other_variable_orders(const Graph& graph, size_t most);

}  // namespace tosavec
