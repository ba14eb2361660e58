#pragma once

#include "tosavec/generator/models/models.h"

namespace tosavec::models {

/// Changes one operator of a pattern, and the shapes after it. Returns false if that operator has
/// no such miss. The graph may be left illegal.
bool apply_miss(Graph& graph, const Miss& miss, Random& data);

}  // namespace tosavec::models
