// Changes to operand lists, types, shapes and subgraphs.

#include <utility>

#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/generator/illegal/mutation_parts.h"

namespace tosavec {
namespace {

using List = ValueIds Operator::*;

/// A value that makes the operator's inputs or outputs wrong when it is put in front of them.
ValueId extra_operand(Block& block, const Operator& node, List list) {
  const OperatorInfo& entry = info(node.op);
  const bool is_input = list == &Operator::inputs;
  const size_t listed = is_input ? entry.inputs.size() : entry.outputs.size();
  const bool has_any_length =
      listed != (node.*list).size() || entry.family == Family::ControlFlow || node.op == Op::Custom;
  if (is_input && !has_any_length && !node.inputs.empty()) return node.inputs[0];
  Value extra = block.values[node.inputs.empty() ? node.outputs[0] : node.inputs[0]];
  extra.name = "extra";
  // A list of any length can only be wrong by naming a tensor that does not exist.
  extra.declared = !has_any_length;
  if (!is_input || has_any_length) extra.data = {};
  return block.add_value(extra);
}

void add_list_mutations(Mutations& all) {
  for (const List list : {&Operator::inputs, &Operator::outputs}) {
    all.emplace_back([list](Graph& /*graph*/, Operator& node) {
      if (!(node.*list).empty()) (node.*list).erase((node.*list).begin());
    });
    all.emplace_back([list](Graph& graph, Operator& node) {
      const ValueId extra = extra_operand(graph.main(), node, list);
      (node.*list).insert((node.*list).begin(), extra);
    });
  }
  all.emplace_back([](Graph& /*graph*/, Operator& node) { node.inputs.clear(); });
}

/// Sets the first dimension of the operator's result, and of every tensor of `shape`, so that
/// they still agree.
void set_first_dimensions(Graph& graph, const Operator& node, const Shape& shape, int64_t size) {
  const Value* result = node.outputs.empty() ? nullptr : &graph.main().values[node.outputs[0]];
  for (Block& block : graph.blocks) {
    for (Value& value : block.values) {
      if (value.shape != shape && &value != result) continue;
      if (value.shape.empty() || value.type == DType::ShapeValue) continue;
      Shape changed = value.shape;
      changed[0] = size;
      redefine(value, value.type, changed);
    }
  }
}

void add_subgraph_mutations(Mutations& all, size_t index) {
  all.emplace_back([=](Graph& graph, Operator& /*node*/) {
    graph.blocks[index].add_input("extra-input", DType::Int32, {2});
  });
  for (const auto& [type, shape] : {std::pair{DType::Int32, Shape{}}, {DType::Bool, Shape{2}}}) {
    all.emplace_back([=, type = type, shape = shape](Graph& graph, Operator& /*node*/) {
      Block& block = graph.blocks[index];
      block.outputs.back() = block.add_constant("other-output", Tensor::zeros(type, shape));
    });
  }
}

}  // namespace

void add_value_mutations(Mutations& all, const Graph& graph, Op op, ValueId id) {
  const Value& value = graph.main().values[id];
  const bool takes_any_type = info(op).family == Family::DataNodes ||
                              info(op).rows[0].types.empty() ||
                              (op == Op::Dim && graph.version.release() >= kDraft);
  const auto change = [&](DType type, const Shape& shape) {
    all.emplace_back([=](Graph& changed, Operator& node) {
      redefine(changed.main().values[id], type, shape);
      for (Operator& other : changed.main().operators) {
        const bool makes_it =
            other.inputs.empty() && other.op != Op::Variable && other.outputs == ValueIds{id};
        if (makes_it && &other != &node)
          other.op = type == DType::ShapeValue ? Op::ConstShape : Op::Const;
      }
    });
  };
  for (const DType type : {DType::Bool, DType::Int4, DType::Int8, DType::Int16, DType::Int32,
                           DType::Int48, DType::Fp16, DType::Fp32}) {
    if (type != value.type) change(type, value.shape);
  }
  // A shape in place of a tensor. Other readers may not even load that, so it is only for the
  // operators to which no type of tensor is wrong.
  if (takes_any_type && value.type != DType::ShapeValue) change(DType::ShapeValue, {2});
  const auto change_shape = [&](const std::function<void(Shape&)>& edit) {
    Shape shape = value.shape;
    edit(shape);
    change(value.type, shape);
  };
  if (value.type != DType::ShapeValue || op == Op::ConstShape) {
    change_shape([](Shape& shape) { shape.insert(shape.begin(), 1); });
    if (value.shape.size() < 5) change_shape([](Shape& shape) { shape.resize(5, 1); });
    if (!value.shape.empty()) change_shape([](Shape& shape) { shape.pop_back(); });
    if (value.shape.size() > 1) change_shape([](Shape& shape) { shape.clear(); });
  }
  if (value.shape.empty()) change(value.type, {2});
  for (size_t axis = 0; axis < value.shape.size(); ++axis) {
    change_shape([=](Shape& shape) { ++shape[axis]; });
    if (value.shape[axis] > 2) change_shape([=](Shape& shape) { --shape[axis]; });
  }
}

void add_operands_mutations(Mutations& all, const Graph& graph, const ValueIds& ids) {
  if (ids.empty()) return;
  const ValueId last = ids.back();
  all.emplace_back(
      [last](Graph& changed, Operator& /*node*/) { changed.main().values[last].variable.clear(); });
  all.emplace_back(
      [last](Graph& changed, Operator& /*node*/) { changed.main().values[last].data = {}; });
  const Shape shape = graph.main().values[ids[0]].shape;
  for (const int64_t size : {0, 1 << 30}) {
    all.emplace_back(
        [=](Graph& changed, Operator& node) { set_first_dimensions(changed, node, shape, size); });
  }
}

Mutations structure_mutations(const Graph& graph, const Operator& node) {
  Mutations all;
  add_list_mutations(all);
  add_attribute_mutations(all, graph, node);
  const ValueIds inputs = first_few(node.inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    add_value_mutations(all, graph, node.op, inputs[i]);
    const Operand& operand = info(node.op).input(i);
    const bool is_parameter =
        operand.compile_time_constant || operand.form == Operand::Form::ShapeInput;
    if (is_parameter && graph.main().values[inputs[i]].data)
      add_constant_mutations(all, graph, node, inputs[i]);
  }
  for (const ValueId id : first_few(node.outputs)) add_value_mutations(all, graph, node.op, id);
  add_operands_mutations(all, graph, inputs);
  add_operands_mutations(all, graph, first_few(node.outputs));
  if (node.op == Op::Resize) add_resize_mutations(all);
  for (size_t index = 1; index < std::min<size_t>(graph.blocks.size(), 3); ++index)
    add_subgraph_mutations(all, index);
  if (graph.version.release() >= kDraft) add_draft_mutations(all, graph, node);
  return all;
}

}  // namespace tosavec
