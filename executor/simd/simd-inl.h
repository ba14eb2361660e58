// What every kernel builds on. Included once for each target.

#if defined(TOSAVEC_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOSAVEC_SIMD_INL_H
#undef TOSAVEC_SIMD_INL_H
#else
#define TOSAVEC_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <type_traits>

#include "tosavec/core/parallel.h"
#include "tosavec/core/verdict.h"
#include "tosavec/executor/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void add_integer_kernels(Kernels& kernels);
void add_arithmetic_kernels(Kernels& kernels);
void add_function_kernels(Kernels& kernels);
void add_cast_kernel(Kernels& kernels);
void add_rescale_kernel(Kernels& kernels);
void add_gemm_kernels(Kernels& kernels);
void add_pool_kernels(Kernels& kernels);
void add_reduction_kernels(Kernels& kernels);
void add_argmax_kernel(Kernels& kernels);
void add_resize_kernel(Kernels& kernels);
void add_fourier_kernels(Kernels& kernels);
void add_int64_kernels(Kernels& kernels);

/// ARGMAX and ARGMIN of any type but INT64, with INT32 results.
void index_of_extreme(const OpCall& call);
void cast_to_blocks(const OpCall& call);

/// A faster way than Product for the DEPTHWISE_CONV2D calls that suit it.
bool suits_depthwise_lines(const OpCall& call);
Kernels::Prepared depthwise_lines(const OpCall& call, const Epilogue& epilogue);

using DI32 = hn::ScalableTag<int32_t>;
using DF32 = hn::ScalableTag<float>;
using DI64 = hn::ScalableTag<int64_t>;
using DF64 = hn::ScalableTag<double>;

template <class D>
HWY_INLINE int64_t lanes(D d) {
  return static_cast<int64_t>(hn::Lanes(d));
}

/// Elements that are worth a thread of their own, in an operator that does little with each.
inline constexpr int64_t kGrain = 1 << 16;

/// A "place" is a position that a loop has reached in all its arrays: Whole, or Tail at the end.
/// This one has a whole vector of elements.
struct Whole {
  int64_t at;

  template <class D>
  HWY_INLINE hn::Vec<D> load(D d, const hn::TFromD<D>* from) const {
    return hn::LoadU(d, from + at);
  }
  template <class D>
  HWY_INLINE void store(hn::Vec<D> v, D d, hn::TFromD<D>* to) const {
    hn::StoreU(v, d, to + at);
  }
};

/// The last few elements. The spare lanes repeat a real one, so that they break no REQUIRE and
/// gather from no stray index.
struct Tail {
  int64_t at;
  int64_t count;

  template <class D>
  HWY_INLINE hn::Vec<D> load(D d, const hn::TFromD<D>* from) const {
#if HWY_MEM_OPS_MIGHT_FAULT
    hn::TFromD<D> buffer[hn::MaxLanes(D())];
    hn::StoreU(hn::Set(d, from[at]), d, buffer);
    std::copy_n(from + at, count, buffer);
    return hn::LoadU(d, buffer);
#else
    const auto present = hn::FirstN(d, count);
    return hn::IfThenElse(present, hn::MaskedLoad(present, d, from + at), hn::Set(d, from[at]));
#endif
  }

  template <class D>
  HWY_INLINE void store(hn::Vec<D> v, D d, hn::TFromD<D>* to) const {
#if HWY_MEM_OPS_MIGHT_FAULT
    hn::TFromD<D> buffer[hn::MaxLanes(D())];
    hn::StoreU(v, d, buffer);
    std::copy_n(buffer, count, to + at);
#else
    hn::BlendedStore(v, hn::FirstN(d, count), d, to + at);
#endif
  }
};

/// Calls body(place) for each vector of `count` elements. All tails are handled here: `body`
/// reaches memory through `place`, with `d` or any tag of as many lanes.
template <class D, class Body>
HWY_INLINE HWY_FLATTEN void for_each_vector(D d, int64_t count, const Body& body) {
  int64_t at = 0;
  // A copy that no store can alias, so that what it captured stays in registers.
  const Body own = body;
  for (; at + lanes(d) <= count; at += lanes(d)) own(Whole{at});
  if (at < count) body(Tail{at, count - at});
}

/// Loads lanes of a narrower type as lanes of D's.
template <class Place, class D, typename T>
HWY_INLINE hn::Vec<D> load_as(Place place, D d, const T* from) {
  if constexpr (std::is_same_v<T, hn::TFromD<D>>) {
    return place.load(d, from);
  } else {
    return hn::PromoteTo(d, place.load(hn::Rebind<T, D>(), from));
  }
}

/// The low bits of integer lanes, as lanes of the narrower T. Kernels call this, and never
/// Highway's TruncateTo, which in 1.0.3 permutes the wrong bytes on the AVX3_DL target.
template <typename T, class D>
HWY_INLINE hn::Vec<hn::Rebind<T, D>> low_bits(D /*d*/, hn::Vec<D> v) {
  using Unsigned = hwy::MakeUnsigned<T>;
  const hn::Rebind<Unsigned, D> narrow;
  if constexpr (HWY_TARGET == HWY_AVX3_DL && sizeof(T) < 4) {
    // Once the high bits are cleared, a saturating conversion has nothing to saturate.
    const hn::RebindToSigned<D> wide;
    const auto mask = hn::Set(wide, std::numeric_limits<Unsigned>::max());
    const auto low = hn::And(hn::BitCast(wide, v), mask);
    return hn::BitCast(hn::Rebind<T, D>(), hn::DemoteTo(narrow, low));
  } else {
    const auto bits = hn::BitCast(hn::RebindToUnsigned<D>(), v);
    return hn::BitCast(hn::Rebind<T, D>(), hn::TruncateTo(narrow, bits));
  }
}

template <class Place, class D, typename T>
HWY_INLINE void store_low_bits(Place place, hn::Vec<D> v, D d, T* to) {
  place.store(low_bits<T>(d, v), hn::Rebind<T, D>(), to);
}

template <class D>
HWY_INLINE void require_none(D d, hn::Mask<D> broken, const char* rule) {
  if (HWY_UNLIKELY(!hn::AllFalse(d, broken))) require(false, rule);
}

template <class D>
HWY_INLINE hn::Mask<D> outside(D d, hn::Vec<D> v, hn::TFromD<D> least, hn::TFromD<D> most) {
  return hn::Or(hn::Lt(v, hn::Set(d, least)), hn::Gt(v, hn::Set(d, most)));
}

/// a + b, with the REQUIRE that it fits.
template <class D>
HWY_INLINE hn::Vec<D> add_checked(D d, hn::Vec<D> a, hn::Vec<D> b) {
  const auto sum = hn::Add(a, b);
  require_none(d, hn::Lt(hn::And(hn::Xor(sum, a), hn::Xor(sum, b)), hn::Zero(d)), rule::kOverflow);
  return sum;
}

/// The whole product of 64-bit lanes whose values fit in 32 bits.
HWY_INLINE hn::Vec<DI64> multiply_wide(hn::Vec<DI64> a, hn::Vec<DI64> b) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(DI64(), hn::GetLane(a) * hn::GetLane(b));
#else
  const hn::Repartition<int32_t, DI64> halves;
  return hn::MulEven(hn::BitCast(halves, a), hn::BitCast(halves, b));
#endif
}

/// a * b + c with one rounding on every target, which keeps results the same across them.
HWY_INLINE hn::Vec<DF32> fused_multiply_add(hn::Vec<DF32> a, hn::Vec<DF32> b, hn::Vec<DF32> c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  const DF32 d;
  float terms[3][hn::MaxLanes(DF32())];
  hn::StoreU(a, d, terms[0]);
  hn::StoreU(b, d, terms[1]);
  hn::StoreU(c, d, terms[2]);
  for (int64_t i = 0; i < lanes(d); ++i)
    terms[2][i] = std::fma(terms[0][i], terms[1][i], terms[2][i]);
  return hn::LoadU(d, terms[2]);
#endif
}

// Highway's Abs, Min, Max and Round treat -0, NaN or ties differently on different targets.

template <class D>
HWY_INLINE hn::Vec<D> magnitude(D d, hn::Vec<D> v) {
  return hn::AndNot(hn::SignBit(d), v);
}

template <class D>
HWY_INLINE hn::Vec<D> nan(D d) {
  return hn::Set(d, std::numeric_limits<hn::TFromD<D>>::quiet_NaN());
}

template <class D>
HWY_INLINE hn::Vec<D> round_to_even(D d, hn::Vec<D> v) {
  // From this magnitude on, every value is an integer.
  const auto whole = hn::Set(d, 1 / std::numeric_limits<hn::TFromD<D>>::epsilon());
  const auto size = magnitude(d, v);
  return hn::IfThenElse(hn::Lt(size, whole),
                        hn::CopySignToAbs(hn::Sub(hn::Add(size, whole), whole), v), v);
}

/// `b` if `prefer_b`, or if the NaN mode says so; otherwise `a`.
template <class D>
HWY_INLINE hn::Vec<D> choose(hn::Mask<D> prefer_b, hn::Vec<D> a, hn::Vec<D> b, NanMode mode) {
  return hn::IfThenElse(hn::Or(prefer_b, hn::IsNaN(mode == NanMode::Ignore ? a : b)), b, a);
}

template <class D>
HWY_INLINE hn::Vec<D> maximum(D /*d*/, hn::Vec<D> a, hn::Vec<D> b, [[maybe_unused]] NanMode mode) {
  if constexpr (hwy::IsFloat<hn::TFromD<D>>()) {
    return choose<D>(hn::Gt(b, a), a, b, mode);
  } else {
    return hn::Max(a, b);
  }
}

template <class D>
HWY_INLINE hn::Vec<D> minimum(D /*d*/, hn::Vec<D> a, hn::Vec<D> b, [[maybe_unused]] NanMode mode) {
  if constexpr (hwy::IsFloat<hn::TFromD<D>>()) {
    return choose<D>(hn::Lt(b, a), a, b, mode);
  } else {
    return hn::Min(a, b);
  }
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
