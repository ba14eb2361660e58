#include "tosavec/harness/judge/graph/stored_bounds.h"

#include <algorithm>
#include <cstring>

#include "tosavec/core/error.h"
#include "tosavec/testcase/identity.h"

// The file is a line of heading, then parts, then the checksum of all that. A part is its length in
// eight bytes and its content. Each test has two: its digest, and its bounds. Those are parts too:
// the exact results, the reference, and the runs of each kind, with a part for each tensor.

namespace tosavec {
namespace {

constexpr std::string_view kBoundsMark = "tosavec bounds ";
constexpr size_t kChecksumLength = 16;

using Parts = std::vector<std::string_view>;

void add_part(std::string& bytes, std::string_view part) {
  for (int shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(part.size() >> shift);
  bytes += part;
}

Parts parts_of(std::string_view bytes) {
  Parts parts;
  while (!bytes.empty()) {
    if (bytes.size() < 8) throw Error("a part has no length");
    uint64_t length = 0;
    for (size_t i = 8; i-- > 0;) length = length << 8 | static_cast<uint8_t>(bytes[i]);
    if (length > bytes.size() - 8) throw Error("a part is cut short");
    parts.push_back(bytes.substr(8, length));
    bytes.remove_prefix(8 + length);
  }
  return parts;
}

std::string packed_sets(std::span<const Tensors> sets) {
  std::string all;
  for (const Tensors& tensors : sets) {
    std::string own;
    for (const Tensor& tensor : tensors) add_part(own, {tensor.data<char>(), tensor.byte_size()});
    add_part(all, own);
  }
  return all;
}

/// Each set is empty, or has a tensor for each output: in its own type, or a real one in FP64.
std::vector<Tensors> unpacked_sets(std::string_view bytes, const Graph& graph) {
  const ValueIds outputs = distinct_outputs(graph);
  std::vector<Tensors> sets;
  for (const std::string_view set : parts_of(bytes)) {
    const Parts parts = parts_of(set);
    if (!parts.empty() && parts.size() != outputs.size()) throw Error("an output is missing");
    Tensors& tensors = sets.emplace_back();
    for (size_t i = 0; i < parts.size(); ++i) {
      const Value& value = graph.main().values[outputs[i]];
      const bool is_wide =
          is_float(value.type) && std::ssize(parts[i]) == 8 * element_count(value.shape);
      Tensor& tensor =
          tensors.emplace_back(is_wide ? DType::Fp64 : value.type, value.shape, Tensor::kUnlimited);
      if (tensor.byte_size() != parts[i].size()) throw Error("a tensor has the wrong size");
      std::memcpy(tensor.data(), parts[i].data(), parts[i].size());
    }
  }
  return sets;
}

std::string packed_bounds(const StoredBounds& bounds) {
  const std::optional<Tensors>& reference = bounds.samples.reference;
  std::string bytes;
  add_part(bytes, packed_sets({&bounds.exact, 1}));
  add_part(bytes, reference ? packed_sets({&*reference, 1}) : "");
  for (const std::vector<Tensors>& runs : bounds.samples.runs) add_part(bytes, packed_sets(runs));
  return bytes;
}

StoredBounds unpacked_bounds(std::string_view bytes, const Graph& graph) {
  StoredBounds bounds;
  const Parts parts = parts_of(bytes);
  if (parts.size() != 2 + bounds.samples.runs.size()) throw Error("a part is missing");
  for (Tensors& exact : unpacked_sets(parts[0], graph)) bounds.exact = std::move(exact);
  for (Tensors& own : unpacked_sets(parts[1], graph)) bounds.samples.reference = std::move(own);
  for (size_t i = 0; i < bounds.samples.runs.size(); ++i)
    bounds.samples.runs[i] = unpacked_sets(parts[2 + i], graph);
  return bounds;
}

}  // namespace

ValueIds distinct_outputs(const Graph& graph) {
  ValueIds ids = graph.main().outputs;
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

BoundsFile::BoundsFile(Path path, std::string_view version)
    : path_(std::move(path)), heading_(fmt::format("{}{}\n", kBoundsMark, version)) {
  if (std::filesystem::exists(path_)) content_ = read_file(path_);
  if (!content_.empty() && !content_.starts_with(kBoundsMark))
    throw Error("{}: it is no file of bounds, and will not be overwritten", path_.string());
  has_news_ = true;
  if (!content_.starts_with(heading_) || content_.size() < heading_.size() + kChecksumLength)
    return;
  const std::string_view body(content_.data(), content_.size() - kChecksumLength);
  if (!content_.ends_with(Digest().add(body).text())) return;
  const Parts parts =
      with_place(path_.string(), [&] { return parts_of(body.substr(heading_.size())); });
  for (size_t i = 0; i + 1 < parts.size(); i += 2) stored_[std::string(parts[i])] = parts[i + 1];
  has_news_ = false;
}

StoredBounds BoundsFile::find(const std::string& digest, const Graph& graph) {
  const auto found = stored_.find(digest);
  if (found == stored_.end()) return {};
  {
    const std::scoped_lock lock(mutex_);
    wanted_.insert(*found);
  }
  return with_place(path_.string(), [&] { return unpacked_bounds(found->second, graph); });
}

void BoundsFile::keep(const std::string& digest, const StoredBounds& bounds) {
  if (!bounds.has_grown) return;
  std::string bytes = packed_bounds(bounds);
  const std::scoped_lock lock(mutex_);
  wanted_[digest] = grown_[digest] = std::move(bytes);
  has_news_ = true;
}

void BoundsFile::save() const {
  if (!has_news_) return;
  std::string bytes = heading_;
  for (const auto& [digest, bounds] : wanted_) {
    add_part(bytes, digest);
    add_part(bytes, bounds);
  }
  bytes += Digest().add(bytes).text();
  replace_file(path_, bytes);
}

}  // namespace tosavec
