#include "tosavec/core/formats/versions/older_forms.h"

#include <algorithm>
#include <set>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/graphs/shape_folding.h"
#include "tosavec/core/validate.h"

namespace tosavec {
namespace {

class Rewriter {
 public:
  Rewriter(const Graph& graph, Block& block) : block_(block) {
    const std::vector<Tensor> folded = fold_shapes(graph, block, kLevelNone, find_constants(block));
    for (ValueId id = 0; id < block.values.size(); ++id) {
      names_.insert(block.values[id].name);
      if (!folded.empty() && folded[id]) block.values[id].data = folded[id];
    }
  }

  void rewrite() && {
    for (Operator& node : std::exchange(block_.operators, {})) {
      if (is_folded(node.op, kDraft)) {
        if (!node.outputs.empty()) add({Op::ConstShape, {}, {}, node.outputs, node.location});
      } else if (node.op == Op::Matmul || node.op == Op::MatmulT) {
        add_product(std::move(node));
      } else {
        add(plain_form_of(std::move(node)));
      }
    }
  }

 private:
  void add(Operator node) { block_.operators.push_back(std::move(node)); }

  [[nodiscard]] Shape shape_of(ValueId id) const { return block_.values[id].shape; }

  std::string name_after(ValueId id) {
    std::string name = fmt::format("{}-{}", block_.values[id].name, block_.values.size());
    while (!names_.insert(name).second) name += "_";
    return name;
  }

  ValueId add_like(ValueId id, const Shape& shape) {
    return block_.add_value({name_after(id), block_.values[id].type, shape});
  }

  /// Adds a RESHAPE or a TILE.
  void add_with_shape(Op op, ValueId from, const Ints& numbers, ValueId to) {
    add({op, {}, {from, block_.add_constant(name_after(from), shape_tensor(numbers))}, {to}});
  }

  ValueId reshaped(ValueId id, const Shape& shape) {
    if (shape_of(id) == shape) return id;
    const ValueId result = add_like(id, shape);
    add_with_shape(Op::Reshape, id, shape, result);
    return result;
  }

  /// An operand of a product as one list of matrices, broadcast to `batches`.
  ValueId as_batches(ValueId id, const Shape& batches) {
    Shape shape = shape_of(id);
    shape.insert(shape.begin(), batches.size() + 2 - shape.size(), 1);
    Shape whole = shape;
    std::ranges::copy(batches, whole.begin());
    if (whole != shape) {
      Ints multiples(shape.size());
      std::ranges::transform(whole, shape, multiples.begin(), std::divides<>());
      const ValueId aligned = reshaped(id, shape);
      id = add_like(id, whole);
      add_with_shape(Op::Tile, aligned, multiples, id);
    }
    return reshaped(id, {element_count(batches), shape[shape.size() - 2], shape.back()});
  }

  void add_product(Operator node) {
    const ValueId output = node.outputs[0];
    const Shape result = shape_of(output);
    const Shape batches(result.begin(), result.end() - 2);
    node.inputs[0] = as_batches(node.inputs[0], batches);
    node.inputs[1] = as_batches(node.inputs[1], batches);
    if (std::exchange(node.op, Op::Matmul) == Op::MatmulT) {
      const ValueId b = node.inputs[1];
      node.inputs[1] = add_like(b, {shape_of(b)[0], shape_of(b)[2], shape_of(b)[1]});
      add({Op::Transpose, {.perms = {0, 2, 1}}, {b}, {node.inputs[1]}});
    }
    if (result.size() == 3) return add(std::move(node));
    node.outputs[0] =
        add_like(output, {element_count(batches), result[batches.size()], result.back()});
    add(node);
    add_with_shape(Op::Reshape, node.outputs[0], result, output);
  }

  [[nodiscard]] Operator plain_form_of(Operator node) const {
    const OperatorInfo& entry = info(node.op);
    if (node.op == Op::AvgPool2dAdaptive || node.op == Op::MaxPool2dAdaptive) {
      for (size_t i = node.inputs.size(); entry.inputs[--i].stands_for != nullptr;) {
        node.attributes.*entry.inputs[i].stands_for = block_.values[node.inputs[i]].data.integers();
        node.inputs.pop_back();
      }
      node.op = entry.plain_form.value();
    }
    if (node.attributes.block_size == BlockSize::One) node.op = entry.plain_form.value();
    if (node.op == Op::RowGather && block_.values[node.inputs[2]].data.integer(0) == 1) {
      node.op = Op::Gather;
      node.inputs.pop_back();
    }
    return node;
  }

  Block& block_;
  std::set<std::string> names_;
};

}  // namespace

void replace_by_older_forms(Graph& graph) {
  for (Block& block : graph.blocks) Rewriter(graph, block).rewrite();
}

}  // namespace tosavec
