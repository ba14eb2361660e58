#pragma once

#include <functional>
#include <vector>

#include "tosavec/core/graph.h"

namespace tosavec {

/// One small change to an operator of the entry block, most often just past a boundary. It applies
/// to a copy of the graph that it was listed for, whose inputs hold their data.
using Mutation = std::function<void(Graph&, Operator&)>;

/// Changes to operand lists, types, shapes, attributes and compile-time constants.
std::vector<Mutation> structure_mutations(const Graph& graph, const Operator& node);

/// Changes to the values of operands.
std::vector<Mutation> data_mutations(const Graph& graph, const Operator& node);

}  // namespace tosavec
