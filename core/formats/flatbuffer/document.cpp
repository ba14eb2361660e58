#include "tosavec/core/formats/flatbuffer/document.h"

#include <algorithm>

#include "tosavec/core/formats/flatbuffer/graph_records.h"
#include "tosavec/core/text.h"

namespace tosavec::wire {
namespace {

/// Of several failed readings, the one that came furthest.
class LikeliestCause {
 public:
  void add(size_t reached, const std::string& cause, bool wins_ties = false) {
    if (!cause_.empty() && (reached < reached_ || (reached == reached_ && !wins_ties))) return;
    reached_ = reached;
    cause_ = cause;
  }

  [[nodiscard]] size_t reached() const { return reached_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }

 private:
  size_t reached_ = 0;
  std::string cause_;
};

/// A layout that knows every field wins. Only the newest may pass over fields, as the older ones
/// would pass over fields that have a meaning.
Document decode_as(std::string_view bytes, Encoding encoding, const Version& version) {
  const std::vector<Layout> layouts = layouts_of(version);
  std::optional<Document> inexact;
  LikeliestCause likeliest;
  for (const Layout layout : layouts) {
    const bool is_newest = layout == std::ranges::max(layouts);
    try {
      Document document{version, layout, {}};
      TableNames* extended = is_newest ? &document.extended : nullptr;
      document.root = encoding == Encoding::Text ? decode_json(bytes, layout)
                                                 : decode_binary(bytes, layout, extended);
      if (document.extended.empty()) return document;
      inexact = std::move(document);
    } catch (const Misfit& misfit) {
      likeliest.add(misfit.reached(), misfit.what(), is_newest);
    }
  }
  if (inexact) return std::move(*inexact);
  throw Misfit(likeliest.reached(),
               fmt::format("read as TOSA {}: {}", to_string(version), likeliest.cause()));
}

/// The document if it makes a graph of that version. Otherwise `likeliest` is told why not.
std::optional<Document> try_version(std::string_view bytes, Encoding encoding,
                                    const Version& version, LikeliestCause& likeliest) {
  try {
    Document document = decode_as(bytes, encoding, version);
    raise(document.root, version);
    return document;
  } catch (const Misfit& misfit) {
    likeliest.add(misfit.reached(), misfit.what());
  } catch (const Error& error) {
    // All of its tables fit.
    likeliest.add(SIZE_MAX, fmt::format("read as TOSA {}: {}", to_string(version), error.what()));
  }
  return std::nullopt;
}

/// Before 0.30 a TABLE's entries had 32 bits. Read as 16, every second one is the sign of the one
/// before it, which no table of any use is.
bool has_table_of_32_bits(const Record& holder) {
  using Records = Record::Records;
  for (const Record& block : holder.get<Records>("blocks")) {
    for (const Record& node : block.get<Records>("operators")) {
      const Ints& entries = node.table("attribute").get<Ints>("table");
      bool are_halves = entries.size() > 1;
      for (size_t i = 1; i < entries.size(); i += 2)
        are_halves &= entries[i] == (entries[i - 1] < 0 ? -1 : 0);
      if (are_halves) return true;
    }
  }
  return false;
}

/// Up to 0.60 a binary holds no version, as it equalled the schema's default. 0.60 has regions;
/// 0.50 only added types and fields to 0.40, so a file that fits both means the same in both.
Document decode_unversioned(std::string_view bytes, Encoding encoding) {
  const bool has_identifier = encoding == Encoding::Binary && bytes.substr(4, 4) == "TOSA";
  const Version likelier = has_identifier ? Version{0, 50} : Version{0, 40};
  const Version other = has_identifier ? Version{0, 40} : Version{0, 50};
  const auto is_exact = [](const std::optional<Document>& reading) {
    return reading && reading->extended.empty();
  };
  LikeliestCause likeliest;
  std::optional<Document> flat = try_version(bytes, encoding, likelier, likeliest);
  if (!is_exact(flat)) {
    std::optional<Document> second = try_version(bytes, encoding, other, likeliest);
    if (!flat || is_exact(second)) flat = std::move(second);
  }
  if (flat && encoding == Encoding::Binary && has_table_of_32_bits(flat->root)) {
    throw Error(
        "the file holds no version, and its TABLE looks like one from before 0.30, which is not "
        "supported: if the file is newer, name its version with --spec");
  }
  std::optional<Document> nested = try_version(bytes, encoding, {0, 60}, likeliest);
  if (flat && (!nested || (is_exact(flat) && !is_exact(nested)))) return std::move(*flat);
  if (nested && (!flat || (is_exact(nested) && !is_exact(flat)))) return std::move(*nested);
  throw Error(
      "the file holds no version, and {}: name it with --spec",
      flat ? "fits more than one" : "fits none of 0.40, 0.50 and 0.60 (" + likeliest.cause() + ")");
}

}  // namespace

Document decode(std::string_view bytes, Encoding encoding, const std::optional<Version>& assumed) {
  if (bytes.empty()) throw Error("the file is empty");
  const Record stored =
      encoding == Encoding::Text ? decode_json_version(bytes) : decode_binary_version(bytes);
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

Graph raise(const Document& document, const SharedBytes& file) {
  Graph graph = raise(document.root, document.version, file);
  if (!document.extended.empty()) {
    const std::vector<std::string> tables(document.extended.begin(), document.extended.end());
    graph.warnings.push_back(fmt::format("fields that TOSA {} lacks are ignored in {}",
                                         to_string(document.version), join(tables, ", ")));
  }
  return graph;
}

}  // namespace tosavec::wire
