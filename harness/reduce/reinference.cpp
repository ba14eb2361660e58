#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/reduce/steps.h"

namespace tosavec {
namespace {

/// Moves RESIZE's border so that its last step is whole again.
void fit_border(Block& block, const Operator& node) {
  const auto operand = [&](size_t index) {
    return block.values[node.inputs[index]].data.integers();
  };
  const Shape& shape = block.values[node.inputs[0]].shape;
  const Ints scale = operand(1);
  const Ints offset = operand(2);
  Ints border = operand(3);
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t travel = (shape[axis + 1] - 1) * scale[2 * axis] - offset[axis] + border[axis];
    border[axis] -= travel % scale[2 * axis + 1];
  }
  block.values[node.inputs[3]].data = shape_tensor(border);
}

/// Flattens the tensor if RESHAPE's target no longer fits it.
void fit_target(Block& block, const Operator& node) {
  if (node.inputs.size() != 2 || node.outputs.size() != 1) return;
  const int64_t count = element_count(block.values[node.inputs[0]].shape);
  Value& target = block.values[node.inputs[1]];
  if (target.type != DType::ShapeValue) return;
  if (count == element_count(block.values[node.outputs[0]].shape)) return;
  target.data = shape_tensor({count});
  target.shape = {1};
}

/// Makes what follows from the inputs and attributes follow again.
void reinfer(Graph& graph, const Device& device) {
  Block& block = graph.main();
  for (const size_t index : schedule(block)) {
    const Operator& node = block.operators[index];
    if (node.op == Op::Reshape) fit_target(block, node);
    const std::vector<const Rule*> broken = broken_rules({graph, block, node, device});
    if (!broken.empty() && broken[0]->name == rule::kResizeOutputShapeNonInteger &&
        !broken.back()->structural)
      fit_border(block, node);
    reinfer_outputs(graph, node, device);
  }
}

/// Puts the computed shapes of `candidate` as far off as those of `graph` are.
void copy_shape_errors(const Graph& graph, const Device& device, Graph& candidate) {
  Graph mended = graph;
  reinfer(mended, device);
  for (ValueId id = 0; id < graph.main().values.size(); ++id) {
    const Shape& wrong = graph.main().values[id].shape;
    const Shape& right = mended.main().values[id].shape;
    Value& value = candidate.main().values[id];
    if (value.data || wrong.size() != right.size() || wrong.size() != value.shape.size()) continue;
    for (size_t axis = 0; axis < wrong.size(); ++axis)
      value.shape[axis] += wrong[axis] - right[axis];
  }
}

}  // namespace

bool offer_reinferred(Search& search, Graph candidate) {
  if (search.is_valid()) {
    reinfer(candidate, search.device());
    return search.offer(std::move(candidate));
  }
  // In a graph that is not valid, a shape that does not follow may be the very point.
  if (search.offer(candidate)) return true;
  reinfer(candidate, search.device());
  if (search.offer(candidate)) return true;
  copy_shape_errors(search.graph(), search.device(), candidate);
  return search.offer(std::move(candidate));
}

}  // namespace tosavec
