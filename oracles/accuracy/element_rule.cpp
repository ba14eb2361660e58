// The specification's bound on one floating-point result.

#include <algorithm>
#include <cmath>

#include "tosavec/core/error.h"
#include "tosavec/core/numbers/float_format.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

double ulp(const Gaps& gaps, double reference) {
  return std::isnormal(reference) ? gaps.at(reference) : 0;
}

bool is_tabulated_result(Op op, double actual, double reference) {
  if (std::isnan(reference)) return std::isnan(actual);
  return actual == reference && (op == Op::Pow || std::signbit(actual) == std::signbit(reference));
}

/// A magnitude rounded toward zero and to nearest, with no limit on the exponent. A tie goes up in
/// `nearest`: the other side is `toward_zero`.
struct Roundings {
  Roundings(DType type, double magnitude) {
    const double gap = gap_at(type, magnitude);
    toward_zero = std::isinf(magnitude) ? magnitude : std::floor(magnitude / gap) * gap;
    nearest = magnitude - toward_zero >= gap / 2 ? toward_zero + gap : toward_zero;
  }

  double toward_zero;
  double nearest;
};

/// A CAST between floating-point types rounds in either of two ways. It keeps the sign, and does
/// not saturate.
bool is_cast_of(DType type, double actual, double input) {
  if (std::isnan(input)) return std::isnan(actual);
  const Roundings rounded(type, std::abs(input));
  if (!std::isfinite(actual)) {
    const bool is_overflow = !has_infinity(type) || actual == std::copysign(kInfinity, input);
    return is_overflow && rounded.nearest > largest_finite(type);
  }
  if (std::signbit(actual) != std::signbit(input)) return false;
  if (actual == 0) return flushed(type, rounded.toward_zero) == 0;
  return std::abs(actual) == rounded.toward_zero || std::abs(actual) == rounded.nearest;
}

Range casts_of(DType type, double input) {
  const Roundings rounded(type, std::abs(input));
  Range range = Range::of(input);
  range.add(std::copysign(rounded.toward_zero, input));
  range.add(std::copysign(rounded.nearest, input));
  return with_overflow(type, with_flushed(type, range));
}

}  // namespace

bool is_within(DType type, double actual, double reference, double bound) {
  if (std::isnan(reference)) return std::isnan(actual);
  if (!std::isfinite(bound)) return true;
  if (reference < 0) actual = -actual;
  double least = std::abs(reference) - bound;
  double most = std::abs(reference) + bound;
  const double largest = largest_finite(type);
  if (!has_nan(type)) {
    // MXINT8 reaches further on its negative side.
    const double end = std::abs(round_to(type, std::copysign(kInfinity, reference)));
    return std::min(least, end) <= actual && actual <= most;
  }
  if (most > largest) most = kInfinity;
  if (std::abs(least) > largest) least = std::copysign(kInfinity, least);
  if (actual == 0 && !is_small_float(type)) return least < smallest_normal(type);
  if (std::isnan(actual) && !has_infinity(type)) return most == kInfinity;
  return least <= actual && actual <= most;
}

double absolute_error(Op op, DType type, double x, double y, double reference) {
  return FunctionBounds(type).of(op, x, y, reference);
}

ElementRule::ElementRule(const OpCall& call, const StatedBounds& stated, double largest_input)
    : op_(call.op),
      type_(call.out[0].type()),
      accuracy_(accuracy_of(call)),
      ulps_(stated.ulps.value_or(allowed_ulps(call))),
      largest_input_(largest_input),
      interpolates_(call.attrs.mode == ResizeMode::Bilinear),
      is_float_cast_(op_ == Op::Cast && accuracy_ == Accuracy::Ulp && is_float(call.in[0].type()) &&
                     ulps_ <= 0.5),
      functions_(type_),
      gaps_(type_) {
  if (accuracy_ != Accuracy::ReduceProduct) return;
  const double rounding = power_of_two(-info(type_).fraction_bits - 1);
  const auto factors = static_cast<double>(call.in[0].dim(call.attrs.axis));
  relative_error_ = std::pow(1 + rounding, factors) - 1;
}

bool ElementRule::is_tabulated(double x, double y) const {
  switch (op_) {
    case Op::Abs:
    case Op::Negate:
    case Op::Ceil:
    case Op::Floor:
    case Op::Exp:
    case Op::Log:
    case Op::Sin:
    case Op::Cos:
    case Op::Reciprocal:
    case Op::Rsqrt:
    case Op::Sigmoid:
    case Op::Tanh: return x == 0 || !std::isfinite(x);
    case Op::Pow: return (x == 0 && y > 0) || (x > 0 && y == 0);
    default: return false;
  }
}

double ElementRule::bound(double x, double y, double reference) const {
  switch (accuracy_) {
    case Accuracy::Ulp: return ulps_ * ulp(gaps_, reference);
    case Accuracy::AbsoluteError: return functions_.of(op_, x, y, reference);
    case Accuracy::ReduceProduct:
      return std::max(std::abs(reference), smallest_normal(type_)) * relative_error_;
    case Accuracy::RelativeToInput:
      if (std::isinf(reference)) return interpolates_ ? kInfinity : 0;
      return std::max(functions_.scaled(largest_input_, 20), largest_input_ * 0.006);
    case Accuracy::FromBlocks:
      if (!std::isfinite(reference) || reference == 0) return 0;
      return std::max(ulps_ * gap_at(type_, reference / y) * y, smallest_normal(type_));
    case Accuracy::Exact:
    case Accuracy::ToBlocks:
    case Accuracy::DotProduct:
    case Accuracy::InexactRescale: break;
  }
  return 0;
}

bool ElementRule::find_bounds(std::span<const double> x, std::span<const double> y,
                              std::span<const double> references, std::span<double> bounds) const {
  if (accuracy_ == Accuracy::Ulp) {
    for (size_t i = 0; i < bounds.size(); ++i) bounds[i] = ulps_ * ulp(gaps_, references[i]);
  } else {
    for (size_t i = 0; i < bounds.size(); ++i) bounds[i] = bound(x[i], y[i], references[i]);
  }
  // Every table has a row for these operands.
  const bool has_table = is_tabulated(0, 1);
  for (size_t i = 0; has_table && i < bounds.size(); ++i) {
    if (is_tabulated(x[i], y[i])) return false;
  }
  return !is_float_cast_;
}

std::optional<Violation> ElementRule::check(double x, double y, double actual,
                                            double reference) const {
  if (is_tabulated(x, y)) {
    if (is_tabulated_result(op_, actual, reference)) return std::nullopt;
    return Violation{0, 0, actual, reference, 0, "special value"};
  }
  double most = bound(x, y, reference);
  if (is_float_cast_ ? is_cast_of(type_, actual, reference)
                     : is_within(type_, actual, reference, most))
    return std::nullopt;
  if (is_float_cast_ &&
      (!std::isfinite(actual) || actual == 0 || std::abs(reference) > largest_finite(type_)))
    return Violation{0, 0, actual, round_to(type_, reference), 0, "special value"};
  if (is_float_cast_ && std::abs(actual) < std::abs(reference)) most = ulp(gaps_, reference);
  return Violation{0,
                   0,
                   actual,
                   reference,
                   most,
                   accuracy_ == Accuracy::Ulp ? fmt::format("{} ULP", ulps_)
                                              : std::string(to_string(accuracy_))};
}

Range ElementRule::allowed(double x, double y, double reference) const {
  if (std::isnan(reference)) return Range::of(reference);
  if (is_float_cast_) return casts_of(type_, reference);
  if (is_tabulated(x, y)) {
    // POW's table does not give the sign of its zero.
    return op_ == Op::Pow && reference == 0 ? Range{-0.0, 0.0} : Range::of(reference);
  }
  const double most = bound(x, y, reference);
  if (!std::isfinite(most)) return Range::anything(type_);
  // A correctly rounded result that needs no rounding is the same in every wider type. But half a
  // ULP below a power of two lies another value of the type, which the bound takes too.
  const bool is_alone = round_to(type_, reference) == reference &&
                        round_to(type_, std::abs(reference) - most) != std::abs(reference) - most;
  const bool is_exact = most == 0 || (accuracy_ == Accuracy::Ulp && ulps_ <= 0.5 && is_alone);
  Range range = Range::of(reference);
  if (!is_exact) {
    range = with_overflow(type_, {reference - most, reference + most});
    range = before_rounding(type_, range);
    range.add(reference);
  }
  range = with_flushed(type_, range);
  // No bound says anything of the sign of a zero.
  if (range.contains(0)) range.add({-0.0, 0.0});
  return range;
}

}  // namespace tosavec::oracle
