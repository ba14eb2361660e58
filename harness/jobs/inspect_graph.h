#pragma once

#include "tosavec/core/formats/json.h"
#include "tosavec/core/graph.h"

namespace tosavec {

/// A graph's version, interface, operators and needs, as docs/networks.md describes them.
Json inspect_graph(const Graph& graph);

}  // namespace tosavec
