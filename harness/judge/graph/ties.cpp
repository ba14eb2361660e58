#include "tosavec/harness/judge/graph/ties.h"

#include <algorithm>

#include "tosavec/oracles/enclosure/enclosure.h"

namespace tosavec {

Ties find_ties(const OpCall& call, const oracle::Ranges* operand, const oracle::Ranges& results) {
  const bool is_index = (call.op == Op::Argmax || call.op == Op::Argmin) && operand != nullptr;
  Ties ties;
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    const oracle::Range& range = results[i];
    if (range.is_single()) continue;
    if (!is_index && range.high - range.low != 1) return {};
    ties.push_back(
        {i, is_index ? oracle::possible_winners(call, *operand, i)
                     : Ints{static_cast<int64_t>(range.low), static_cast<int64_t>(range.high)}});
  }
  return ties;
}

int64_t count_ways(const Ties& ties, int64_t most) {
  int64_t ways = 1;
  for (const Tie& tie : ties) ways = std::min(ways * std::ssize(tie.values), most + 1);
  return ways;
}

Tensor with_ties_gone(const Tensor& value, const Ties& ties, int64_t way) {
  Tensor gone = value.clone();
  for (const auto& [element, values] : ties) {
    const int64_t own = std::ranges::find(values, value.integer(element)) - values.begin();
    gone.set_integer(element, values[(own + way) % std::ssize(values)]);
    way /= std::ssize(values);
  }
  return gone;
}

}  // namespace tosavec
