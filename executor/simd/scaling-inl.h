// A 32-bit value times a 32-bit multiplier, rounded and shifted, without leaving 32-bit lanes.

#if defined(TOSAVEC_SCALING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOSAVEC_SCALING_INL_H
#undef TOSAVEC_SCALING_INL_H
#else
#define TOSAVEC_SCALING_INL_H
#endif

#include "tosavec/executor/simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {

/// The low 32 bits of (a * b + addend) >> 31.
HWY_INLINE hn::Vec<DI32> multiply_high(hn::Vec<DI32> a, hn::Vec<DI32> b, int64_t addend) {
  const DI32 d;
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(d,
                 static_cast<int32_t>((int64_t{hn::GetLane(a)} * hn::GetLane(b) + addend) >> 31));
#else
  const hn::ScalableTag<uint64_t> wide;
  const auto product = [=](hn::Vec<DI32> x, hn::Vec<DI32> y) HWY_ATTR {
    return hn::BitCast(hn::ScalableTag<uint64_t>(),
                       hn::Add(hn::MulEven(x, y), hn::Set(DI64(), addend)));
  };
  const auto even = product(a, b);
  const auto odd = product(hn::BitCast(d, hn::ShiftRight<32>(hn::BitCast(wide, a))),
                           hn::BitCast(d, hn::ShiftRight<32>(hn::BitCast(wide, b))));
  return hn::OddEven(hn::BitCast(d, hn::Add(odd, odd)), hn::BitCast(d, hn::ShiftRight<31>(even)));
#endif
}

/// (a * b + addend) >> 32, where all are taken as unsigned.
HWY_INLINE hn::Vec<DI32> unsigned_high_half(hn::Vec<DI32> a, hn::Vec<DI32> b, uint64_t addend) {
  const DI32 d;
  const hn::RebindToUnsigned<DI32> du;
  const auto x = hn::BitCast(du, a);
  const auto y = hn::BitCast(du, b);
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(d,
                 static_cast<int32_t>((uint64_t{hn::GetLane(x)} * hn::GetLane(y) + addend) >> 32));
#else
  const hn::ScalableTag<uint64_t> wide;
  const auto even = hn::Add(hn::MulEven(x, y), hn::Set(wide, addend));
  const auto odd = hn::Add(hn::MulEven(hn::DupOdd(x), hn::DupOdd(y)), hn::Set(wide, addend));
  return hn::OddEven(hn::BitCast(d, odd), hn::DupOdd(hn::BitCast(d, even)));
#endif
}

/// (value * multiplier + half) >> (32 + further), where half is half of the result's last place.
HWY_INLINE hn::Vec<DI32> scale_once(hn::Vec<DI32> value, hn::Vec<DI32> multiplier,
                                    hn::Vec<DI32> further) {
  const auto halves = hn::Shr(multiply_high(value, multiplier, 0), further);
  return hn::ShiftRight<1>(hn::Add(halves, hn::Set(DI32(), 1)));
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
