#include "tosavec/core/graphs/shape_folding.h"

#include <algorithm>

#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/operators/rules/shape_arithmetic.h"
#include "tosavec/core/validate.h"

namespace tosavec {

bool is_folded(Op op, Release release) {
  if (release < kDraft || op == Op::ConstShape) return false;
  return op == Op::Dim || info(op).family == Family::ShapeOperators;
}

Tensor fold_operator(const OpView& view) {
  if (view.node.outputs.empty() || !broken_rules(view).empty()) return {};
  return shape_tensor(shape_result(view));
}

std::vector<Tensor> fold_shapes(const Graph& graph, const Block& block, const Level& level,
                                const std::vector<bool>& constants) {
  const auto folds = [&](const Operator& node) {
    return is_folded(node.op, graph.version.release());
  };
  if (std::ranges::none_of(block.operators, folds)) return {};
  std::vector<Tensor> folded(block.values.size());
  const Device device{level};
  for (const size_t index : schedule(block)) {
    const Operator& node = block.operators[index];
    if (!folds(node)) continue;
    if (Tensor shape = fold_operator({graph, block, node, device, {}, &constants, 0, &folded}))
      folded[node.outputs[0]] = std::move(shape);
  }
  return folded;
}

std::vector<Tensor> folded_outputs(const OpView& view) {
  std::vector<Tensor> outputs;
  for (const ValueId id : view.node.outputs) outputs.push_back((*view.folded)[id]);
  return outputs;
}

}  // namespace tosavec
