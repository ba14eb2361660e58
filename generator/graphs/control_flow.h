#pragma once

#include <optional>

#include "tosavec/core/device.h"
#include "tosavec/core/graph.h"
#include "tosavec/generator/graphs/graph_name.h"

namespace tosavec::graphs {

/// Puts a graph whose last result is like one of its inputs within what the name's pattern says.
/// A loop runs as often as keeps the data valid, up to three times. Nothing if that cannot be.
std::optional<Graph> wrapped(const Graph& inner, const GraphName& name, const Level& level);

/// How many calls in a row, up to three, leave a graph whose inputs hold their data valid and its
/// results bounded.
size_t valid_calls(const Graph& graph, const Level& level);

}  // namespace tosavec::graphs
