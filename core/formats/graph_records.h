#pragma once

#include "tosavec/core/formats/record.h"
#include "tosavec/core/graph.h"

namespace tosavec::wire {

/// The graph that a file's root table describes, legal or not.
Graph raise(const Record& root, const Version& version);

/// The root table for the graph's own version. Throws Error for what that version cannot express.
Record lower(const Graph& graph);

Record version_record(const Version& version);

}  // namespace tosavec::wire
