#pragma once

#include "tosavec/core/graph.h"

namespace tosavec {

/// True if the graph names an operator, a type or an attribute that only the 1.1 draft has.
bool names_draft_feature(const Graph& graph);

/// True for a graph of the draft that 1.0 does not have, or gives another verdict.
bool needs_draft(const Graph& graph);

}  // namespace tosavec
