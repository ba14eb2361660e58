#include <algorithm>
#include <cmath>

#include "tosavec/core/block_scaling.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/rescale_terms.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

/// Joins the judgements that judge(begin, end) makes of the pieces of a tensor.
template <typename Judge>
Judgement judge_in_pieces(int64_t count, Judge judge) {
  std::vector<Judgement> pieces(count / kPieceSteps + 1);
  for_each_piece(count, 1, [&](int64_t begin, int64_t end) {
    pieces[begin / kPieceSteps] = judge(begin, end);
  });
  Judgement all;
  for (const Judgement& piece : pieces) all.add(piece);
  return all;
}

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

Judgement judge_reals(const OpCall& call, const Tensor& reference, const StatedBounds& stated) {
  const Tensor& output = call.out[0];
  const double largest_input = call.op == Op::Resize ? largest_finite_magnitude(call.in[0]) : 0;
  const ElementRule rule(call, stated, largest_input);
  const bool has_x = call.op == Op::Pow || call.in[0].shape() == output.shape();
  return judge_in_pieces(output.size(), [&](int64_t begin, int64_t end) {
    Judgement judgement;
    for_each_position(output.shape(), begin, end, [&](const Ints& position, int64_t offset) {
      const double actual = output.number(offset);
      const double expected = reference.number(offset);
      // Every rule takes the reference itself, though some mind the sign of a zero.
      if (actual == expected && std::signbit(actual) == std::signbit(expected))
        return judgement.measure.add(output.type(), actual, expected, 0);
      const auto operand = [&](const Tensor& tensor) {
        return tensor.number(broadcast_offset(tensor, output, position, offset));
      };
      const double x = has_x ? operand(call.in[0]) : 0;
      const double y = second_operand(call, position, offset);
      judgement.measure.add(output.type(), actual, expected, rule.bound(x, y, expected));
      if (std::optional<Violation> wrong = rule.check(x, y, actual, expected)) {
        wrong->element = offset;
        judgement.add(*std::move(wrong));
      }
    });
    return judgement;
  });
}

}  // namespace

double second_operand(const OpCall& call, const Ints& position, int64_t offset) {
  if (call.op == Op::Cast && is_block_scaled(call.in[0].type()))
    return scale_at(call.in[0], offset);
  if (call.op != Op::Pow) return 0;
  return call.in[1].number(broadcast_offset(call.in[1], call.out[0], position, offset));
}

InexactRange inexact_rescale_range(const OpCall& call, int64_t index) {
  const RescaleTerms terms(call, index);
  const double scaled =
      std::ldexp(static_cast<double>(terms.value) * static_cast<double>(terms.multiplier),
                 static_cast<int>(-terms.shift));
  const double centre = scaled + static_cast<double>(terms.output_zp);
  const double bound = 0.5 + (3 * std::abs(scaled) + std::abs(centre)) * 0x1p-24;
  const auto clipped = [&](double value) {
    return std::clamp(value, static_cast<double>(terms.output_range.min),
                      static_cast<double>(terms.output_range.max));
  };
  return {clipped(std::ceil(centre - bound)), clipped(std::floor(centre + bound)), clipped(centre),
          bound};
}

double largest_magnitude(const Tensor& tensor) {
  double largest = 0;
  for (int64_t i = 0; i < tensor.size(); ++i)
    largest = larger(largest, std::abs(tensor.number(i)), NanMode::Propagate);
  return largest;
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
