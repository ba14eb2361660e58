#include "tosavec/core/graphs/needed_release.h"

#include <algorithm>

#include "tosavec/core/validate.h"

namespace tosavec {

Release first_release_naming(const Graph& graph) {
  Release first = kRelease1;
  const auto need = [&](const Releases& releases) {
    // DIM was in 0.80, and came back after 1.0.
    first = std::max(first, releases.except == kRelease1 ? kRelease1 + 1 : releases.first);
  };
  for (const Block& block : graph.blocks) {
    for (const Value& value : block.values) need(info(value.type).releases);
    for (const Operator& node : block.operators) {
      need(info(node.op).releases);
      for (const AttributeField& field : info(node.op).attributes) {
        const auto* flag = std::get_if<bool Attributes::*>(&field.member);
        if (flag != nullptr && node.attributes.**flag) need(field.releases);
      }
    }
  }
  return first;
}

bool needs_more_than_1_0(const Graph& graph) {
  if (graph.version.release() <= kRelease1) return false;
  if (first_release_naming(graph) > kRelease1) return true;
  Graph released = graph;
  released.version = {};
  return validate(released).rule != validate(graph).rule;
}

}  // namespace tosavec
