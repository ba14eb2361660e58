#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "tosavec/core/float_format.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/rescale_terms.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

/// How far a result may lie from its reference, toward zero and away from it.
struct Tolerance {
  double toward_zero = 0;
  double away = 0;
};

bool within(DType type, double actual, double reference, Tolerance tolerance) {
  if (std::isnan(reference)) return std::isnan(actual);
  if (!std::isfinite(tolerance.away)) return true;
  if (reference < 0) actual = -actual;
  double least = std::abs(reference) - tolerance.toward_zero;
  double most = std::abs(reference) + tolerance.away;
  const double largest = largest_finite(type);
  if (most > largest) most = kInfinity;
  if (std::abs(least) > largest) least = std::copysign(kInfinity, least);
  if (actual == 0 && !is_fp8(type)) return least < smallest_normal(type);
  if (std::isnan(actual) && type == DType::Fp8E4M3) return most == kInfinity;
  return least <= actual && actual <= most;
}

double ulp(DType type, double reference) {
  if (!std::isnormal(reference)) return 0;
  return std::ldexp(std::max(std::ldexp(1.0, std::ilogb(reference)), smallest_normal(type)),
                    -info(type).fraction_bits);
}

/// `factor` units of rounding at `magnitude`, and no less than `floor` units at 1.
double scaled_error(DType type, double magnitude, double factor, double floor = 0,
                    double bits_divisor = 1) {
  if (!std::isfinite(factor) && magnitude == 0) return 0;
  double scale = std::max(std::abs(magnitude), smallest_normal(type));
  if (floor > 0) scale = std::max(floor / factor, scale);
  return std::exp2(-info(type).fraction_bits / bits_divisor) * scale * factor;
}

/// True where the specification gives the result outright, in an operator's table of special
/// values.
bool is_tabulated(Op op, double x, double y) {
  switch (op) {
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

bool is_tabulated_result(Op op, double actual, double reference) {
  if (std::isnan(reference)) return std::isnan(actual);
  return actual == reference && (op == Op::Pow || std::signbit(actual) == std::signbit(reference));
}

std::optional<Violation> check_integer(const OpCall& call, const Tensor& reference, int64_t i) {
  if (call.out[0].bits(i) == reference.bits(i)) return std::nullopt;
  const auto value_in = [&](const Tensor& tensor) {
    return static_cast<double>(extended(tensor, i, call.attrs.output_unsigned));
  };
  const double actual = value_in(call.out[0]);
  if (accuracy_of(call.op, call.attrs, reference.type()) != Accuracy::InexactRescale)
    return Violation{0, i, actual, value_in(reference), 0, "exact"};
  const InexactRange range = inexact_rescale_range(call, i);
  if (actual >= range.least && actual <= range.most) return std::nullopt;
  return Violation{
      0, i, actual, range.centre, range.bound, std::string(to_string(Accuracy::InexactRescale))};
}

class RealJudge {
 public:
  RealJudge(const OpCall& call, const StatedBounds& stated)
      : call_(call),
        type_(call.out[0].type()),
        accuracy_(accuracy_of(call.op, call.attrs, type_)),
        ulps_(stated.ulps.value_or(allowed_ulps(call.op))),
        largest_input_(accuracy_ == Accuracy::RelativeToInput ? largest_magnitude(call.in[0]) : 0) {
  }

  [[nodiscard]] std::optional<Violation> check(const Ints& position, int64_t offset,
                                               double reference) const {
    const double actual = call_.out[0].number(offset);
    const bool binary = call_.op == Op::Pow;
    const bool elementwise = call_.in[0].shape() == call_.out[0].shape();
    const double x = binary ? operand(0, position) : elementwise ? call_.in[0].number(offset) : 0;
    const double y = binary ? operand(1, position) : 0;
    if (is_tabulated(call_.op, x, y)) {
      if (is_tabulated_result(call_.op, actual, reference)) return std::nullopt;
      return Violation{0, offset, actual, reference, 0, "special value"};
    }
    const Tolerance allowed = tolerance(x, y, reference);
    if (within(type_, actual, reference, allowed)) return std::nullopt;
    return Violation{0,
                     offset,
                     actual,
                     reference,
                     std::abs(actual) < std::abs(reference) ? allowed.toward_zero : allowed.away,
                     accuracy_ == Accuracy::Ulp ? fmt::format("{} ULP", ulps_)
                                                : std::string(to_string(accuracy_))};
  }

 private:
  [[nodiscard]] double operand(size_t index, const Ints& position) const {
    return call_.in[index].number(offset_of(call_.in[index].shape(), position));
  }

  [[nodiscard]] Tolerance tolerance(double x, double y, double reference) const {
    double bound = 0;
    if (accuracy_ == Accuracy::Ulp) {
      bound = ulps_ * ulp(type_, reference);
      // Between floating-point types a CAST may also round toward zero.
      if (call_.op == Op::Cast && is_float(call_.in[0].type()))
        return {ulp(type_, reference), bound};
    } else if (accuracy_ == Accuracy::AbsoluteError) {
      bound = absolute_error(call_.op, type_, x, y, reference);
    } else if (accuracy_ == Accuracy::ReduceProduct) {
      const double rounding = std::ldexp(1.0, -info(type_).fraction_bits - 1);
      const auto factors = static_cast<double>(call_.in[0].dim(call_.attrs.axis));
      bound = std::max(std::abs(reference), smallest_normal(type_)) *
              (std::pow(1 + rounding, factors) - 1);
    } else if (accuracy_ == Accuracy::RelativeToInput) {
      bound = std::max(scaled_error(type_, largest_input_, 20), largest_input_ * 0.006);
    }
    return {bound, bound};
  }

  const OpCall& call_;
  DType type_;
  Accuracy accuracy_;
  double ulps_;
  double largest_input_;
};

}  // namespace

double absolute_error(Op op, DType type, double x, double y, double reference) {
  const double exp_error = type == DType::Fp32 ? 3 : 1;
  switch (op) {
    case Op::Exp: return scaled_error(type, reference, exp_error + 2 * std::abs(x));
    case Op::Log: return scaled_error(type, reference, 5, 0.5);
    case Op::Sigmoid: return scaled_error(type, reference, 2 * (1 + std::abs(x)));
    case Op::Tanh: return scaled_error(type, reference, 4 * (exp_error + 2 * std::abs(x)), 0.5);
    case Op::Cos: return scaled_error(type, 1 + std::abs(x), 1, 0, 2);
    case Op::Sin:
      return std::max(scaled_error(type, x, 2, 0, 2), std::numbers::pi * smallest_normal(type));
    default: {
      const double exponent = y * std::log(std::abs(x));
      const double exponent_error = scaled_error(type, exponent, 5.5, std::abs(0.55 * y));
      return std::abs(reference) * std::expm1(exponent_error) +
             scaled_error(type, reference, exp_error + 2 * std::abs(exponent + exponent_error));
    }
  }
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

std::optional<Violation> judge_elements(const OpCall& call, const Tensor& reference,
                                        const StatedBounds& stated) {
  std::optional<Violation> first;
  if (!is_float(reference.type())) {
    for (int64_t i = 0; i < reference.size(); ++i) gather(first, check_integer(call, reference, i));
    return first;
  }
  const RealJudge real_judge(call, stated);
  for_each_position(reference.shape(), [&](const Ints& position, int64_t offset) {
    gather(first, real_judge.check(position, offset, reference.number(offset)));
  });
  return first;
}

}  // namespace tosavec::oracle
