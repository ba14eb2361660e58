#pragma once

#include "tosavec/core/operators/table.h"

namespace tosavec {

/// True for a rule that we need in order to run an operator, but for which the specification has no
/// ERROR_IF: that the output of a reduction or a CONCAT has its input's rank and other dimensions.
/// We refuse a graph that breaks one, but demand that of no one else.
bool is_unstated(Op op, const Rule& rule);

/// True if the graph is illegal for no other cause.
bool breaks_only_unstated_rules(const Graph& graph, const Device& device);

}  // namespace tosavec
