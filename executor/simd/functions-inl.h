// Elementary functions on FP64 lanes, accurate enough that rounding to FP32 is nearly always right.
// They use only operations that IEEE 754 defines exactly, so every target gives the same bits.

#if defined(TOSAVEC_FUNCTIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOSAVEC_FUNCTIONS_INL_H
#undef TOSAVEC_FUNCTIONS_INL_H
#else
#define TOSAVEC_FUNCTIONS_INL_H
#endif

#include <numbers>

#include "tosavec/executor/simd/series.h"
#include "tosavec/executor/simd/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {

using VF64 = hn::Vec<DF64>;

HWY_INLINE VF64 splat(double value) { return hn::Set(DF64(), value); }

/// With kFused, its last bits depend on the target.
template <bool kFused = false, size_t kTerms>
HWY_INLINE VF64 polynomial(VF64 x, const std::array<double, kTerms>& terms) {
  const auto step = [](VF64 a, VF64 b, VF64 c) HWY_ATTR {
    return kFused ? hn::MulAdd(a, b, c) : hn::Add(hn::Mul(a, b), c);
  };
  // Even and odd terms apart, which halves the chain of dependent operations.
  const VF64 square = hn::Mul(x, x);
  VF64 even = splat(terms[(kTerms - 1) / 2 * 2]);
  VF64 odd = splat(terms[kTerms / 2 * 2 - 1]);
  HWY_UNROLL(12)
  for (size_t n = (kTerms - 1) / 2 * 2; n >= 2; n -= 2)
    even = step(even, square, splat(terms[n - 2]));
  HWY_UNROLL(12)
  for (size_t n = kTerms / 2 * 2 - 1; n >= 3; n -= 2) odd = step(odd, square, splat(terms[n - 2]));
  return step(odd, x, even);
}

/// Added to a small number, it rounds it to an integer and leaves that in the low bits.
inline constexpr double kIntegerAnchor = 0x1.8p52;

/// Clamps `x` from -bound to bound. A NaN stays one.
HWY_INLINE VF64 limited(VF64 x, double bound) {
  return hn::IfThenElse(hn::Gt(magnitude(DF64(), x), splat(bound)),
                        hn::CopySignToAbs(splat(bound), x), x);
}

/// Saturates far outside the range of FP32.
HWY_INLINE VF64 exponential(VF64 x) {
  x = limited(x, 300);
  const VF64 anchored = hn::Add(hn::Mul(x, splat(std::numbers::log2e)), splat(kIntegerAnchor));
  const VF64 rest =
      hn::Sub(x, hn::Mul(hn::Sub(anchored, splat(kIntegerAnchor)), splat(std::numbers::ln2)));
  const auto power =
      hn::ShiftLeft<52>(hn::Add(hn::BitCast(DI64(), anchored), hn::Set(DI64(), 1023)));
  return hn::Mul(polynomial(rest, series::kExp), hn::BitCast(DF64(), power));
}

/// `x` must be an FP32 value, so that it is not subnormal in FP64.
HWY_INLINE VF64 logarithm(VF64 x) {
  const DF64 d;
  const DI64 di;
  // The exponent that leaves a fraction between sqrt(1/2) and sqrt(2).
  const auto bits = hn::BitCast(di, x);
  const auto exponent =
      hn::ShiftRight<52>(hn::Sub(bits, hn::BitCast(di, splat(std::numbers::sqrt2 / 2))));
  const VF64 fraction = hn::BitCast(d, hn::Sub(bits, hn::ShiftLeft<52>(exponent)));
  const VF64 whole =
      hn::Sub(hn::BitCast(d, hn::Add(exponent, hn::BitCast(di, splat(kIntegerAnchor)))),
              splat(kIntegerAnchor));
  const VF64 ratio = hn::Div(hn::Sub(fraction, splat(1)), hn::Add(fraction, splat(1)));
  VF64 result =
      hn::Add(hn::Mul(whole, splat(std::numbers::ln2)),
              hn::Mul(hn::Add(ratio, ratio), polynomial(hn::Mul(ratio, ratio), series::kAtanh)));
  const VF64 infinity = splat(std::numeric_limits<double>::infinity());
  result = hn::IfThenElse(hn::Lt(x, infinity), result, x);
  result = hn::IfThenElse(hn::Lt(x, hn::Zero(d)), nan(d), result);
  return hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Neg(infinity), result);
}

/// The sine of `angle` radians, at most about 1, plus `quarters` quarter turns.
HWY_INLINE VF64 sine_in_quadrant(VF64 angle, hn::Vec<DI64> quarters) {
  const DF64 d;
  const DI64 di;
  const VF64 square = hn::Mul(angle, angle);
  const auto odd = hn::RebindMask(d, hn::TestBit(quarters, hn::Set(di, 1)));
  const VF64 value = hn::IfThenElse(odd, polynomial(square, series::kCos),
                                    hn::Mul(angle, polynomial(square, series::kSin)));
  return hn::Xor(value, hn::And(hn::BitCast(d, hn::ShiftLeft<62>(quarters)), hn::SignBit(d)));
}

/// The sine of |x| plus `extra_quarters` quarter turns, for an FP32 value of any size.
HWY_INLINE VF64 sine_of_magnitude(VF64 x, int64_t extra_quarters) {
  const DF64 d;
  const DI64 di;
  const VF64 size = magnitude(d, x);
  const auto bits = hn::BitCast(di, size);
  const auto exponent = hn::Clamp(hn::Sub(hn::ShiftRight<52>(bits), hn::Set(di, 1023 - 127)),
                                  hn::Zero(di), hn::Set(di, 255));
  const VF64 significand = hn::BitCast(d, hn::Or(hn::And(bits, hn::Set(di, (int64_t{1} << 52) - 1)),
                                                 hn::BitCast(di, splat(0x1p23))));
  const auto piece = [&](size_t i) HWY_ATTR {
    return hn::Mul(significand, hn::GatherIndex(d, series::kQuarterTurns[i].data(), exponent));
  };
  const VF64 leading = piece(0);
  const VF64 anchored = hn::Add(leading, splat(kIntegerAnchor));
  const VF64 rest = hn::Add(
      hn::Add(hn::Sub(leading, hn::Sub(anchored, splat(kIntegerAnchor))), piece(1)), piece(2));
  const auto small = hn::Lt(size, splat(0.75));
  const VF64 angle = hn::IfThenElse(small, size, hn::Mul(rest, splat(std::numbers::pi / 2)));
  const auto quarters =
      hn::Add(hn::BitCast(di, hn::IfThenZeroElse(small, anchored)), hn::Set(di, extra_quarters));
  return hn::IfThenElse(hn::IsFinite(x), sine_in_quadrant(angle, quarters), nan(d));
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
