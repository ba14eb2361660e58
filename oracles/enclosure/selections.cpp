// Operators that move elements, pick among them, or blend them with positive weights.

#include <algorithm>
#include <array>
#include <cfloat>

#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/accuracy/other_readings.h"
#include "tosavec/oracles/enclosure/parts.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

bool may_be_nan_or_number(const Range& range) { return range.nan && range.has_numbers(); }

/// The oracle's results with value(range) for every element of the data.
template <typename Value>
Tensors result_at(const OpCall& call, OperandRanges operands, Value value) {
  Tensors inputs(call.in.begin(), call.in.end());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (operands[i] != nullptr) inputs[i] = tensor_from(inputs[i], *operands[i], value);
  }
  return reference_of(call.on(inputs, call.out));
}

/// Far past any finite element, with room for sums.
constexpr double kHuge = DBL_MAX / 64;

bool may_be_infinite_or_not(const Range& range) {
  return range.low < range.high && (std::isinf(range.low) || std::isinf(range.high));
}

/// An infinite end makes a blend NaN where its weight is 0, and so says nothing of the finite
/// values before it. These are the results there, and the NaN that infinities may give.
std::array<Tensors, 3> blends_near_infinity(const OpCall& call, OperandRanges operands) {
  const auto at_finite = [&](double (*end_of)(const Range&)) {
    return result_at(call, operands, [=](const Range& range) {
      const double end = end_of(range);
      return may_be_infinite_or_not(range) ? std::clamp(end, -kHuge, kHuge) : end;
    });
  };
  return {at_finite(low_of), at_finite(high_of), result_at(call, operands, [](const Range& range) {
            return may_be_infinite_or_not(range) ? kNan : low_of(range);
          })};
}

/// Adds RESIZE's bound, or the zeros of either sign that a minimum or maximum may give.
void widen(const OpCall& call, const Ranges& input, Ranges& results) {
  double largest_input = 0;
  for (const Range& range : input) {
    if (range.has_numbers() && !(range.is_single() && std::isinf(range.low))) {
      const double size = std::max(-range.low, range.high);
      largest_input = std::max(largest_input, std::min(size, kHuge));
    }
  }
  const ElementRule rule(call, {}, largest_input);
  for_each_index(std::ssize(results), [&](int64_t i) {
    const Range ends = results[i];
    if (!ends.has_numbers()) return;
    results[i].add(rule.allowed(1, 0, ends.low));
    results[i].add(rule.allowed(1, 0, ends.high));
  });
}

/// Numbers and NaN in the order in which ARGMAX or ARGMIN ranks them.
Range rank_of(Range range, const OpCall& call) {
  if (call.op == Op::Argmin) range = {-range.high, -range.low, range.nan};
  Range rank;
  if (range.has_numbers())
    rank = {std::clamp(range.low, -DBL_MAX, DBL_MAX), std::clamp(range.high, -DBL_MAX, DBL_MAX)};
  if (range.nan) rank.add(call.attrs.nan_mode == NanMode::Ignore ? -kInfinity : kInfinity);
  return rank;
}

}  // namespace

Enclosure enclose_monotone(const OpCall& call, OperandRanges operands) {
  Enclosure all;
  for (const Tensor& output : call.out) all.outputs.emplace_back(output.size());
  const auto add = [&](const Tensors& more) {
    for (size_t output = 0; output < more.size(); ++output) {
      for_each_index(more[output].size(),
                     [&](int64_t i) { all.outputs[output][i].add(more[output].number(i)); });
    }
  };
  add(result_at(call, operands, low_of));
  add(result_at(call, operands, high_of));

  const bool nan_is_open = std::ranges::any_of(operands, [](const Ranges* ranges) {
    return ranges != nullptr && std::ranges::any_of(*ranges, may_be_nan_or_number);
  });
  const bool compares =
      call.op == Op::MaxPool2d || call.op == Op::ReduceMax || call.op == Op::ReduceMin;
  if (nan_is_open) {
    add(result_at(call, operands, [](const Range& range) { return range.nan ? kNan : range.low; }));
  }
  if (nan_is_open && compares && call.attrs.nan_mode == NanMode::Ignore) {
    // An element that is ignored counts no more than the infinity that always loses.
    const bool is_least = call.op == Op::ReduceMin;
    add(result_at(call, operands, [=](const Range& range) {
      if (may_be_nan_or_number(range)) return is_least ? kInfinity : -kInfinity;
      return is_least ? high_of(range) : low_of(range);
    }));
  }
  const bool interpolates = accuracy_of(call) == Accuracy::RelativeToInput;
  if (interpolates && call.attrs.mode == ResizeMode::Bilinear &&
      std::ranges::any_of(*operands[0], may_be_infinite_or_not)) {
    for (const Tensors& blend : blends_near_infinity(call, operands)) add(blend);
  }
  if (is_float(call.out[0].type()) && (compares || interpolates))
    widen(call, *operands[0], all.outputs[0]);
  return all;
}

Ints possible_winners(const OpCall& call, const Ranges& input, int64_t offset) {
  const Shape& shape = call.in[0].shape();
  const int64_t length = shape[call.attrs.axis];
  const int64_t stride = element_count(std::span(shape).subspan(call.attrs.axis + 1));
  const int64_t start = offset / stride * stride * length + offset % stride;
  const auto rank = [&](int64_t i) { return rank_of(input[start + i * stride], call); };
  // The first element that is sure to reach the highest that any is sure to reach.
  int64_t leader = 0;
  for (int64_t i = 1; i < length; ++i) {
    if (rank(i).low > rank(leader).low) leader = i;
  }
  Ints winners;
  for (int64_t i = 0; i < length; ++i) {
    const double own = rank(i).high;
    const double to_beat = rank(leader).low;
    const bool may_beat = may_order_zeros(call) ? before(to_beat, own) : own > to_beat;
    if (may_beat || (i <= leader && own == to_beat)) winners.push_back(i);
  }
  return winners;
}

Enclosure enclose_argmax(const OpCall& call, const Ranges& input) {
  Ranges results(call.out[0].size());
  for_each_index(std::ssize(results), [&](int64_t offset) {
    for (const int64_t index : possible_winners(call, input, offset))
      results[offset].add(static_cast<double>(index));
  });
  return {{std::move(results)}};
}

}  // namespace tosavec::oracle
