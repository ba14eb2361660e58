// CAST to a block-scaled type. The scale is found on the bits of each block's largest magnitude.

#include <bit>

#include "tosavec/core/block_scaling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/kernels/block_cast_kernel.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

constexpr int32_t kInfinityBits = 0x7F800000;
constexpr int32_t kSmallestNormalBits = 0x00800000;
constexpr int32_t kNanScale = 0xFF;

/// The least magnitude that rounds past the largest value of `type`.
float first_overflow(DType type) {
  switch (type) {
    // Here the tie itself still rounds down, to the even 448.
    case DType::Fp8E4M3: return 0x1.d00002p8F;
    case DType::Fp8E5M2: return 61440;
    case DType::Fp6E3M2: return 30;
    case DType::Fp6E2M3: return 7.75;
    case DType::Fp4E2M1: return 7;
    case DType::MxInt8: return 255.0 / 128;
    default: no_kernel_for(type);
  }
}

/// The code of the least scale that brings the magnitude with these bits below `overflow`'s.
int32_t scale_code(int32_t largest, int32_t overflow) {
  if (largest >= kInfinityBits) return kNanScale;
  // Only MXINT8 is so narrow that a subnormal can overflow it under the least scale.
  if (largest < kSmallestNormalBits)
    return std::bit_cast<float>(largest) >= std::bit_cast<float>(overflow) * 0x1p-127F ? 1 : 0;
  // Each step of the scale is one step of the exponent field.
  return std::clamp(((largest - overflow) >> 23) + 1 + 127, 0, kNanScale - 1);
}

/// 2^(127 - code), or NaN.
float inverse_of(int32_t code) {
  if (code == kNanScale) return std::numeric_limits<float>::quiet_NaN();
  return code == kNanScale - 1 ? 0x1p-127F : std::bit_cast<float>((254 - code) << 23);
}

/// Divides one block by its scale, and returns the scale's code.
HWY_INLINE int32_t scale_block(const float* values, int32_t overflow, float* scaled) {
  const hn::CappedTag<float, kBlockSize> d;
  const hn::RebindToSigned<decltype(d)> di;
  auto largest = hn::Zero(di);
  for_each_vector(d, kBlockSize, [&](auto place) HWY_ATTR {
    largest = hn::Max(largest, hn::BitCast(di, magnitude(d, place.load(d, values))));
  });
  const int32_t code = scale_code(hn::GetLane(hn::MaxOfLanes(di, largest)), overflow);
  const float inverse = inverse_of(code);
  for_each_vector(d, kBlockSize, [=](auto place) HWY_ATTR {
    // The sign of a NaN that a product makes differs between processors.
    const auto factor = hn::Set(d, inverse);
    place.store(code == kNanScale ? factor : hn::Mul(place.load(d, values), factor), d, scaled);
  });
  return code;
}

}  // namespace

void cast_to_blocks(const OpCall& call) {
  const DType type = value_type(call.out[0].type());
  const auto overflow = std::bit_cast<int32_t>(first_overflow(type));
  for_each_chunk(call.in, call.out[0], {.out = true}, [&](const Chunk& chunk) HWY_ATTR {
    for (int64_t at = 0; at < chunk.count; at += kBlockSize) {
      float scaled[kBlockSize];
      uint8_t values[kBlockSize];
      const int32_t code =
          scale_block(static_cast<const float*>(chunk.in[0]) + at, overflow, scaled);
      narrow(type, scaled, kBlockSize, values);
      uint16_t* elements = static_cast<uint16_t*>(chunk.out) + at;
      for (int64_t i = 0; i < kBlockSize; ++i)
        elements[i] = static_cast<uint16_t>(values[i] | code << 8);
    }
  });
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
