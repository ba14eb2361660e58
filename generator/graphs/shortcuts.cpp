#include "tosavec/generator/graphs/shortcuts.h"

#include <algorithm>
#include <cmath>

namespace tosavec::graphs {
namespace {

/// Further apart than rounding or a flushed subnormal could make them.
bool clearly_differ(const Tensor& a, const Tensor& b) {
  if (!is_float(a.type())) return !identical(a, b);
  for (int64_t i = 0; i < a.size(); ++i) {
    const double x = a.number(i);
    const double y = b.number(i);
    if (std::isnan(x) != std::isnan(y) || std::isinf(x) != std::isinf(y)) return true;
    const double room = std::min(std::abs(x), std::abs(y)) / 8 + smallest_normal(a.type());
    if (std::abs(x - y) > room) return true;
  }
  return false;
}

bool shortcut_is_seen(const Chain& chain, ValueId result, ValueId earlier, const Level& level) {
  const ValueIds& outputs = chain.graph.main().outputs;
  if (std::ranges::count(outputs, result) > 0)
    return clearly_differ(chain.values[result], chain.values[earlier]);
  Graph changed = chain.graph;
  for (Operator& node : changed.main().operators)
    std::ranges::replace(node.inputs, result, earlier);
  const Tensors inputs = take_inputs(changed);
  const RunResult run = Executor().run(changed, inputs, {{level}});
  for (size_t i = 0; i < run.outputs.size(); ++i) {
    if (clearly_differ(run.outputs[i], chain.values[outputs[i]])) return true;
  }
  return false;
}

}  // namespace

int64_t unseen_shortcuts(const Chain& chain, const Level& level) {
  const Block& block = chain.graph.main();
  int64_t unseen = 0;
  for (const Operator& node : block.operators) {
    if (is_constant(node)) continue;
    const ValueId result = node.outputs[0];
    for (ValueId earlier = 0; earlier < result; ++earlier) {
      const bool is_alike = block.values[earlier].type == block.values[result].type &&
                            block.values[earlier].shape == block.values[result].shape;
      if (is_alike && !shortcut_is_seen(chain, result, earlier, level)) ++unseen;
    }
  }
  return unseen;
}

}  // namespace tosavec::graphs
