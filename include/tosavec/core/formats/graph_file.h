#pragma once

#include <optional>
#include <string>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/graph.h"

namespace tosavec {

/// Binary is .tosa or .npy; text is JSON.
enum class Encoding : uint8_t { Binary, Text };

/// JSON for a name that ends in .json, otherwise binary.
Encoding encoding_of(const Path& path);

/// `assumed` is the version of a file that holds none; without it, the version is inferred where
/// the file's structure leaves no doubt about its meaning. Throws Error, or Unsupported.
Graph parse_graph(std::string_view bytes, Encoding encoding,
                  const std::optional<Version>& assumed = {});
/// Large constants stay where map_file() has put them.
Graph read_graph(const Path& path, const std::optional<Version>& assumed = {});

/// In the graph's own version. Throws Error for what that version cannot express.
std::string serialize_graph(const Graph& graph, Encoding encoding);
/// The same, on the graph's own constants.
Pieces graph_pieces(const Graph& graph, Encoding encoding);

/// Changes a file's encoding and nothing else, keeping even what a Graph has no place for.
std::string transcode_graph(std::string_view bytes, Encoding from, Encoding to,
                            const std::optional<Version>& assumed = {});
Pieces transcode_file(const Path& path, Encoding to, const std::optional<Version>& assumed = {});

}  // namespace tosavec
