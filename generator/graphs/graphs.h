// Tests for optimisers: short graphs, with the neighbours, constants and data that rewrites look
// for.

#pragma once

#include "tosavec/generator/cases.h"
#include "tosavec/generator/graphs/graph_name.h"

namespace tosavec::graphs {

/// The graph of that name, with any data that it is valid on. Its shapes, types and attributes are
/// those of every seed. Nothing if none is found: most often, the operators' shapes cannot meet.
std::optional<Graph> find_graph(const GraphName& name, const CaseSettings& settings);

/// The same, with data from the seed that is chosen to show a wrong rewrite. The inputs hold it.
std::optional<Graph> make_graph(const GraphName& name, const CaseSettings& settings);

/// For a fuzzer: a few quick tries at any valid graph of that name.
std::optional<Graph> draw_graph(const GraphName& name, const CaseSettings& settings,
                                Random& random);

}  // namespace tosavec::graphs
