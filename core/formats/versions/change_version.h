#pragma once

#include "tosavec/core/graph.h"

namespace tosavec {

/// The same graph in another version, with the same verdict. Its inputs and outputs keep their
/// order and their bits, though UINT8 and INT8 may change places. Throws Error, naming what
/// `version` cannot express.
Graph change_version(const Graph& graph, const Version& version);

}  // namespace tosavec
