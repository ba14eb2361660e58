#include "tosavec/core/operators/rules/unstated_rules.h"

#include <algorithm>

#include "tosavec/core/graphs/operator_checks.h"
#include "tosavec/core/validate.h"

namespace tosavec {

bool is_unstated(Op op, const Rule& rule) {
  if (op == Op::CastToBlockScaled && rule.name == "ScaleShapeMismatch") return true;
  const bool on_other_axes = rule.name == "DimensionMismatch" || rule.name == "RankMismatch";
  return on_other_axes && (op == Op::Concat || info(op).family == Family::Reduction);
}

bool breaks_only_unstated_rules(const Graph& graph, const Device& device) {
  bool any = false;
  bool only = true;
  for_each_operator(graph, device, [&](const OpView& view) {
    for (const Rule* rule : broken_rules(view)) {
      any = true;
      only &= is_unstated(view.node.op, *rule);
    }
  });
  return any && only && std::ranges::all_of(graph.blocks, [&](const Block& block) {
           return validate_wiring(block, graph.version.release()).valid();
         });
}

}  // namespace tosavec
