#pragma once

#include <optional>
#include <set>

#include "tosavec/core/interpreter.h"

// What a graph keeps in its variables between calls.
namespace tosavec {

/// The variables that carry something from one call to the next.
std::set<std::string> live_variables(const Graph& graph);

/// The tensor that the entry block leaves in a variable, if it computes that itself.
std::optional<ValueId> source_of(const Block& block, const std::string& variable);

/// A graph starts from the state that an earlier call has left.
Graph resumed(Graph graph, const Variables& state);

/// The entry block ends by reading each of its live variables into a further output, so that any
/// implementation shows what a call has left there.
Graph with_state_shown(Graph graph);

/// The variable that the operator reads for that purpose; null for any other operator.
const Value* shown_variable(const Block& block, const Operator& node);

/// For each output that shows a variable, its place among the outputs, and that variable.
std::map<size_t, const Value*> shown_variables(const Block& block);

}  // namespace tosavec
