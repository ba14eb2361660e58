#include "tosavec/core/formats/graph_file.h"

#include "tosavec/core/error.h"
#include "tosavec/core/formats/flatbuffer/codec.h"
#include "tosavec/core/formats/flatbuffer/document.h"
#include "tosavec/core/formats/flatbuffer/graph_records.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

using wire::Layout;
using wire::Record;

Pieces encode(Record root, const Version& version, Layout layout, Encoding encoding) {
  if (encoding == Encoding::Text) return Pieces::of(wire::encode_json(root, layout));
  const auto held = std::make_shared<Record>(std::move(root));
  Pieces pieces = wire::encode_binary(*held, version, layout);
  pieces.owners.push_back(held);
  return pieces;
}

SharedBytes bytes_of_graph(const Path& path) {
  if (encoding_of(path) == Encoding::Binary) return map_file(path);
  const auto text = std::make_shared<std::string>(read_text(path));
  return {*text, text};
}

Pieces transcode(const SharedBytes& bytes, Encoding from, Encoding to,
                 const std::optional<Version>& assumed) {
  wire::Document document = wire::decode(bytes.view, from, assumed);
  document.root.set_table("version", wire::version_record(document.version));
  Pieces pieces = encode(std::move(document.root), document.version, document.layout, to);
  pieces.owners.push_back(bytes.owner);
  return pieces;
}

}  // namespace

Encoding encoding_of(const Path& path) {
  return to_lower(path.extension().string()) == ".json" ? Encoding::Text : Encoding::Binary;
}

Graph parse_graph(std::string_view bytes, Encoding encoding,
                  const std::optional<Version>& assumed) {
  return wire::raise(wire::decode(bytes, encoding, assumed));
}

Graph read_graph(const Path& path, const std::optional<Version>& assumed) {
  if (is_mlir(path)) return MlirFile(path).read("", assumed);
  const SharedBytes file = bytes_of_graph(path);
  return with_place(path.string(), [&] {
    return wire::raise(wire::decode(file.view, encoding_of(path), assumed), file);
  });
}

Pieces graph_pieces(const Graph& graph, Encoding encoding) {
  Pieces pieces =
      encode(wire::lower(graph), graph.version, wire::layouts_of(graph.version).front(), encoding);
  if (pieces.views.size() > 1) pieces.owners.push_back(std::make_shared<Graph>(graph));
  return pieces;
}

std::string serialize_graph(const Graph& graph, Encoding encoding) {
  return graph_pieces(graph, encoding).joined();
}

std::string transcode_graph(std::string_view bytes, Encoding from, Encoding to,
                            const std::optional<Version>& assumed) {
  return transcode({bytes}, from, to, assumed).joined();
}

Pieces transcode_file(const Path& path, Encoding to, const std::optional<Version>& assumed) {
  const SharedBytes file = bytes_of_graph(path);
  return with_place(path.string(), [&] { return transcode(file, encoding_of(path), to, assumed); });
}

}  // namespace tosavec
