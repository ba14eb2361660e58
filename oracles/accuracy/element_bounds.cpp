#include <algorithm>
#include <cmath>

#include "tosavec/core/block_scaling.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

Judgement judge_integers(const OpCall& call, const Tensor& reference) {
  if (identical(call.out[0], reference)) return {};
  const DType type = reference.type();
  const bool is_exact = accuracy_of(call) == Accuracy::Exact;
  return judge_in_pieces(reference.size(), [&](int64_t begin, int64_t end) {
    Judgement judgement;
    for (int64_t i = begin; i < end; ++i) {
      const auto actual = static_cast<double>(extended(call.out[0], i, call.attrs.output_unsigned));
      const auto expected = static_cast<double>(extended(reference, i, call.attrs.output_unsigned));
      if (call.out[0].bits(i) == reference.bits(i)) {
        judgement.measure.signal += expected * expected;
      } else if (is_exact) {
        judgement.measure.add(type, actual, expected, 0);
        Violation wrong{0, i, actual, expected, 0, "exact"};
        if (type == DType::Int64) wrong.integers = {call.out[0].integer(i), reference.integer(i)};
        judgement.add(std::move(wrong));
      } else {
        const InexactRange range = inexact_rescale_range(call, i);
        judgement.measure.add(type, actual, range.centre, range.bound);
        const std::string rule(to_string(Accuracy::InexactRescale));
        if (actual < range.least || actual > range.most)
          judgement.add(Violation{0, i, actual, range.centre, range.bound, rule});
      }
    }
    return judgement;
  });
}

/// ElementRule's `x` for a run of the output.
Run<double> first_operands(const OpCall& call, int64_t first, int64_t count) {
  if (call.op == Op::Pow || call.in[0].shape() == call.out[0].shape())
    return {call.in[0], call.out[0].shape(), first, count};
  return {count, 0.0};
}

Run<double> second_operands(const OpCall& call, int64_t first, int64_t count) {
  if (call.op == Op::Pow) return {call.in[1], call.out[0].shape(), first, count};
  Run<double> scales(count, 0.0);
  const bool has_scales = call.op == Op::Cast && is_block_scaled(call.in[0].type());
  for (int64_t i = 0; has_scales && i < count; ++i) scales[i] = scale_at(call.in[0], first + i);
  return scales;
}

Judgement judge_reals(const OpCall& call, const Tensor& reference, const StatedBounds& stated) {
  const Tensor& output = call.out[0];
  const double largest_input = call.op == Op::Resize ? largest_finite_magnitude(call.in[0]) : 0;
  const ElementRule rule(call, stated, largest_input);
  return judge_in_pieces(output.size(), [&](int64_t begin, int64_t end) {
    Judgement judgement;
    for_each_run(begin, end, [&](int64_t first, int64_t count) {
      const Run<double> actual(output, first, count);
      const Run<double> expected(reference, first, count);
      if (judgement.measure.add_if_same(actual, expected)) return;
      const Run<double> x = first_operands(call, first, count);
      const Run<double> y = second_operands(call, first, count);
      Run<double> bounds(count);
      if (rule.find_bounds(x, y, expected, bounds) &&
          judgement.measure.add_if_plain(output.type(), actual, expected, bounds))
        return;
      for (int64_t i = 0; i < count; ++i) {
        judgement.measure.add(output.type(), actual[i], expected[i], bounds[i]);
        // Every rule takes the reference itself, though some mind the sign of a zero.
        if (actual[i] == expected[i] && std::signbit(actual[i]) == std::signbit(expected[i]))
          continue;
        if (std::optional<Violation> wrong = rule.check(x[i], y[i], actual[i], expected[i])) {
          wrong->element = first + i;
          judgement.add(*std::move(wrong));
        }
      }
    });
    return judgement;
  });
}

}  // namespace

InexactRange inexact_rescale_range(const OpCall& call, int64_t index) {
  const Attributes& attrs = call.attrs;
  const int64_t value = extended(call.in[0], index, attrs.input_unsigned) -
                        extended(call.in[3], 0, attrs.input_unsigned);
  const int64_t channel = index % call.in[1].size();
  const double scaled = std::ldexp(static_cast<double>(value) * call.in[1].number(channel),
                                   static_cast<int>(-call.in[2].integer(channel)));
  const double centre =
      scaled + static_cast<double>(extended(call.in[4], 0, attrs.output_unsigned));
  const double bound = 0.5 + (3 * std::abs(scaled) + std::abs(centre)) * 0x1p-24;
  const IntegerRange range = integer_range(call.out[0].type(), attrs.output_unsigned);
  const auto clipped = [&](double number) {
    return std::clamp(number, static_cast<double>(range.min), static_cast<double>(range.max));
  };
  return {clipped(std::ceil(centre - bound)), clipped(std::floor(centre + bound)), clipped(centre),
          bound};
}

double largest_finite_magnitude(const Tensor& tensor) {
  double largest = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (std::isfinite(tensor.number(i))) largest = std::max(largest, std::abs(tensor.number(i)));
  }
  return largest;
}

Judgement judge_elements(const OpCall& call, const Tensor& reference, const StatedBounds& stated) {
  return is_float(reference.type()) ? judge_reals(call, reference, stated)
                                    : judge_integers(call, reference);
}

}  // namespace tosavec::oracle
