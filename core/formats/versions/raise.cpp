#include <algorithm>
#include <unordered_map>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/captures.h"
#include "tosavec/core/formats/flatbuffer/attribute_records.h"
#include "tosavec/core/formats/flatbuffer/constant_data.h"
#include "tosavec/core/formats/flatbuffer/graph_records.h"
#include "tosavec/core/formats/flatbuffer/schemas.h"
#include "tosavec/core/formats/location.h"
#include "tosavec/core/formats/versions/legacy_operators.h"
#include "tosavec/core/formats/versions/operand_order.h"
#include "tosavec/core/operators/table.h"

namespace tosavec::wire {
namespace {

using Records = Record::Records;

/// As with_place(), but the place is spelled out only for an error.
template <typename Key, typename Action>
void at_place(fmt::format_string<const Key&> place, const Key& key, const Action& action) {
  try {
    action();
  } catch (const Error&) {
    with_place(fmt::format(place, key), [] { throw; });
  }
}

/// The drafts of 1.0 numbered operators and types anew, and turned attributes into operands, all
/// under one version number.
bool is_draft_of_1(const Version& version) {
  return version.release() == kRelease1 && version.draft;
}

class BlockReader {
 public:
  /// Adds to `overlong` the names of tensors that have more data than they take.
  BlockReader(const Version& version, const SharedBytes& file, std::vector<std::string>& overlong)
      : version_(version), release_(version.release()), file_(file), overlong_(overlong) {}

  Block read(const Record& source) {
    block_.name = source.get<std::string>("name");
    block_.values.reserve(source.get<Records>("tensors").size() +
                          source.get<Records>("shapes").size());
    block_.operators.reserve(source.get<Records>("operators").size());
    for (const Record& tensor : source.get<Records>("tensors")) declare(tensor, false);
    for (const Record& shape : source.get<Records>("shapes")) declare(shape, true);
    block_.inputs = look_up(source, "inputs");
    block_.outputs = look_up(source, "outputs");
    size_t index = 0;
    for (const Record& node : source.get<Records>("operators")) {
      at_place("operator {}", index++, [&] { read_operator(node); });
    }
    return std::move(block_);
  }

 private:
  void declare(const Record& source, bool is_shape) {
    Value value{source.get<std::string>("name")};
    at_place("tensor '{}'", value.name, [&] {
      if (ids_.contains(value.name)) throw Error("it is declared twice");
      value.ranked = source.get<int64_t>("is_unranked") == 0;
      value.type = is_shape ? DType::ShapeValue : read_dtype(source, "type");
      value.shape = is_shape ? Shape{source.get<int64_t>("rank")} : source.get<Ints>("shape");
      if (std::ssize(value.shape) > limits().rank) {
        throw Error("its rank of {} is over the limit of {} (--max-rank)", value.shape.size(),
                    limits().rank);
      }
      read_data(Record::bytes(source.find("data")), is_shape, value);
      if (source.find("scale_type") != nullptr) read_scales(source, value);
      if (info(value.type).releases.first > std::max(release_, kRelease1))
        throw Unsupported("the type {} is not in TOSA 1.0", info(value.type).name);
    });
    if (source.get<int64_t>("variable") != 0) {
      value.variable = source.get<std::string>("variable_name");
      if (value.variable.empty()) value.variable = value.name;
    }
    ids_[value.name] = block_.values.size();
    block_.add_value(std::move(value));
  }

  void read_data(std::string_view bytes, bool is_shape, Value& value) {
    if (element_count(value.shape) == 0) {
      if (is_shape) value.data = unpack("", value.type, value.shape, release_);
      return;
    }
    if (bytes.empty()) return;
    if (!value.ranked) throw Error("it has data but no rank");
    value.data = unpack(bytes, value.type, value.shape, release_, file_);
    if (has_surplus(bytes, value.type, value.shape, release_)) overlong_.push_back(value.name);
  }

  /// Makes `value` block-scaled, if its record says so.
  void read_scales(const Record& source, Value& value) const {
    const DType scale_type = read_dtype(source, "scale_type");
    if (scale_type == DType::Unknown) return;
    const DType type = block_scaled_type(value.type);
    if (type == DType::Unknown || scale_type != DType::Fp8E8M0 ||
        enum_name(source, "block_shape") != "BLOCK_SHAPE_32") {
      throw Error("TOSA has no {} in blocks of the shape {} with scales of {}",
                  info(value.type).name, enum_name(source, "block_shape"), info(scale_type).name);
    }
    value.type = type;
    if (!value.data) return;
    const Shape shape = scale_shape(value.shape);
    std::string bytes(Record::bytes(source.find("scale_data")));
    // Writers differ in how many scales an illegal shape has.
    if (!has_whole_blocks(value.shape)) bytes.resize(element_count(shape));
    value.data = join_planes(value.data, with_place("its scales", [&] {
                               return unpack(bytes, scale_type, shape, release_);
                             }));
  }

  ValueIds look_up(const Record& source, std::string_view field) {
    ValueIds ids;
    for (const std::string& name : source.get<Record::Strings>(field)) {
      const auto [entry, added] = ids_.emplace(name, block_.values.size());
      if (added) block_.add_value({.name = name, .declared = false});
      ids.push_back(entry->second);
    }
    return ids;
  }

  [[nodiscard]] Op read_op(const Record& source) const {
    const std::string_view name = enum_name(source, "op");
    if (name == "UNKNOWN" || name == "RESERVED")
      throw Error("its operator code is not in TOSA {}", to_string(version_));
    const std::optional<Op> op = find_operator(name);
    if (!op || (release_ >= kRelease1 && !info(*op).releases.contain(release_))) {
      throw Unsupported("the operator {} is not in TOSA 1.0", name);
    }
    return *op;
  }

  void read_operator(const Record& source) {
    Operator node{read_op(source), Attributes{}, look_up(source, "inputs"),
                  look_up(source, "outputs")};
    node.inputs = in_memory_order(node.op, std::move(node.inputs));
    node.location = readable_location(source.table("location").get<std::string>("text"));
    const bool legacy = release_ < kRelease1;
    const std::string_view expected =
        legacy ? legacy_attribute_table(node.op, version_) : attribute_table(node.op);
    const auto& found = source.get<std::string>("attribute_type");
    if (is_draft_of_1(version_))
      refuse_early_draft(node, !found.empty() && found != "NONE" && found != expected);
    const bool needs_table =
        legacy ? !expected.empty() && node.op != Op::Custom && node.op != Op::Rfft2d
               : !info(node.op).attributes.empty() && node.op != Op::Cast;
    const bool has_quant_info = source.find("quant_info") != nullptr;
    if (needs_table && found != expected && !(has_quant_info && found.empty())) {
      throw Error("{} needs a {} but has {}", info(node.op).name, expected,
                  found.empty() ? "NONE" : found);
    }
    Record table = source.table("attribute");
    if (has_quant_info) {
      // Before 0.30, zero points had a table of their own.
      const Record& zero_points = source.table("quant_info");
      for (const std::string_view field :
           {"input_zp", "input1_zp", "weight_zp", "output_zp", "a_zp", "b_zp"}) {
        if (const Record::Field* value =
                zero_points.find(field == "input1_zp" ? "input_zp" : field))
          table.set(field, *value);
      }
    }
    if (legacy) {
      refuse_shape_arithmetic(node);
      raise_legacy_operator(
          table, block_,
          [&](std::string_view name, const Tensor& data) { return add_constant(name, data); },
          node);
    } else {
      if (node.op == Op::Cast && release_ < kDraft && table.get<int64_t>("input_unsigned") != 0)
        throw Unsupported("CAST from unsigned is not in TOSA 1.0");
      node.attributes = read_attributes(node.op, table, first_type(block_, node.inputs));
    }
    block_.operators.push_back(std::move(node));
  }

  static void refuse_early_draft(const Operator& node, bool has_foreign_attributes) {
    const auto fit = [](const ValueIds& ids, const std::vector<Operand>& operands) {
      return ids.size() == operands.size() ||
             (!operands.empty() && operands.back().form == Operand::Form::List);
    };
    const OperatorInfo& entry = info(node.op);
    if (has_foreign_attributes || !fit(node.inputs, entry.inputs) ||
        !fit(node.outputs, entry.outputs)) {
      throw Unsupported("the file is of a draft of TOSA 1.0 whose schema is not the released one");
    }
  }

  void refuse_shape_arithmetic(const Operator& node) const {
    const auto is_shape = [&](ValueId id) { return block_.values[id].type == DType::ShapeValue; };
    if (std::ranges::any_of(node.inputs, is_shape) ||
        (node.op == Op::Const && std::ranges::any_of(node.outputs, is_shape))) {
      throw Unsupported("0.80's computed shapes are not supported");
    }
  }

  ValueId add_constant(std::string_view field, const Tensor& data) {
    std::string name = fmt::format("{}-{}", field, block_.values.size());
    while (!ids_.emplace(name, block_.values.size()).second) name += "_";
    return block_.add_constant(name, data);
  }

  Version version_;
  Release release_;
  const SharedBytes& file_;
  std::vector<std::string>& overlong_;
  Block block_;
  std::unordered_map<std::string, ValueId> ids_;
};

}  // namespace

Graph raise(const Record& root, const Version& stated, const SharedBytes& file) {
  // Arm's tools also mark what they write for the released 1.0 as a draft. No early draft had a
  // patch number, or named the software that wrote it.
  Version version = stated;
  if (is_draft_of_1(version) && (version.patch > 0 || root.find("software_version") != nullptr))
    version.draft = false;
  Graph graph{version, {}};
  std::vector<std::string> overlong;
  const auto read_blocks = [&](const Record& holder) {
    for (const Record& source : holder.get<Records>("blocks")) {
      graph.blocks.push_back(with_place("block '" + source.get<std::string>("name") + "'", [&] {
        return BlockReader(version, file, overlong).read(source);
      }));
    }
  };
  read_blocks(root);
  // Control flow names either a block or the region that it starts.
  std::unordered_map<std::string, size_t> regions;
  for (const Record& region : root.get<Records>("regions")) {
    if (!region.get<Records>("blocks").empty())
      regions.emplace(region.get<std::string>("name"), graph.blocks.size());
    read_blocks(region);
  }
  for (const auto& [name, first_block] : regions) {
    if (graph.find_block(name) == nullptr) graph.blocks[first_block].name = name;
  }
  if (graph.blocks.empty()) throw Error("the graph has no blocks");
  if (const Block* main = graph.find_block("main")) {
    const auto position = graph.blocks.begin() + (main - graph.blocks.data());
    std::rotate(graph.blocks.begin(), position, position + 1);
  }
  resolve_captures(graph);
  if (!overlong.empty()) {
    graph.warnings.push_back(fmt::format(
        "tensor '{}'{} more data than the shape takes; the surplus is ignored", overlong.front(),
        overlong.size() == 1 ? " has" : fmt::format(" and {} more have", overlong.size() - 1)));
  }
  if (is_draft_of_1(version)) {
    graph.warnings.emplace_back(
        "the file is marked as a draft of TOSA 1.0, and is read by the released schema; early "
        "drafts numbered operators and types otherwise");
  }
  return graph;
}

}  // namespace tosavec::wire
