// The transcendental operators.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/kernels/function_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/functions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

template <VF64 (*kFunction)(VF64)>
void map_function(const OpCall& call) {
  map_unary(call, DF64(), [](DF64 /*d*/, VF64 x) HWY_ATTR { return kFunction(x); });
}

VF64 sine(VF64 x) { return hn::Xor(sine_of_magnitude(x, 0), hn::And(x, hn::SignBit(DF64()))); }

VF64 cosine(VF64 x) { return sine_of_magnitude(x, 1); }

VF64 inverse_root(VF64 x) { return hn::Div(splat(1), hn::Sqrt(x)); }

VF64 sigmoid(VF64 x) { return hn::Div(splat(1), hn::Add(splat(1), exponential(hn::Neg(x)))); }

VF64 hyperbolic_tangent(VF64 x) {
  const VF64 size = magnitude(DF64(), x);
  const VF64 growth = exponential(hn::Add(size, size));
  const VF64 value = hn::CopySign(hn::Div(hn::Sub(growth, splat(1)), hn::Add(growth, splat(1))), x);
  // Near zero the subtraction cancels, and tanh(x) rounds to x.
  return hn::IfThenElse(hn::Lt(size, splat(0x1p-13)), x, value);
}

VF64 error_function(VF64 x) {
  // From 4 on the result rounds to 1.
  x = limited(x, 4);
  const VF64 square = hn::Mul(x, x);
  return hn::Mul(hn::Mul(x, splat(2 * std::numbers::inv_sqrtpi)),
                 hn::Mul(exponential(hn::Neg(square)), polynomial(square, series::kErf)));
}

/// Before 1.0 POW takes any operands, with the results of IEEE 754's pow.
HWY_INLINE VF64 extend_power(DF64 d, VF64 x, VF64 y, VF64 of_magnitude) {
  const auto whole = hn::Eq(round_to_even(d, y), y);
  const VF64 half = hn::Mul(y, splat(0.5));
  const auto odd = hn::AndNot(hn::Eq(round_to_even(d, half), half), whole);
  const auto one = hn::Or(hn::Eq(y, hn::Zero(d)),
                          hn::Or(hn::Eq(x, splat(1)), hn::And(hn::Eq(x, splat(-1)), whole)));
  VF64 result = hn::IfThenElse(one, splat(1), of_magnitude);
  result = hn::IfThenElse(odd, hn::CopySign(result, x), result);
  return hn::IfThenElse(hn::AndNot(whole, hn::And(hn::Lt(x, hn::Zero(d)), hn::IsFinite(x))), nan(d),
                        result);
}

void power(const OpCall& call) {
  map_binary(call, DF64(), [wide_domain = call.attrs.wide_domain](DF64 d, VF64 x, VF64 y) HWY_ATTR {
    const VF64 result = exponential(hn::Mul(y, logarithm(magnitude(d, x))));
    if (wide_domain) return extend_power(d, x, y, result);
    const VF64 zero = hn::Zero(d);
    const auto defined = hn::Or(hn::Gt(x, zero), hn::And(hn::Eq(x, zero), hn::Gt(y, zero)));
    require_none(d, hn::Not(hn::And(defined, hn::And(hn::IsFinite(x), hn::IsFinite(y)))),
                 rule::kPowDomain);
    return result;
  });
}

}  // namespace

void add_function_kernels(Kernels& kernels) {
  kernels[Op::Exp] = map_function<exponential>;
  kernels[Op::Log] = map_function<logarithm>;
  kernels[Op::Sin] = map_function<sine>;
  kernels[Op::Cos] = map_function<cosine>;
  kernels[Op::Rsqrt] = map_function<inverse_root>;
  kernels[Op::Sigmoid] = map_function<sigmoid>;
  kernels[Op::Tanh] = map_function<hyperbolic_tangent>;
  kernels[Op::Erf] = map_function<error_function>;
  kernels[Op::Pow] = power;
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
