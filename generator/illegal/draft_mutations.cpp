// Changes that break the rules of the 1.1 draft. They come last, and only for the draft, as a
// mutation's position is part of the suites of other versions.

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/graph_edits.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/generator/illegal/mutation_parts.h"

namespace tosavec {
namespace {

/// The constant becomes an input of the graph.
void make_input(Graph& graph, Operator& node, ValueId id) {
  Block& block = graph.main();
  // The constant stays, unread, so that no operator changes its place.
  Value copy = block.values[id];
  copy.name = "extra";
  const ValueId input = block.add_value(copy);
  block.inputs.push_back(input);
  std::ranges::replace(node.inputs, id, input);
}

/// Every operand that holds blocks loses half of one, so that they still agree.
void cut_blocks(Graph& graph, const Operator& node) {
  for (const ValueId id : node.inputs) {
    Value& value = graph.main().values[id];
    if (value.type == DType::Fp8E8M0 || !has_whole_blocks(value.shape)) continue;
    Shape shape = value.shape;
    shape.back() -= kBlockSize / 2;
    redefine(value, value.type, shape);
  }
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

}  // namespace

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
  if (!is_block_scaled(block.values[node.inputs[0]].type)) return;
  if (node.op == Op::Slice) all.emplace_back(slice_inside_block);
  if (node.op == Op::Transpose) all.emplace_back(transpose_blocks);
}

}  // namespace tosavec
