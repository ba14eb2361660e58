#include <algorithm>
#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/flatbuffer/attribute_records.h"
#include "tosavec/core/formats/flatbuffer/constant_data.h"
#include "tosavec/core/formats/flatbuffer/graph_records.h"
#include "tosavec/core/formats/flatbuffer/schemas.h"
#include "tosavec/core/formats/versions/legacy_operators.h"
#include "tosavec/core/formats/versions/operand_order.h"
#include "tosavec/core/numbers/representable.h"
#include "tosavec/core/operators/table.h"

namespace tosavec::wire {
namespace {

using Records = Record::Records;

Record::Strings names_of(const Block& block, std::span<const ValueId> ids) {
  Record::Strings names;
  names.reserve(ids.size());
  for (const ValueId id : ids) names.push_back(block.values[id].name);
  return names;
}

/// The inputs that stay operands in the file.
std::span<const ValueId> written_inputs(const Operator& node, Release release) {
  const size_t folded = release < kRelease1 ? legacy_constant_count(node.op) : 0;
  return std::span(node.inputs).first(node.inputs.size() - std::min(folded, node.inputs.size()));
}

/// The constants that become attributes and have no other use.
std::vector<bool> folded_values(const Block& block, Release release) {
  std::vector<bool> folded(block.values.size());
  for (const Operator& node : block.operators) {
    for (const ValueId id : std::span(node.inputs).subspan(written_inputs(node, release).size()))
      folded[id] = true;
  }
  for (const Operator& node : block.operators) {
    for (const ValueId id : written_inputs(node, release)) folded[id] = false;
  }
  for (const ValueId id : block.outputs) folded[id] = false;
  return folded;
}

Record lower_operator(const Operator& node, const Block& block, const Version& version) {
  const Release release = version.release();
  if (!info(node.op).releases.contain(release)) throw Error("it has no such operator");
  if (node.op == Op::Cast && node.attributes.input_unsigned && release < kDraft)
    throw Error("it casts from no unsigned type");
  // Older files hold any bound in 32 bits, and it saturates when it is read.
  if (release >= kRelease1) check_clamp_bounds(block, node);
  Record record;
  record.set("op", std::string(info(node.op).name));
  const std::string_view table =
      release < kRelease1 ? legacy_attribute_table(node.op, version) : attribute_table(node.op);
  Record attributes = release < kRelease1
                          ? lower_legacy_operator(node, block, version)
                          : write_attributes(node, first_type(block, node.inputs), release);
  if (!table.empty()) {
    record.set("attribute_type", std::string(table));
    record.set_table("attribute", std::move(attributes));
  }
  record.set("inputs", in_file_order(node.op, names_of(block, written_inputs(node, release))));
  record.set("outputs", names_of(block, node.outputs));
  if (!node.location.empty()) {
    Record location;
    location.set("text", node.location);
    record.set_table("location", std::move(location));
  }
  return record;
}

/// Turns the record of a block-scaled value into that of its values, beside their scales.
void lower_blocks(const Value& value, Record& record) {
  record.set("type", dtype_name(value_type(value.type), kDraft));
  record.set("scale_type", dtype_name(DType::Fp8E8M0, kDraft));
  record.set("block_shape", std::string("BLOCK_SHAPE_32"));
  if (!value.data) return;
  const Planes planes = split_planes(value.data);
  record.set("data", pack(planes.values, kDraft));
  record.set("scale_data", pack(planes.scales, kDraft));
}

/// Tells a reader from before these features to refuse the file, which it would misread.
void add_compatibility(const Graph& graph, Record& root) {
  constexpr int64_t kBlockScaling = 1 << 1;
  constexpr int64_t kUnsignedCast = 1 << 2;
  int64_t features = 0;
  for (const Block& block : graph.blocks) {
    if (std::ranges::any_of(block.values, is_block_scaled, &Value::type)) features |= kBlockScaling;
    for (const Operator& node : block.operators) {
      if (node.op == Op::Cast && node.attributes.input_unsigned) features |= kUnsignedCast;
    }
  }
  if (features == 0) return;
  Record reader;
  reader.set("_major", 2026);
  reader.set("_minor", (features & kUnsignedCast) != 0 ? 11 : 8);
  reader.set("_micro", 0);
  reader.set("_modifier", std::string());
  Record compatibility;
  compatibility.set_table("min_reader_version", std::move(reader));
  compatibility.set("features", features);
  root.set_table("compatibility", std::move(compatibility));
}

Record lower_value(const Value& value, Release release) {
  Record record;
  record.set("name", value.name);
  record.set("shape", value.shape);
  record.set("rank", element_count(value.shape));
  record.set("type", dtype_name(value.type, release));
  if (is_block_scaled(value.type)) {
    lower_blocks(value, record);
  } else if (value.data && is_stored_as_in_memory(value.data.type(), release)) {
    record.set("data", std::string_view(value.data.data<char>(), value.data.byte_size()));
  } else if (value.data) {
    record.set("data", pack(value.data, release));
  } else if (release >= kDraft && value.type == DType::ShapeValue && value.shape == Shape{0}) {
    // An empty shape is read as known, whatever makes it.
    record.set("data", pack(shape_tensor({}), release));
  }
  if (!value.ranked) {
    if (release < 80) throw Error("TOSA before 0.80 needs a rank, and '{}' has none", value.name);
    record.set("is_unranked", 1);
  }
  if (!value.variable.empty()) {
    if (release < 80) throw Error("TOSA before 0.80 has no variables, and '{}' is one", value.name);
    record.set("variable", 1);
    record.set("variable_name", value.variable);
  }
  return record;
}

Record lower_block(const Block& block, const Version& version) {
  const Release release = version.release();
  const std::vector<bool> folded = folded_values(block, release);
  Records operators;
  operators.reserve(block.operators.size());
  for (const Operator& node : block.operators) {
    if (is_constant(node) && node.outputs.size() == 1 && folded[node.outputs[0]]) continue;
    try {
      operators.push_back(lower_operator(node, block, version));
    } catch (const Error& error) {
      throw Error("TOSA {} cannot express this {}: {}", to_string(version), info(node.op).name,
                  error.what());
    }
  }
  Records tensors;
  tensors.reserve(block.values.size());
  Records shapes;
  for (ValueId id = 0; id < block.values.size(); ++id) {
    const Value& value = block.values[id];
    if (!value.declared || folded[id]) continue;
    const bool is_shape =
        value.type == DType::ShapeValue && value.shape.size() == 1 && release >= kRelease1;
    (is_shape ? shapes : tensors).push_back(lower_value(value, release));
  }
  Record record;
  record.set("name", block.name);
  record.set("operators", std::move(operators));
  record.set("tensors", std::move(tensors));
  record.set("inputs", names_of(block, block.inputs));
  record.set("outputs", names_of(block, block.outputs));
  record.set("shapes", std::move(shapes));
  return record;
}

}  // namespace

Record version_record(const Version& version) {
  Record record;
  record.set("_major", version.major);
  record.set("_minor", version.minor);
  record.set("_patch", version.patch);
  record.set("_draft", int64_t{version.draft});
  return record;
}

Record lower(const Graph& graph) {
  Record root;
  root.set_table("version", version_record(graph.version));
  if (graph.version.release() >= kDraft) add_compatibility(graph, root);
  Records blocks;
  for (const Block& block : graph.blocks) blocks.push_back(lower_block(block, graph.version));
  if (layouts_of(graph.version).front() < Layout::V060) {
    root.set("blocks", std::move(blocks));
    return root;
  }
  // Each subgraph has a region of its own from 0.80 on; before, they share the main one.
  const bool region_each = graph.version.release() >= 80;
  Records regions(region_each ? blocks.size() : 1);
  for (size_t i = 0; i < regions.size(); ++i) {
    regions[i].set("name", graph.blocks[i].name);
    if (region_each) regions[i].set_table("blocks", std::move(blocks[i]));
  }
  if (!region_each) regions[0].set("blocks", std::move(blocks));
  root.set("regions", std::move(regions));
  return root;
}

}  // namespace tosavec::wire
