#pragma once

#include <optional>
#include <string>

#include "tosavec/core/formats/flatbuffer/codec.h"
#include "tosavec/core/formats/graph_file.h"

namespace tosavec::wire {

/// A graph file's records, under the version and layout that they fit.
struct Document {
  Version version;
  Layout layout;
  Record root;
  /// The tables that have fields which the layout lacks.
  TableNames extended{};
};

/// `bytes` must outlive the document. `assumed` is the version of a file that holds none.
/// If nothing fits, the Error gives the cause for the reading that came furthest.
Document decode(std::string_view bytes, Encoding encoding, const std::optional<Version>& assumed);

/// The graph, with the document's faults among its warnings.
Graph raise(const Document& document, const SharedBytes& file = {});

}  // namespace tosavec::wire
