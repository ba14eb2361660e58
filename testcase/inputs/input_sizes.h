#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tosavec/core/graph.h"

namespace tosavec {

/// For inputs of unknown size that have no data.
struct SizeOptions {
  /// By the input's name.
  std::map<std::string, Shape> shapes;
  /// For every size that is still unknown. Without it, one is sought that makes the graph legal.
  std::optional<int64_t> size;
};

struct SizedGraph {
  Graph graph;
  /// Empty, unless a size had to be chosen.
  std::string note;
};

/// Resolves a graph with unknown sizes. `of_data` has the shape of each input that has data.
/// Throws Unsupported rather than choose sizes for which a graph that `should_be_valid` is not.
SizedGraph size_inputs(const Graph& graph, std::vector<std::optional<Shape>> of_data,
                       const SizeOptions& options, bool should_be_valid);

}  // namespace tosavec
