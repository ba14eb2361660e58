#include "tosavec/core/formats/graph_file.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/codec.h"
#include "tosavec/core/formats/graph_records.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

using wire::Layout;
using wire::Record;

struct Document {
  Version version;
  Layout layout;
  Record root;
};

Document decode_as(const std::string& bytes, Encoding encoding, const Version& version) {
  const std::vector<Layout> layouts = wire::layouts_of(version);
  std::string causes;
  for (const Layout layout : layouts) {
    try {
      return {version, layout,
              encoding == Encoding::Text ? wire::decode_json(bytes, layout)
                                         : wire::decode_binary(bytes, layout)};
    } catch (const Error& error) {
      if (causes != error.what())
        causes += (causes.empty() ? "" : "; or, in its other layout, ") + std::string(error.what());
    }
  }
  throw Error("read as TOSA {}: {}", to_string(version), causes);
}

/// Up to 0.60 a binary holds no version, as it equalled the schema's default. 0.60 has regions;
/// 0.50 only added types and fields to 0.40, so a file that fits both means the same in both.
Document decode_unversioned(const std::string& bytes, Encoding encoding) {
  const bool has_identifier = encoding == Encoding::Binary && bytes.substr(4, 4) == "TOSA";
  const Version older = has_identifier ? Version{0, 50} : Version{0, 40};
  const Version newer = has_identifier ? Version{0, 40} : Version{0, 50};
  std::vector<Document> readings;
  std::string cause;
  for (const Version& version : {older, newer, Version{0, 60}}) {
    if (version == newer && !readings.empty()) continue;
    try {
      Document document = decode_as(bytes, encoding, version);
      wire::raise(document.root, version);
      readings.push_back(std::move(document));
    } catch (const Error& error) {
      if (cause.empty()) cause = error.what();
    }
  }
  if (readings.size() == 1) return std::move(readings.front());
  throw Error(
      "the file holds no version, and {}: name it with --spec",
      readings.empty() ? "fits none of 0.40, 0.50 and 0.60 (" + cause + ")" : "fits more than one");
}

Document decode(const std::string& bytes, Encoding encoding,
                const std::optional<Version>& assumed) {
  if (bytes.empty()) throw Error("the file is empty");
  const Record stored = encoding == Encoding::Text ? wire::decode_json_version(bytes)
                                                   : wire::decode_binary_version(bytes);
  if (stored.find("_minor") == nullptr) {
    return assumed ? decode_as(bytes, encoding, *assumed) : decode_unversioned(bytes, encoding);
  }
  const auto part = [&](std::string_view name) {
    const int64_t number = stored.get<int64_t>(name);
    if (number < 0 || number > 99)
      throw Unsupported("version.{} is {}, which no supported TOSA version has", name, number);
    return static_cast<int>(number);
  };
  const bool draft = stored.find("_draft") == nullptr || stored.get<int64_t>("_draft") != 0;
  return decode_as(bytes, encoding, {part("_major"), part("_minor"), part("_patch"), draft});
}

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
  const Document document = decode(bytes, encoding, assumed);
  return wire::raise(document.root, document.version);
}

Graph read_graph(const Path& path, const std::optional<Version>& assumed) {
  const std::string bytes = read_file(path);
  return with_place(path.string(), [&] { return parse_graph(bytes, encoding_of(path), assumed); });
}

std::string serialize_graph(const Graph& graph, Encoding encoding) {
  return encode(wire::lower(graph), wire::layouts_of(graph.version).front(), encoding);
}

std::string transcode_graph(const std::string& bytes, Encoding from, Encoding to,
                            const std::optional<Version>& assumed) {
  Document document = decode(bytes, from, assumed);
  document.root.set_table("version", wire::version_record(document.version));
  return encode(document.root, document.layout, to);
}

}  // namespace tosavec
