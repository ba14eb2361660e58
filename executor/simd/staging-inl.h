// Kernels compute on 32-bit lanes: int32_t for integers, float for reals, so that arithmetic is
// written once. Narrower tensors are "staged": widened into a small buffer on the way in, and
// narrowed from one on the way out. A kernel whose results fit its operands' type may work on
// lanes of that type instead.

#if defined(TOSAVEC_STAGING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOSAVEC_STAGING_INL_H
#undef TOSAVEC_STAGING_INL_H
#else
#define TOSAVEC_STAGING_INL_H
#endif

#include "tosavec/executor/simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {

/// Elements that are staged at a time: small enough for the first-level cache.
inline constexpr int64_t kChunk = 1024;

/// x86 converts FP16 in one instruction, with the same results but for a NaN's payload.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)
inline constexpr bool kConvertsHalves = true;
#else
inline constexpr bool kConvertsHalves = false;
#endif

/// These two are only for a target with kConvertsHalves.
template <class Place>
HWY_INLINE hn::Vec<DF32> load_halves(Place place, const void* from) {
  const auto bits = place.load(hn::Rebind<uint16_t, DF32>(), static_cast<const uint16_t*>(from));
  return hn::PromoteTo(DF32(), hn::BitCast(hn::Rebind<hwy::float16_t, DF32>(), bits));
}

template <class Place>
HWY_INLINE void store_halves(Place place, hn::Vec<DF32> values, void* to) {
  const hn::Rebind<uint16_t, DF32> bits;
  place.store(hn::BitCast(bits, hn::DemoteTo(hn::Rebind<hwy::float16_t, DF32>(), values)), bits,
              static_cast<uint16_t*>(to));
}

inline bool needs_staging(DType type) { return type != DType::Int32 && type != DType::Fp32; }

/// `count` elements as 32-bit lanes: `from` itself if it needs no widening, otherwise `buffer`.
/// A block-scaled element gives its value times its scale, which is exact unless it overflows.
const void* widen(DType type, const void* from, int64_t count, void* buffer);

/// Integers keep their low bits; reals round to nearest, ties to even. Not for a block-scaled type.
void narrow(DType type, const void* from, int64_t count, void* to);

template <typename T>
inline constexpr bool kIsNarrow = std::is_same_v<T, int8_t> || std::is_same_v<T, int16_t>;

/// Elements from `offset` on: as they are for a narrow T, and otherwise through widen().
template <typename T>
const T* stage(const Tensor& tensor, int64_t offset, int64_t count, T* buffer) {
  if (kIsNarrow<T>) return tensor.data<T>() + offset;
  return static_cast<const T*>(
      widen(tensor.type(), tensor.data() + offset * tensor.element_bytes(), count, buffer));
}

/// The reverse of stage().
template <typename T>
void unstage(const T* from, int64_t count, Tensor& tensor, int64_t offset) {
  if constexpr (kIsNarrow<T>) {
    std::copy_n(from, count, tensor.data<T>() + offset);
  } else {
    narrow(tensor.type(), from, count, tensor.data() + offset * tensor.element_bytes());
  }
}

/// Consecutive elements of an elementwise operator, widened and broadcast.
struct Chunk {
  std::array<const void*, 3> in;
  void* out;
  int64_t count;
  int64_t offset;
};

/// Whether a kernel reads its inputs, and writes its output, in their own types.
struct Unstaged {
  bool in = false;
  bool out = false;
};

/// Covers `output` with chunks, across threads.
void for_each_chunk(std::span<const Tensor> inputs, Tensor& output, Unstaged unstaged,
                    const std::function<void(const Chunk&)>& kernel);

/// Calls `action` with the tag of the 32-bit lanes on which `type` is computed.
template <class Action>
void with_lanes(DType type, const Action& action) {
  if (is_float(type)) {
    action(DF32());
  } else {
    action(DI32());
  }
}

/// Calls `action` with the tag of signed integer lanes as wide as an element of `type`.
template <class Action>
void with_integer_lanes(DType type, const Action& action) {
  switch (type) {
    case DType::Bool:
    case DType::Int4:
    case DType::Int8:
    case DType::UInt8:
    case DType::Fp8E4M3:
    case DType::Fp8E5M2: return action(hn::ScalableTag<int8_t>());
    case DType::Int16:
    case DType::UInt16:
    case DType::Fp16:
    case DType::Bf16: return action(hn::ScalableTag<int16_t>());
    case DType::Int32:
    case DType::Fp32: return action(DI32());
    case DType::Fp4E2M1:
    case DType::Fp6E2M3:
    case DType::Fp6E3M2:
    case DType::Fp8E8M0:
    case DType::MxInt8:
    case DType::BlockFp8E4M3:
    case DType::BlockFp8E5M2:
    case DType::BlockFp6E3M2:
    case DType::BlockFp6E2M3:
    case DType::BlockFp4E2M1:
    case DType::BlockMxInt8:
    case DType::Int48:
    case DType::ShapeValue:
    case DType::Int64:
    case DType::Fp64:
    case DType::Unknown: break;
  }
  no_kernel_for(type);
}

/// As with_lanes(), but integers keep their width.
template <class Action>
void with_own_lanes(DType type, const Action& action) {
  if (is_float(type)) {
    action(DF32());
  } else {
    with_integer_lanes(type, action);
  }
}

template <class D, class Place, class Vector>
HWY_INLINE void store_result(Place place, Vector result, void* to) {
  using T = hn::TFromV<Vector>;
  const hn::Rebind<T, D> d;
  if constexpr (std::is_same_v<T, int64_t>) {
    store_low_bits(place, result, d, static_cast<int32_t*>(to));
  } else if constexpr (std::is_same_v<T, double>) {
    const hn::Rebind<float, D> floats;
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
    // These targets' DemoteTo saturates where IEEE 754 gives infinity.
    double wide[hn::MaxLanes(D())];
    float rounded[hn::MaxLanes(D())];
    hn::StoreU(result, d, wide);
    std::copy_n(wide, lanes(d), rounded);
    place.store(hn::LoadU(floats, rounded), floats, static_cast<float*>(to));
#else
    place.store(hn::DemoteTo(floats, result), floats, static_cast<float*>(to));
#endif
  } else {
    place.store(result, d, static_cast<T*>(to));
  }
}

/// The type that lanes of D are loaded from. Lanes of 64 bits are loaded from 32.
template <class D>
using Staged =
    std::conditional_t<kIsNarrow<hn::TFromD<D>>, hn::TFromD<D>,
                       std::conditional_t<hwy::IsFloat<hn::TFromD<D>>(), float, int32_t>>;

/// output = function(d, input), a vector at a time. A result in narrow lanes is not staged.
template <class D, class Function>
void map_unary(const OpCall& call, D /*d*/, const Function& function) {
  using Out = hn::TFromV<decltype(function(D(), hn::Zero(D())))>;
  for_each_chunk(
      call.in.first(1), call.out[0], {kIsNarrow<Staged<D>>, kIsNarrow<Out>},
      [&](const Chunk& chunk) HWY_ATTR {
        for_each_vector(D(), chunk.count, [=](auto place) HWY_ATTR {
          store_result<D>(
              place, function(D(), load_as(place, D(), static_cast<const Staged<D>*>(chunk.in[0]))),
              chunk.out);
        });
      });
}

/// map_binary() of FP16, without staging.
template <class Function>
void map_halves(const OpCall& call, const Function& function) {
  for_each_chunk(
      call.in.first(2), call.out[0], {.in = true, .out = true}, [&](const Chunk& chunk) HWY_ATTR {
        for_each_vector(DF32(), chunk.count, [=](auto place) HWY_ATTR {
          store_halves(
              place,
              function(DF32(), load_halves(place, chunk.in[0]), load_halves(place, chunk.in[1])),
              chunk.out);
        });
      });
}

/// output = function(d, input1, input2), a vector at a time. Inputs of a narrow In are not staged.
template <class D, class Function, typename In = Staged<D>>
void map_binary(const OpCall& call, D /*d*/, const Function& function, In /*zero*/ = {}) {
  using Out = hn::TFromV<decltype(function(D(), hn::Zero(D()), hn::Zero(D())))>;
  if constexpr (kConvertsHalves && std::is_same_v<Out, float>) {
    if (call.out[0].type() == DType::Fp16) return map_halves(call, function);
  }
  for_each_chunk(call.in.first(2), call.out[0], {kIsNarrow<In>, kIsNarrow<Staged<D>>},
                 [&](const Chunk& chunk) HWY_ATTR {
                   for_each_vector(D(), chunk.count, [=](auto place) HWY_ATTR {
                     const auto a = load_as(place, D(), static_cast<const In*>(chunk.in[0]));
                     const auto b = load_as(place, D(), static_cast<const In*>(chunk.in[1]));
                     store_result<D>(place, function(D(), a, b), chunk.out);
                   });
                 });
}

/// A mask as the 0 and 1 of a BOOL.
template <class D>
HWY_INLINE hn::Vec<DI32> as_bool(D /*d*/, hn::Mask<D> mask) {
  return hn::IfThenElseZero(hn::RebindMask(DI32(), mask), hn::Set(DI32(), 1));
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
