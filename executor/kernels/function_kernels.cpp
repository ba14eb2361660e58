// The transcendental operators.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/kernels/function_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/estimates-inl.h"
#include "tosavec/executor/simd/functions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

template <VF64 (*kFunction)(VF64)>
void map_function(const OpCall& call) {
  map_unary(call, DF64(), [](DF64 /*d*/, VF64 x) HWY_ATTR { return kFunction(x); });
}

#if HWY_NATIVE_FMA
using DRounded = hn::Rebind<float, DF64>;

/// An estimate in FP32. Clears the lanes of `is_sure` where it is too near a tie, or NaN.
HWY_INLINE hn::Vec<DRounded> rounded(VF64 estimate, hn::Mask<DRounded>& is_sure) {
  const DRounded d;
  const auto nearer = hn::DemoteTo(d, hn::Mul(estimate, splat(1 - estimates::kError)));
  const auto further = hn::DemoteTo(d, hn::Mul(estimate, splat(1 + estimates::kError)));
  is_sure = hn::And(is_sure, hn::Eq(nearer, further));
  return nearer;
}

/// Four vectors at a time, as each is one long chain of operations that wait for the last.
template <VF64 (*kFunction)(VF64), VF64 (*kEstimate)(VF64)>
void estimate_chunk(const Chunk& chunk) {
  const DF64 d;
  const DRounded floats;
  const int64_t n = lanes(d);
  for (int64_t at = 0; at < chunk.count; at += 4 * n) {
    const float* from = static_cast<const float*>(chunk.in[0]) + at;
    float* to = static_cast<float*>(chunk.out) + at;
    if (at + 4 * n <= chunk.count) {
      auto is_sure = hn::FirstN(floats, n);
      const auto first = rounded(kEstimate(load_as(Whole{0}, d, from)), is_sure);
      const auto second = rounded(kEstimate(load_as(Whole{n}, d, from)), is_sure);
      const auto third = rounded(kEstimate(load_as(Whole{2 * n}, d, from)), is_sure);
      const auto fourth = rounded(kEstimate(load_as(Whole{3 * n}, d, from)), is_sure);
      if (HWY_LIKELY(hn::AllTrue(floats, is_sure))) {
        hn::StoreU(first, floats, to);
        hn::StoreU(second, floats, to + n);
        hn::StoreU(third, floats, to + 2 * n);
        hn::StoreU(fourth, floats, to + 3 * n);
        continue;
      }
    }
    for_each_vector(d, std::min(4 * n, chunk.count - at), [=](auto place) HWY_ATTR {
      store_result<DF64>(place, kFunction(load_as(place, d, from)), to);
    });
  }
}
#endif

/// The same results as map_function(), mostly from an estimate: see estimates-inl.h.
template <VF64 (*kFunction)(VF64), VF64 (*kEstimate)(VF64)>
void map_estimated(const OpCall& call) {
#if HWY_NATIVE_FMA
  for_each_chunk(call.in, call.out[0], {}, estimate_chunk<kFunction, kEstimate>);
#else
  map_function<kFunction>(call);
#endif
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
  kernels[Op::Exp] = map_estimated<exponential, estimates::exponential>;
  kernels[Op::Log] = map_function<logarithm>;
  kernels[Op::Sin] = map_estimated<sine, estimates::sine>;
  kernels[Op::Cos] = map_estimated<cosine, estimates::cosine>;
  kernels[Op::Rsqrt] = map_function<inverse_root>;
  kernels[Op::Sigmoid] = map_estimated<sigmoid, estimates::sigmoid>;
  kernels[Op::Tanh] = map_estimated<hyperbolic_tangent, estimates::hyperbolic_tangent>;
  kernels[Op::Erf] = map_estimated<error_function, estimates::error_function>;
  kernels[Op::Pow] = power;
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
