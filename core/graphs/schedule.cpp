#include "tosavec/core/graphs/schedule.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>

namespace tosavec {
namespace {

/// As nearly every file is. `awaited` marks the values that some operator makes.
bool is_in_order(const Block& block, std::vector<bool> awaited) {
  for (const Operator& node : block.operators) {
    if (std::ranges::any_of(node.inputs, [&](ValueId id) { return awaited[id]; })) return false;
    for (const ValueId id : node.outputs) awaited[id] = false;
  }
  return true;
}

}  // namespace

std::vector<size_t> schedule(const Block& block) {
  std::vector<bool> produced(block.values.size());
  for (const Operator& node : block.operators) {
    for (const ValueId id : node.outputs) produced[id] = block.values[id].variable.empty();
  }
  if (is_in_order(block, produced)) {
    std::vector<size_t> order(block.operators.size());
    std::iota(order.begin(), order.end(), 0);
    return order;
  }
  std::vector<std::vector<size_t>> readers(block.values.size());
  std::vector<size_t> waiting_for(block.operators.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t index = 0; index < block.operators.size(); ++index) {
    for (const ValueId id : block.operators[index].inputs) {
      if (!produced[id]) continue;
      readers[id].push_back(index);
      ++waiting_for[index];
    }
    if (waiting_for[index] == 0) ready.push(index);
  }
  std::vector<size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const ValueId id : block.operators[order.back()].outputs) {
      for (const size_t reader : readers[id]) {
        if (--waiting_for[reader] == 0) ready.push(reader);
      }
      readers[id].clear();
    }
  }
  return order;
}

}  // namespace tosavec
