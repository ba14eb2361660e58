#include "tosavec/generator/draft/value_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace tosavec {

void name_values(Block& block) {
  enum Kind : uint8_t { kInput, kConstant, kIntermediate, kResult };
  constexpr const char* kPrefixes[] = {"input", "const", "layer", "result"};
  std::vector<Kind> kinds(block.values.size(), kIntermediate);
  for (const ValueId id : block.inputs) kinds[id] = kInput;
  for (const Operator& node : block.operators) {
    if (is_constant(node)) kinds[node.outputs[0]] = kConstant;
  }
  for (const ValueId id : block.outputs) kinds[id] = kResult;
  ValueIds order(block.values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](ValueId id) { return kinds[id]; });
  size_t results = 0;
  for (size_t place = 0; place < order.size(); ++place) {
    const Kind kind = kinds[order[place]];
    // Results are numbered apart from the rest.
    const size_t number = kind == kResult ? results++ : place;
    block.values[order[place]].name = fmt::format("{}-{}", kPrefixes[kind], number);
  }
  block.reorder_values(order);
}

}  // namespace tosavec
