// Changes that break the rules of the 1.1 draft. They come last, and only for the draft, as a
// mutation's position is part of the suites of other versions.

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/illegal/mutation_parts.h"

namespace tosavec {
namespace {

/// The constant becomes an input of the graph.
void make_input(Graph& graph, Operator& node, ValueId id) {
  Block& block = graph.main();
  // The constant stays, unread, so that no operator changes its place.
  Value copy = block.values[id];
  copy.name = "extra-" + std::to_string(block.values.size());
  const ValueId input = block.add_value(copy);
  block.inputs.push_back(input);
  std::ranges::replace(node.inputs, id, input);
}

/// Every operand that holds blocks loses half of one, so that they still agree.
void cut_blocks(Graph& graph, Operator& node) {
  const std::vector<bool> constants = find_constants(graph.main());
  for (const ValueId& id : node.inputs) {
    const DType type = graph.main().values[id].type;
    Shape shape = graph.main().values[id].shape;
    if (type == DType::Fp8E8M0 || !has_whole_blocks(shape)) continue;
    // Or its CONST would break the rule first.
    if (is_block_scaled(type) && id < constants.size() && constants[id])
      make_input(graph, node, id);
    shape.back() -= kBlockSize / 2;
    redefine(graph.main().values[id], type, shape);
  }
}

/// Values grow along an axis, and their scales with them.
Mutation grow_planes(ValueId values, ValueId scales, size_t axis) {
  return [=](Graph& graph, Operator& /*node*/) {
    std::vector<Value>& all = graph.main().values;
    Shape shape = all[values].shape;
    shape[axis] += axis + 1 == shape.size() ? kBlockSize : 3;
    redefine(all[values], all[values].type, shape);
    redefine(all[scales], all[scales].type, scale_shape(shape));
  };
}

void slice_inside_block(Graph& graph, const Operator& node) {
  std::vector<Value>& values = graph.main().values;
  Shape size = values[node.inputs[0]].shape;
  Ints start(size.size());
  start.back() = kBlockSize / 2;
  size.back() = kBlockSize;
  values[node.inputs[1]].data = shape_tensor(start);
  values[node.inputs[2]].data = shape_tensor(size);
}

/// The last two axes change places, and both hold whole blocks.
void transpose_blocks(Graph& graph, Operator& node) {
  Value& input = graph.main().values[node.inputs[0]];
  redefine(input, input.type, {2 * kBlockSize, kBlockSize});
  node.attributes.perms = {1, 0};
}

/// The first `count` inputs that hold data, and all outputs, lose their first axis.
Mutation empty_operands(size_t count) {
  return [count](Graph& graph, Operator& node) {
    const auto empty = [&](ValueId id) {
      Value& value = graph.main().values[id];
      if (value.shape.empty()) return;
      Shape shape = value.shape;
      shape[0] = 0;
      redefine(value, value.type, shape);
    };
    for (size_t i = 0; i < std::min(count, node.inputs.size()); ++i) {
      const Operand& operand = info(node.op).input(i);
      if (operand.form != Operand::Form::Tensor && operand.form != Operand::Form::Optional)
        continue;
      // A CONST would break the rule first.
      if (std::ranges::count(graph.main().inputs, node.inputs[i]) == 0)
        make_input(graph, node, node.inputs[i]);
      empty(node.inputs[i]);
    }
    std::ranges::for_each(node.outputs, empty);
    const bool reshapes = info(node.op).plain_form.value_or(node.op) == Op::Reshape;
    if (reshapes && node.inputs.size() > 1 && !node.outputs.empty()) {
      std::vector<Value>& values = graph.main().values;
      values[node.inputs[1]].data = shape_tensor(values[node.outputs[0]].shape);
    }
  };
}

Mutation set_output_shape(const Shape& shape) {
  return
      [shape](Graph& graph, Operator& node) { graph.main().values[node.outputs[0]].shape = shape; };
}

/// Every element of the operand becomes the least of its type.
void make_least(Value& value, const Shape& shape) {
  redefine(value, value.type, shape);
  for (int64_t i = 0; i < value.data.size(); ++i)
    value.data.set_integer(i, integer_range(value.type).min);
}

/// One sum of INT8 products, long enough to pass 32 bits.
void overflow_product(Graph& graph, const Operator& node) {
  constexpr int64_t kTerms = (1 << 17) + 1;
  std::vector<Value>& values = graph.main().values;
  make_least(values[node.inputs[0]], {1, 1, kTerms});
  make_least(values[node.inputs[1]],
             node.op == Op::Matmul ? Shape{1, kTerms, 1} : Shape{1, 1, kTerms});
  for (const ValueId id : {node.inputs[2], node.inputs[3]}) values[id].data = stand_in(values[id]);
}

/// The same with one window of INT16.
void overflow_pool(Graph& graph, Operator& node) {
  const Ints kernel{257, 256};
  std::vector<Value>& values = graph.main().values;
  make_least(values[node.inputs[0]], {1, kernel[0], kernel[1], 1});
  if (node.op == Op::AvgPool2d) {
    node.attributes.kernel = kernel;
  } else {
    values[node.inputs[3]].data = shape_tensor(kernel);
  }
}

}  // namespace

void add_draft_data_mutations(Mutations& all, const Graph& graph, const Operator& node) {
  if (node.inputs.size() != info(node.op).inputs.size() || node.inputs.empty()) return;
  const DType type = graph.main().values[node.inputs[0]].type;
  const Op op = info(node.op).plain_form.value_or(node.op);
  if (type == DType::Int8 && (op == Op::Matmul || op == Op::MatmulT))
    all.emplace_back(overflow_product);
  if (type == DType::Int16 && op == Op::AvgPool2d) all.emplace_back(overflow_pool);
}

void add_draft_mutations(Mutations& all, const Graph& graph, const Operator& node) {
  const Block& block = graph.main();
  const ValueIds inputs = first_few(node.inputs);
  for (size_t i = 0; i < node.inputs.size() && !info(node.op).inputs.empty(); ++i) {
    const ValueId id = node.inputs[i];
    const Value& value = block.values[id];
    const Operand& operand = info(node.op).input(i);
    if (!value.data || (i >= inputs.size() && operand.form == Operand::Form::List)) continue;
    // The window of a convolution comes after the operands that are changed in every version.
    if (i >= inputs.size()) {
      add_constant_mutations(all, graph, node, id);
      add_value_mutations(all, graph, node.op, id);
    }
    if (operand.role == Operand::Role::Scale && operand.form == Operand::Form::Tensor) {
      for (size_t axis = 0; axis < block.values[node.inputs[i - 1]].shape.size(); ++axis)
        all.push_back(grow_planes(node.inputs[i - 1], id, axis));
    }
    if (value.type == DType::ShapeValue) {
      all.emplace_back([id](Graph& changed, Operator& /*node*/) {
        redefine(changed.main().values[id], DType::ShapeValue, {0});
      });
    } else if (operand.compile_time_constant) {
      all.emplace_back([id](Graph& changed, Operator& own) { make_input(changed, own, id); });
    }
  }
  if (node.inputs.empty()) return;
  all.emplace_back(cut_blocks);
  for (const size_t count : {size_t{2}, node.inputs.size()}) all.push_back(empty_operands(count));
  // A loop's first operand may be its counter, which has no axes.
  if (node.op == Op::WhileLoop) add_operands_mutations(all, graph, {node.inputs.back()});
  if (info(node.op).family == Family::ShapeOperators && !node.outputs.empty()) {
    all.push_back(set_output_shape({1, 1}));
    all.push_back(set_output_shape({1 << 28}));
  }
  if (!is_block_scaled(block.values[node.inputs[0]].type)) return;
  if (node.op == Op::Slice) all.emplace_back(slice_inside_block);
  if (node.op == Op::Transpose) all.emplace_back(transpose_blocks);
}

}  // namespace tosavec
