#include "tosavec/core/schedule.h"

#include <functional>
#include <queue>

namespace tosavec {

std::vector<size_t> schedule(const Block& block) {
  std::vector<bool> produced(block.values.size());
  for (const Operator& node : block.operators) {
    for (const ValueId id : node.outputs) produced[id] = block.values[id].variable.empty();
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
