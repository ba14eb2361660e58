#pragma once

#include <functional>
#include <vector>

#include "tosavec/core/graph.h"

namespace tosavec {

/// One small change to an operator of the entry block, most often just past a boundary. It applies
/// to a copy of the graph that it was listed for, whose inputs hold their data.
using Mutation = std::function<void(Graph&, Operator&)>;
/// A test's name selects a mutation by its position, so a new order gives other suites.
using Mutations = std::vector<Mutation>;

/// Changes to operand lists, types, shapes, attributes and compile-time constants.
Mutations structure_mutations(const Graph& graph, const Operator& node);

/// Changes to the values of operands.
Mutations data_mutations(const Graph& graph, const Operator& node);

}  // namespace tosavec
