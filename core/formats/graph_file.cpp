#include "tosavec/core/formats/graph_file.h"

#include "tosavec/core/error.h"
#include "tosavec/core/formats/codec.h"
#include "tosavec/core/formats/document.h"
#include "tosavec/core/formats/graph_records.h"
#include "tosavec/core/formats/mlir/reader.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

using wire::Layout;
using wire::Record;

std::string encode(const Record& root, Layout layout, Encoding encoding) {
  return encoding == Encoding::Text ? wire::encode_json(root, layout)
                                    : wire::encode_binary(root, layout);
}

}  // namespace

Encoding encoding_of(const Path& path) {
  return to_lower(path.extension().string()) == ".json" ? Encoding::Text : Encoding::Binary;
}

Graph parse_graph(const std::string& bytes, Encoding encoding,
                  const std::optional<Version>& assumed) {
  return wire::raise(wire::decode(bytes, encoding, assumed));
}

Graph read_graph(const Path& path, const std::optional<Version>& assumed) {
  if (is_mlir(path)) return MlirFile(path).read("", assumed);
  const std::string bytes = read_file(path);
  return with_place(path.string(), [&] { return parse_graph(bytes, encoding_of(path), assumed); });
}

std::string serialize_graph(const Graph& graph, Encoding encoding) {
  return encode(wire::lower(graph), wire::layouts_of(graph.version).front(), encoding);
}

std::string transcode_graph(const std::string& bytes, Encoding from, Encoding to,
                            const std::optional<Version>& assumed) {
  wire::Document document = wire::decode(bytes, from, assumed);
  document.root.set_table("version", wire::version_record(document.version));
  return encode(document.root, document.layout, to);
}

}  // namespace tosavec
