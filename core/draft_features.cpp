#include "tosavec/core/draft_features.h"

#include <algorithm>

#include "tosavec/core/validate.h"

namespace tosavec {

bool names_draft_feature(const Graph& graph) {
  const auto is_draft_operator = [](const Operator& node) {
    return info(node.op).releases.first == kDraft || node.op == Op::Dim ||
           (node.op == Op::Cast && node.attributes.input_unsigned);
  };
  return std::ranges::any_of(graph.blocks, [&](const Block& block) {
    return std::ranges::any_of(block.operators, is_draft_operator) ||
           std::ranges::any_of(block.values, is_draft_type, &Value::type);
  });
}

bool needs_draft(const Graph& graph) {
  if (graph.version.release() < kDraft) return false;
  if (names_draft_feature(graph)) return true;
  Graph released = graph;
  released.version = {};
  return validate(released).rule != validate(graph).rule;
}

}  // namespace tosavec
