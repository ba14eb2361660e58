// Sums of 8-bit products with AVX-512 VNNI, which Highway 1.0 does not offer. The AVX3 target uses
// them on a CPU that has it. A dense product whose weights have a zero point cannot, and is widened
// to 16 bits as on other CPUs.
#if defined(TOSAVEC_BYTE_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOSAVEC_BYTE_SUMS_INL_H
#undef TOSAVEC_BYTE_SUMS_INL_H
#else
#define TOSAVEC_BYTE_SUMS_INL_H
#endif

#include "tosavec/executor/simd/simd-inl.h"

#undef TOSAVEC_BYTE_SUMS
#define TOSAVEC_BYTE_SUMS (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)

#if TOSAVEC_BYTE_SUMS
HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {

inline bool has_byte_sums() { return __builtin_cpu_supports("avx512vnni"); }

// The input keeps its zero point: see TileKernels::subtracts_zero_point(). These additions wrap,
// which leaves a sum exact if it fits in the end.

/// Four unsigned inputs times four signed weights in each lane, for weights with no zero point.
struct QuadSums {
  using In = uint8_t;
  using D = DI32;
  using Out = DI32;
  static constexpr int kTerms = 4;
  static constexpr int kWeightBits = 8;
  static HWY_INLINE hn::Vec<D> spread(int32_t input) {
    return hn::BitCast(D(), hn::Set(hn::Repartition<In, D>(), static_cast<In>(input)));
  }
  static HWY_INLINE hn::Vec<D> step(hn::Vec<D> a, hn::Vec<D> b, hn::Vec<D> sum) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
};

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

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
