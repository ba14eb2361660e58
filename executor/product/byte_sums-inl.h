// Sums of 8-bit products in one instruction, which Highway 1.0 does not offer: AVX-512 VNNI,
// AVX-VNNI, and Arm's SDOT. A target uses them on a CPU that has them, and otherwise widens to 16
// bits. The portable target spells the instruction out, so that any machine tests all that
// surrounds it.
#if defined(TOSAVEC_BYTE_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOSAVEC_BYTE_SUMS_INL_H
#undef TOSAVEC_BYTE_SUMS_INL_H
#else
#define TOSAVEC_BYTE_SUMS_INL_H
#endif

#include "tosavec/executor/simd/cpu_features.h"
#include "tosavec/executor/simd/simd-inl.h"

#undef TOSAVEC_PORTABLE_BYTES
#undef TOSAVEC_X86_BYTES
#undef TOSAVEC_ARM_BYTES
#undef TOSAVEC_SVE_BYTES
#undef TOSAVEC_BYTE_SUMS
#define TOSAVEC_PORTABLE_BYTES (HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128)
#define TOSAVEC_X86_BYTES (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2)
#define TOSAVEC_ARM_BYTES (HWY_ARCH_ARM_A64 && !TOSAVEC_PORTABLE_BYTES)
#define TOSAVEC_SVE_BYTES ((HWY_TARGET & (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)) != 0)
#define TOSAVEC_BYTE_SUMS (TOSAVEC_PORTABLE_BYTES || TOSAVEC_X86_BYTES || TOSAVEC_ARM_BYTES)

#if TOSAVEC_BYTE_SUMS
HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {

inline bool has_byte_sums() {
#if TOSAVEC_X86_BYTES
  return HWY_TARGET == HWY_AVX2 ? cpu_features().avx_vnni : cpu_features().avx512_vnni;
#elif TOSAVEC_ARM_BYTES
  return TOSAVEC_SVE_BYTES || cpu_features().dot_product;
#else
  return true;
#endif
}

// Input and weights keep their zero points: see TileKernels::subtracts_zero_point() and
// Product::Excess. These additions wrap, which leaves a sum exact if it fits in the end. Nothing
// checks that, so these are only for sums that provably fit, with their bias.

/// Four inputs times four signed weights in each lane. Only Arm's inputs are signed.
struct QuadSums {
  using In = std::conditional_t<TOSAVEC_ARM_BYTES, int8_t, uint8_t>;
  using D = DI32;
  using Out = DI32;
  static constexpr int kTerms = 4;
  static constexpr int kWeightBits = 8;
  static HWY_INLINE hn::Vec<D> spread(int32_t input) {
    return hn::Set(D(), static_cast<int32_t>(static_cast<uint8_t>(input) * 0x01010101U));
  }
  static HWY_INLINE hn::Vec<D> step(hn::Vec<D> a, hn::Vec<D> b, hn::Vec<D> sum) {
#if TOSAVEC_X86_BYTES && HWY_TARGET == HWY_AVX2
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(a.raw), "x"(b.raw));
#elif TOSAVEC_X86_BYTES
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
#elif TOSAVEC_SVE_BYTES
    sum = svdot_s32(sum, svreinterpret_s8(a), svreinterpret_s8(b));
#elif TOSAVEC_ARM_BYTES && defined(__ARM_FEATURE_DOTPROD)
    asm("sdot %0.4s, %1.16b, %2.16b" : "+w"(sum.raw) : "w"(a.raw), "w"(b.raw));
#elif TOSAVEC_ARM_BYTES
    // The assembler takes SDOT only from Armv8.2 on. What the compiler writes is still older.
    asm(".arch armv8.2-a+crypto+fp16+dotprod\n"
        "sdot %0.4s, %1.16b, %2.16b"
        : "+w"(sum.raw)
        : "w"(a.raw), "w"(b.raw));
#else
    for (int bit = 0; bit < 32; bit += 8) {
      const auto input = hn::And(hn::ShiftRightSame(a, bit), hn::Set(D(), 0xFF));
      const auto weight = hn::ShiftRight<24>(hn::ShiftLeftSame(b, 24 - bit));
      sum = hn::Add(sum, hn::Mul(input, weight));
    }
#endif
    return sum;
  }
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
/// One input, widened as it is loaded, times a weight in the low half of the lane.
struct SingleSums {
  using In = int8_t;
  using D = DI32;
  using Out = DI32;
  static constexpr int kTerms = 1;
  static constexpr int kWeightBits = 16;
  static HWY_INLINE hn::Vec<D> spread(int32_t input) { return hn::Set(D(), input); }
  static HWY_INLINE hn::Vec<D> step(hn::Vec<D> a, hn::Vec<D> b, hn::Vec<D> sum) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
};
#endif

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
