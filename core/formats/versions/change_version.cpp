#include "tosavec/core/formats/versions/change_version.h"

#include <algorithm>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/versions/older_forms.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"

namespace tosavec {
namespace {

void retype(Value& value, DType type) {
  value.type = type;
  if (value.data) value.data = value.data.reinterpreted(type);
}

/// From 0.80 on RESCALE's flags say what is unsigned; before, the types did.
void convert_unsigned_types(Block& block, Release release) {
  for (Value& value : block.values) {
    if (release >= kRelease1 && is_unsigned(value.type))
      retype(value, value.type == DType::UInt8 ? DType::Int8 : DType::Int16);
  }
  for (const Operator& node : block.operators) {
    if (release >= 80 || node.op != Op::Rescale || node.inputs.size() != 5 ||
        node.outputs.size() != 1)
      continue;
    const auto mark = [&](ValueId id) {
      Value& value = block.values[id];
      if (value.type == DType::Int8 || value.type == DType::Int16)
        retype(value, value.type == DType::Int8 ? DType::UInt8 : DType::UInt16);
    };
    if (node.attributes.input_unsigned) mark(node.inputs[0]);
    if (node.attributes.output_unsigned) mark(node.outputs[0]);
  }
}

std::string free_name(const Block& block, std::string name) {
  while (block.find_value(name) != nullptr) name += "_";
  return name;
}

/// Adds a RESHAPE between `id` and a new value of rank 4, which it returns.
ValueId as_image(Block& block, ValueId id, bool is_output) {
  const Value flat = block.values[id];
  const Shape shape{flat.shape[0], 1, 1, flat.shape[1]};
  const ValueId image = block.add_value({free_name(block, flat.name + "-image"), flat.type, shape});
  const ValueId target = block.add_constant(free_name(block, flat.name + "-shape"),
                                            shape_tensor(is_output ? flat.shape : shape));
  block.operators.push_back(
      {Op::Reshape, {}, {is_output ? image : id, target}, {is_output ? id : image}});
  return image;
}

void replace_fully_connected(Block& block) {
  for (Operator node : std::exchange(block.operators, {})) {
    const auto is_matrix = [&](ValueId id) { return block.values[id].shape.size() == 2; };
    if (node.op != Op::FullyConnected || node.inputs.size() != 5 || node.outputs.size() != 1 ||
        !is_matrix(node.inputs[0]) || !is_matrix(node.inputs[1]) || !is_matrix(node.outputs[0])) {
      block.operators.push_back(node);
      continue;
    }
    node.op = Op::Conv2d;
    node.attributes.stride = node.attributes.dilation = {1, 1};
    node.attributes.pad = {0, 0, 0, 0};
    node.inputs[0] = as_image(block, node.inputs[0], false);
    Value weight = block.values[node.inputs[1]];
    // RESHAPE has no INT4, so constant weights are reshaped here and now.
    node.inputs[1] =
        weight.data && std::ranges::count(block.inputs, node.inputs[1]) == 0
            ? block.add_constant(free_name(block, weight.name + "-image"),
                                 weight.data.reshaped({weight.shape[0], 1, 1, weight.shape[1]}))
            : as_image(block, node.inputs[1], false);
    const auto position = std::ssize(block.operators);
    node.outputs[0] = as_image(block, node.outputs[0], true);
    block.operators.insert(block.operators.begin() + position, node);
  }
}

}  // namespace

Graph change_version(const Graph& graph, const Version& version) {
  Graph changed = graph;
  const bool goes_back = graph.version.release() == kDraft && version.release() < kDraft;
  if (goes_back && !has_unknown_sizes(graph) && validate(graph).valid())
    replace_by_older_forms(changed);
  changed.version = version;
  for (Block& block : changed.blocks) {
    convert_unsigned_types(block, version.release());
    if (version.release() >= kRelease1) replace_fully_connected(block);
  }
  changed = parse_graph(serialize_graph(changed, Encoding::Binary), Encoding::Binary);
  // It has no verdict to keep until its inputs are known.
  if (has_unknown_sizes(graph)) return changed;
  const Verdict before = validate(graph);
  const Verdict after = validate(changed);
  if (before.kind != after.kind || before.rule != after.rule) {
    throw Error(
        "TOSA {} cannot express this graph: it is {} in {}, and would be {}", to_string(version),
        before.valid() ? "valid" : std::string(to_string(before.kind)) + " (" + before.rule + ")",
        to_string(graph.version), to_string(after));
  }
  return changed;
}

}  // namespace tosavec
