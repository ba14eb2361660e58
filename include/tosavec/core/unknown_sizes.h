#pragma once

#include <vector>

#include "tosavec/core/graph.h"

// A file may leave sizes and ranks unknown. One pass finds them from the inputs, so that rules and
// kernels see only known ones.

namespace tosavec {

bool has_unknown_size(const Value& value);
bool has_unknown_sizes(const Graph& graph);

/// Whether `shape` has the rank and the sizes that the value states.
bool admits(const Value& value, const Shape& shape);

/// The graph for inputs of these shapes. An operator that is illegal for them stays illegal. Throws
/// Error for a shape that its input does not admit, and Unsupported if a size depends on data.
Graph resolve_sizes(const Graph& graph, const std::vector<Shape>& input_shapes);

enum class Hidden : uint8_t { FirstSizes, AllSizes };

/// The same graph with sizes unknown, so that a compiler takes its dynamic paths. Constants,
/// variables and operands that must be known when compiling keep theirs.
Graph hide_sizes(Graph graph, Hidden hidden);

}  // namespace tosavec
