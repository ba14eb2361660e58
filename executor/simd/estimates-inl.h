// Quick estimates of the elementary functions, for targets with a fused multiply-add. Each is
// within kError of what functions-inl.h gives, or NaN. Where all of that range rounds to one FP32
// value, the estimate has the very bits of the slow way, and otherwise the slow way is taken.

#if defined(TOSAVEC_ESTIMATES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOSAVEC_ESTIMATES_INL_H
#undef TOSAVEC_ESTIMATES_INL_H
#else
#define TOSAVEC_ESTIMATES_INL_H
#endif

#include "tosavec/executor/simd/functions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE::estimates {

/// Relative. About one result in 3,000 is this near a tie.
inline constexpr double kError = 0x1p-36;

/// e^(x * kFactor) = power * (1 + growth), where `power` is one of 2.
template <int kFactor>
HWY_INLINE void split_exponential(VF64 x, VF64& power, VF64& growth) {
  constexpr double kDoublings = kFactor * std::numbers::log2e;
  x = limited(x, 300);
  const VF64 anchor = splat(kIntegerAnchor + 1023);
  const VF64 anchored = hn::MulAdd(x, splat(kDoublings), anchor);
  const VF64 half_rest = hn::MulSub(x, splat(kDoublings), hn::Sub(anchored, anchor));
  const VF64 rest = hn::Add(half_rest, half_rest);
  power = hn::BitCast(DF64(), hn::ShiftLeft<52>(hn::BitCast(DI64(), anchored)));
  growth = hn::Mul(rest, polynomial<true>(rest, series::kGrowthFit));
}

HWY_INLINE VF64 exponential(VF64 x) {
  VF64 power = x;
  VF64 growth = x;
  split_exponential<1>(x, power, growth);
  return hn::MulAdd(power, growth, power);
}

HWY_INLINE VF64 sigmoid(VF64 x) {
  VF64 power = x;
  VF64 growth = x;
  split_exponential<-1>(x, power, growth);
  return hn::Div(splat(1), hn::MulAdd(power, growth, hn::Add(power, splat(1))));
}

HWY_INLINE VF64 hyperbolic_tangent(VF64 x) {
  VF64 power = x;
  VF64 growth = x;
  split_exponential<2>(magnitude(DF64(), x), power, growth);
  // e^2x - 1, in which nothing cancels near zero.
  const VF64 rise = hn::MulAdd(power, growth, hn::Sub(power, splat(1)));
  return hn::CopySignToAbs(hn::Div(rise, hn::Add(rise, splat(2))), x);
}

HWY_INLINE VF64 error_function(VF64 x) {
  x = limited(x, 4);
  const VF64 position = hn::MulSub(hn::Mul(x, splat(0.125)), x, splat(1));
  return hn::Mul(x, polynomial<true>(position, series::kErfFit));
}

/// The sine of |x|, or with kCosine its cosine.
template <bool kCosine>
HWY_INLINE VF64 wave(VF64 x) {
  const DF64 d;
  // What pi has beyond the nearest double.
  constexpr double kRestOfPi = 0x1.1a62633145c07p-53;
  const VF64 size = magnitude(d, x);
  const VF64 lead = splat(kCosine ? 0.5 : 0);
  const VF64 anchored =
      hn::Add(hn::MulAdd(size, splat(std::numbers::inv_pi), lead), splat(kIntegerAnchor));
  const VF64 half_turns = hn::Sub(hn::Sub(anchored, splat(kIntegerAnchor)), lead);
  const VF64 angle = hn::NegMulAdd(half_turns, splat(kRestOfPi),
                                   hn::NegMulAdd(half_turns, splat(std::numbers::pi), size));
  const VF64 sign = hn::BitCast(d, hn::ShiftLeft<63>(hn::BitCast(DI64(), anchored)));
  const VF64 value = hn::Mul(angle, polynomial<true>(hn::Mul(angle, angle), series::kSin));
  return hn::IfThenElse(hn::Lt(size, splat(0x1p20)), hn::Xor(value, sign), nan(d));
}

HWY_INLINE VF64 sine(VF64 x) { return hn::Xor(wave<false>(x), hn::And(x, hn::SignBit(DF64()))); }

HWY_INLINE VF64 cosine(VF64 x) { return wave<true>(x); }

}  // namespace tosavec::HWY_NAMESPACE::estimates
HWY_AFTER_NAMESPACE();

#endif
