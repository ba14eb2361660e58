#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/simd/staging.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

using VI32 = hn::Vec<DI32>;

/// A floating-point format with fewer exponent bits than FP32.
template <typename Storage, int kFraction, int kBias, bool kHasInfinity>
struct SmallFloat {
  using Bits = Storage;
  static constexpr int kWidth = 8 * sizeof(Storage);
  static constexpr int kDropped = 23 - kFraction;
  static constexpr int32_t kAllOnes = (1 << (kWidth - 1)) - 1;
  static constexpr int32_t kNotFinite =
      kHasInfinity ? kAllOnes >> kFraction << kFraction : kAllOnes;
  static constexpr int32_t kRebias = (127 - kBias) << 23;
  /// The FP32 whose last place is this format's smallest subnormal.
  static constexpr int32_t kSubnormalAnchor = (127 - kBias + 1 + kDropped) << 23;

  static HWY_INLINE VI32 decode(VI32 bits) {
    const DI32 d;
    const DF32 df;
    const auto size = hn::And(bits, hn::Set(d, kAllOnes));
    const auto moved = hn::ShiftLeft<kDropped>(size);
    const auto anchor = hn::Set(d, kSubnormalAnchor);
    const auto subnormal =
        hn::BitCast(d, hn::Sub(hn::BitCast(df, hn::Or(anchor, size)), hn::BitCast(df, anchor)));
    auto result = hn::IfThenElse(hn::Lt(size, hn::Set(d, 1 << kFraction)), subnormal,
                                 hn::Add(moved, hn::Set(d, kRebias)));
    result = hn::IfThenElse(hn::Lt(size, hn::Set(d, kNotFinite)), result,
                            hn::Or(moved, hn::Set(d, 0x7F800000)));
    return hn::Or(result, hn::And(hn::ShiftLeft<32 - kWidth>(bits), hn::SignBit(d)));
  }

  static HWY_INLINE VI32 encode(VI32 bits) {
    const DI32 d;
    const DF32 df;
    const auto size = hn::AndNot(hn::SignBit(d), bits);
    const auto odd = hn::And(hn::ShiftRight<kDropped>(size), hn::Set(d, 1));
    const auto normal = hn::ShiftRight<kDropped>(
        hn::Add(hn::Add(size, hn::Set(d, (1 << (kDropped - 1)) - 1 - kRebias)), odd));
    // The sum keeps only the places of a subnormal, so the addition does the rounding.
    const auto anchor = hn::Set(d, kSubnormalAnchor);
    const auto subnormal =
        hn::Sub(hn::BitCast(d, hn::Add(hn::BitCast(df, size), hn::BitCast(df, anchor))), anchor);
    auto result = hn::IfThenElse(hn::Lt(size, hn::Set(d, kRebias + (1 << 23))), subnormal,
                                 hn::Min(normal, hn::Set(d, kNotFinite)));
    result = hn::IfThenElse(hn::Gt(size, hn::Set(d, 0x7F800000)),
                            hn::Set(d, kNotFinite | (1 << (kFraction - 1))), result);
    return hn::Or(result, hn::And(hn::ShiftRight<32 - kWidth>(bits), hn::Set(d, kAllOnes + 1)));
  }
};

struct BrainFloat {
  using Bits = uint16_t;

  static HWY_INLINE VI32 decode(VI32 bits) { return hn::ShiftLeft<16>(bits); }

  static HWY_INLINE VI32 encode(VI32 bits) {
    const DI32 d;
    const auto high = hn::ShiftRight<16>(bits);
    const auto rounded = hn::ShiftRight<16>(
        hn::Add(hn::Add(bits, hn::Set(d, 0x7FFF)), hn::And(high, hn::Set(d, 1))));
    const auto is_nan = hn::Gt(hn::AndNot(hn::SignBit(d), bits), hn::Set(d, 0x7F800000));
    return hn::IfThenElse(is_nan, hn::Or(high, hn::Set(d, 0x40)), rounded);
  }
};

/// FP4 and FP6, in which every code is a finite number. They saturate, and give 0 for NaN.
template <int kWidth, int kFraction, int kBias>
struct FiniteFloat {
  using Bits = uint8_t;
  /// Has the same codes, and more above them.
  using Wider = SmallFloat<uint8_t, kFraction, kBias, false>;
  static constexpr int32_t kSign = 1 << (kWidth - 1);

  static HWY_INLINE VI32 decode(VI32 bits) {
    const DI32 d;
    const auto sign = hn::And(hn::ShiftLeft<32 - kWidth>(bits), hn::SignBit(d));
    return hn::Or(Wider::decode(hn::And(bits, hn::Set(d, kSign - 1))), sign);
  }

  static HWY_INLINE VI32 encode(VI32 bits) {
    const DI32 d;
    const auto size = hn::AndNot(hn::SignBit(d), bits);
    const auto code = hn::Min(Wider::encode(size), hn::Set(d, kSign - 1));
    const auto sign = hn::And(hn::ShiftRight<32 - kWidth>(bits), hn::Set(d, kSign));
    return hn::IfThenZeroElse(hn::Gt(size, hn::Set(d, 0x7F800000)), hn::Or(code, sign));
  }
};

/// MXINT8, which counts steps of 1/64. It saturates, and gives 0 for NaN.
struct FixedPoint {
  using Bits = int8_t;

  static HWY_INLINE VI32 decode(VI32 bits) {
    const DF32 df;
    const auto steps = hn::ShiftRight<24>(hn::ShiftLeft<24>(bits));
    return hn::BitCast(DI32(), hn::Mul(hn::ConvertTo(df, steps), hn::Set(df, 0x1p-6F)));
  }

  static HWY_INLINE VI32 encode(VI32 bits) {
    const DF32 df;
    auto steps = hn::Mul(hn::BitCast(df, bits), hn::Set(df, 0x1p6F));
    steps = hn::IfThenZeroElse(hn::IsNaN(steps), steps);
    steps = hn::Clamp(steps, hn::Set(df, INT8_MIN), hn::Set(df, INT8_MAX));
    return hn::ConvertTo(DI32(), round_to_even(df, steps));
  }
};

/// An element with a value of the format Values in its low byte, and a scale in its high one.
template <class Values>
struct Scaled {
  using Bits = uint16_t;

  static HWY_INLINE VI32 decode(VI32 bits) {
    const DI32 d;
    const DF32 df;
    const auto exponent = hn::ShiftRight<8>(bits);
    // The least scale is subnormal in FP32, and the greatest code is NaN: both set this one bit.
    const auto is_end = hn::Or(hn::Eq(exponent, hn::Zero(d)), hn::Eq(exponent, hn::Set(d, 0xFF)));
    const auto scale =
        hn::Or(hn::ShiftLeft<23>(exponent), hn::IfThenElseZero(is_end, hn::Set(d, 1 << 22)));
    const auto value = Values::decode(hn::And(bits, hn::Set(d, 0xFF)));
    return hn::BitCast(d, hn::Mul(hn::BitCast(df, value), hn::BitCast(df, scale)));
  }
};

using E5M2 = SmallFloat<uint8_t, 2, 15, true>;
using E4M3 = SmallFloat<uint8_t, 3, 7, false>;
using E3M2 = FiniteFloat<6, 2, 3>;
using E2M3 = FiniteFloat<6, 3, 1>;
using E2M1 = FiniteFloat<4, 1, 1>;

template <typename Storage>
struct Integer {
  using Bits = Storage;
  static HWY_INLINE VI32 decode(VI32 bits) { return bits; }
  static HWY_INLINE VI32 encode(VI32 bits) { return bits; }
};

template <class Action>
void with_format(DType type, const Action& action) {
  switch (type) {
    case DType::Fp16: return action(SmallFloat<uint16_t, 10, 15, true>());
    case DType::Fp8E5M2: return action(E5M2());
    case DType::Fp8E4M3: return action(E4M3());
    case DType::Fp6E3M2: return action(E3M2());
    case DType::Fp6E2M3: return action(E2M3());
    case DType::Fp4E2M1: return action(E2M1());
    case DType::MxInt8: return action(FixedPoint());
    case DType::BlockFp8E5M2: return action(Scaled<E5M2>());
    case DType::BlockFp8E4M3: return action(Scaled<E4M3>());
    case DType::BlockFp6E3M2: return action(Scaled<E3M2>());
    case DType::BlockFp6E2M3: return action(Scaled<E2M3>());
    case DType::BlockFp4E2M1: return action(Scaled<E2M1>());
    case DType::BlockMxInt8: return action(Scaled<FixedPoint>());
    case DType::Bf16: return action(BrainFloat());
    case DType::Int16: return action(Integer<int16_t>());
    case DType::UInt16: return action(Integer<uint16_t>());
    case DType::UInt8: return action(Integer<uint8_t>());
    case DType::Bool:
    case DType::Int4:
    case DType::Int8: return action(Integer<int8_t>());
    // Nothing computes on scales alone.
    case DType::Fp8E8M0:
    // These two need no staging, and the rest do not fit 32-bit lanes.
    case DType::Int32:
    case DType::Fp32:
    case DType::Int48:
    case DType::ShapeValue:
    case DType::Int64:
    case DType::Fp64:
    case DType::Unknown: break;
  }
  no_kernel_for(type);
}

}  // namespace

const void* widen(DType type, const void* from, int64_t count, void* buffer) {
  if (!needs_staging(type)) return from;
  if (kConvertsHalves && type == DType::Fp16) {
    for_each_vector(DF32(), count, [=](auto place) HWY_ATTR {
      place.store(load_halves(place, from), DF32(), static_cast<float*>(buffer));
    });
    return buffer;
  }
  with_format(type, [=]<class Format>(Format /*format*/) HWY_ATTR {
    for_each_vector(DI32(), count, [=](auto place) HWY_ATTR {
      const auto bits = load_as(place, DI32(), static_cast<const typename Format::Bits*>(from));
      place.store(Format::decode(bits), DI32(), static_cast<int32_t*>(buffer));
    });
  });
  return buffer;
}

void narrow(DType type, const void* from, int64_t count, void* to) {
  if (!needs_staging(type)) {
    if (from != to) std::memcpy(to, from, count * 4);
    return;
  }
  if (kConvertsHalves && type == DType::Fp16) {
    return for_each_vector(DF32(), count, [=](auto place) HWY_ATTR {
      store_halves(place, place.load(DF32(), static_cast<const float*>(from)), to);
    });
  }
  with_format(type, [=]<class Format>(Format /*format*/) HWY_ATTR {
    if constexpr (requires { &Format::encode; }) {
      for_each_vector(DI32(), count, [=](auto place) HWY_ATTR {
        const auto bits = Format::encode(place.load(DI32(), static_cast<const int32_t*>(from)));
        store_low_bits(place, bits, DI32(), static_cast<typename Format::Bits*>(to));
      });
    } else {
      no_kernel_for(type);
    }
  });
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
