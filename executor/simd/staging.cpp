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
    case DType::Fp8E5M2: return action(SmallFloat<uint8_t, 2, 15, true>());
    case DType::Fp8E4M3: return action(SmallFloat<uint8_t, 3, 7, false>());
    case DType::Bf16: return action(BrainFloat());
    case DType::Int16: return action(Integer<int16_t>());
    case DType::UInt16: return action(Integer<uint16_t>());
    case DType::UInt8: return action(Integer<uint8_t>());
    case DType::Bool:
    case DType::Int4:
    case DType::Int8: return action(Integer<int8_t>());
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
    for_each_vector(DI32(), count, [=](auto place) HWY_ATTR {
      const auto bits = Format::encode(place.load(DI32(), static_cast<const int32_t*>(from)));
      store_low_bits(place, bits, DI32(), static_cast<typename Format::Bits*>(to));
    });
  });
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
