#pragma once

#include "tosavec/core/graph.h"

namespace tosavec {

/// The first release from 1.0 on that has every operator, type and attribute that the graph names.
Release first_release_naming(const Graph& graph);

/// True for a graph of a later version that 1.0 does not have, or gives another verdict.
bool needs_more_than_1_0(const Graph& graph);

}  // namespace tosavec
