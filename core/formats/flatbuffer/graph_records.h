#pragma once

#include "tosavec/core/formats/files.h"
#include "tosavec/core/formats/flatbuffer/record.h"
#include "tosavec/core/graph.h"

namespace tosavec::wire {

/// The graph that a file's root table describes, legal or not. Large constants that lie
/// within `file` are not copied, and keep it alive.
Graph raise(const Record& root, const Version& version, const SharedBytes& file = {});

/// The root table for the graph's own version, with views of its constants. Throws Error for what
/// that version cannot express.
Record lower(const Graph& graph);

Record version_record(const Version& version);

}  // namespace tosavec::wire
