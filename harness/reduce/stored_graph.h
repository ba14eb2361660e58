#pragma once

#include "tosavec/core/graph.h"

namespace tosavec {

struct StoredGraph {
  Graph graph;
  /// Equal for graphs that make the same file.
  uint64_t fingerprint;
};

/// What writing the graph to a file and reading it again would give. Large tensors are shared, and
/// not copied. Throws Error for what the graph's version cannot express.
StoredGraph as_stored(Graph graph);

}  // namespace tosavec
