// Casts to and from block-scaled types. Here a range holds numbers, with their scales applied.

#include <algorithm>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/numbers/microscaling.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/enclosure/parts.h"

namespace tosavec::oracle {
namespace {

double magnitude_of(const Range& range) {
  return range.is_finite() ? std::max(-range.low, range.high) : HUGE_VAL;
}

}  // namespace

Ranges scaled_ranges(const Ranges& values, const Ranges& scales) {
  Ranges products(values.size());
  for (size_t i = 0; i < values.size(); ++i)
    products[i] = product_of(values[i], scales[i / kBlockSize]);
  return products;
}

Range around_block_value(DType type, Range range, double scale) {
  if (!range.is_finite() || !std::isfinite(scale)) return Range::anything(type);
  // Measured from the result, a ULP may be one of the next binade, and the reference is rounded.
  const double gap = gap_at(value_type(type), 2 * magnitude_of(range) / scale) * scale;
  const double error = (block_ulps(type) + 0.5) * gap;
  return {range.low - error, range.high + error};
}

Enclosure enclose_to_blocks(const OpCall& call, OperandRanges operands) {
  const DType type = call.out[0].type();
  Ranges results = *operands[0];
  if (call.op != Op::Cast) results = enclose_monotone(call, operands).outputs[0];
  for (int64_t first = 0; first < std::ssize(results); first += kBlockSize) {
    const std::span block = std::span(results).subspan(first, kBlockSize);
    double largest = 0;
    for (const Range& range : block) largest = std::max(largest, magnitude_of(range));
    double scale = microscaling::block_scale(value_type(type), largest);
    if (call.op != Op::Cast) scale = std::max(scale, scale_at(call.out[0], first));
    // The scale may be twice the reference. One below half of it only saturates, and is left out.
    for (Range& range : block) range = around_block_value(type, range, 2 * scale);
  }
  return {{std::move(results)}};
}

Enclosure enclose_from_blocks(const OpCall& call, const Ranges& input) {
  const ElementRule rule(call, {}, 0);
  Ranges results(input.size());
  for_each_index(std::ssize(input), [&](int64_t i) {
    const double scale = 2 * scale_at(call.in[0], i);
    results[i].nan = input[i].nan;
    if (!input[i].has_numbers()) return;
    results[i].add(rule.allowed(1, scale, input[i].low));
    results[i].add(rule.allowed(1, scale, input[i].high));
    results[i] = with_overflow(call.out[0].type(), results[i]);
  });
  return {{std::move(results)}};
}

}  // namespace tosavec::oracle
