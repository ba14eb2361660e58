// From tensors to the operands of a product, and from its results back.
#if defined(TOSAVEC_OPERANDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOSAVEC_OPERANDS_INL_H
#undef TOSAVEC_OPERANDS_INL_H
#else
#define TOSAVEC_OPERANDS_INL_H
#endif

#include <cstring>

#include "tosavec/executor/movement/copying.h"
#include "tosavec/executor/product/tile_kernels.h"
#include "tosavec/executor/simd/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {

/// Calls `action` with a pointer to an INT4, INT8 or INT16 tensor's element `first`.
template <class Action>
HWY_INLINE void with_integers(const Tensor& tensor, int64_t first, const Action& action) {
  if (tensor.type() == DType::Int16) return action(tensor.data<int16_t>() + first);
  if (tensor.type() != DType::Int8 && tensor.type() != DType::Int4) no_kernel_for(tensor.type());
  action(tensor.data<int8_t>() + first);
}

/// Integers less their zero point, as int16_t, float or double.
template <typename T, typename From>
HWY_INLINE void integer_operands(const From* from, int64_t count, int32_t zero_point, T* to) {
  const hn::ScalableTag<T> d;
  using Integer = std::conditional_t<sizeof(T) == 2, int16_t, int32_t>;
  const hn::Rebind<Integer, decltype(d)> integers;
  for_each_vector(d, count, [=](auto place) HWY_ATTR {
    const auto value = hn::Sub(load_as(place, integers, from),
                               hn::Set(integers, static_cast<Integer>(zero_point)));
    if constexpr (sizeof(T) == 2) place.store(value, d, to);
    if constexpr (sizeof(T) == 4) place.store(hn::ConvertTo(d, value), d, to);
    if constexpr (sizeof(T) == 8) place.store(hn::PromoteTo(d, value), d, to);
  });
}

/// Bytes less an offset, modulo 256.
inline void offset_bytes(const Tensor& tensor, int64_t first, int64_t count, int32_t offset,
                         std::byte* to) {
  const hn::ScalableTag<int8_t> d;
  const int8_t* from = tensor.data<int8_t>() + first;
  for_each_vector(d, count, [=](auto place) HWY_ATTR {
    place.store(hn::Sub(place.load(d, from), hn::Set(d, static_cast<int8_t>(offset))), d,
                reinterpret_cast<int8_t*>(to));
  });
}

/// Reals of any type in FP64, where no scale overflows. Few products need that.
inline void to_doubles(const Tensor& tensor, int64_t first, int64_t count, double* to) {
  constexpr int kScaleOfOne = 127;
  for (int64_t i = 0; i < count; ++i) {
    float value = 0;
    if (!is_block_scaled(tensor.type())) {
      to[i] = *stage(tensor, first + i, 1, &value);
      continue;
    }
    const int element = tensor.data<uint16_t>()[first + i];
    const int code = element >> 8;
    // A NaN scale stays, and any other is applied in FP64.
    const auto unscaled =
        static_cast<uint16_t>((element & 0xFF) | (code == 0xFF ? code : kScaleOfOne) << 8);
    widen(tensor.type(), &unscaled, 1, &value);
    to[i] = std::ldexp(static_cast<double>(value), code - kScaleOfOne);
  }
}

template <typename T>
void to_operands(const Tensor& tensor, int64_t first, int64_t count, int32_t zero_point,
                 std::byte* to) {
  if (is_float(tensor.type()) && std::is_same_v<T, double>)
    return to_doubles(tensor, first, count, reinterpret_cast<double*>(to));
  if (is_float(tensor.type())) {
    const std::byte* wide = stage(tensor, first, count, to);
    if (wide != to) std::memcpy(to, wide, count * sizeof(float));
    return;
  }
  with_integers(tensor, first, [=](const auto* from) HWY_ATTR {
    integer_operands(from, count, zero_point, reinterpret_cast<T*>(to));
  });
}

/// Packs Sums::kTerms rows of weights into each row of the panel, with zeros past the last.
template <class Sums>
void pack_terms(const Submatrix& weights, int32_t zero_point, int32_t* to, int64_t padded) {
  const DI32 d;
  const int64_t step = weights.step;
  const int8_t* from = weights.tensor.data<int8_t>() + weights.first;
  const auto pack = [&](auto terms) HWY_ATTR {
    for_each_vector(d, weights.columns, [=](auto place) HWY_ATTR {
      auto lane = hn::Zero(d);
      HWY_UNROLL(4)
      for (int term = 0; term < Sums::kTerms; ++term) {
        if (term == terms) break;
        const auto weight = hn::Sub(load_as(place, d, from + term * step), hn::Set(d, zero_point));
        const auto bits = hn::And(weight, hn::Set(d, (1 << Sums::kWeightBits) - 1));
        lane = hn::Or(lane, hn::ShiftLeftSame(bits, term * Sums::kWeightBits));
      }
      place.store(lane, d, to);
    });
    from += terms * step;
    to += padded;
  };
  for (int64_t row = 0; row < weights.rows / Sums::kTerms; ++row)
    pack(std::integral_constant<int, Sums::kTerms>());
  if (weights.rows % Sums::kTerms != 0) pack(weights.rows % Sums::kTerms);
}

template <class Sums>
void pack_rows(const Submatrix& weights, int32_t zero_point, std::byte* to) {
  using Lane = hn::TFromD<typename Sums::D>;
  const typename Sums::D d;
  const int64_t padded = divide_up(weights.columns, lanes(d)) * lanes(d);
  auto* panel = reinterpret_cast<Lane*>(to);
  if constexpr (std::is_same_v<Lane, int32_t>) {
    pack_terms<Sums>(weights, zero_point, panel, padded);
  } else {
    const auto [tensor, first, step, rows, columns] =
        std::tuple(&weights.tensor, weights.first, weights.step, weights.rows, weights.columns);
    for (int64_t row = 0; row < rows; ++row, panel += padded) {
      if (tensor->type() != DType::Fp32 || !std::is_same_v<Lane, float>) {
        to_operands<Lane>(*tensor, first + row * step, columns, zero_point,
                          reinterpret_cast<std::byte*>(panel));
        continue;
      }
      const Lane* from = tensor->template data<Lane>() + first + row * step;
      for_each_vector(d, columns,
                      [=](auto place) HWY_ATTR { place.store(place.load(d, from), d, panel); });
    }
  }
}

template <class Sums>
void append_zero_point_sums(std::byte* panel, int64_t taps, int64_t depth, int64_t columns,
                            int32_t padding) {
  const DI32 d;
  for (int64_t column = 0; column < columns; column += lanes(d)) {
    int32_t* row = reinterpret_cast<int32_t*>(panel) + column;
    int32_t* before = row + taps * depth * columns;
    auto sum = hn::Zero(d);
    hn::StoreU(sum, d, before);
    for (int64_t tap = 1; tap <= taps; ++tap) {
      for (int64_t i = 0; i < depth; ++i, row += columns)
        sum = Sums::step(Sums::spread(padding), hn::LoadU(d, row), sum);
      hn::StoreU(sum, d, before + tap * columns);
    }
  }
}

template <typename Result>
void stage_bias(const Tensor& bias, std::byte* to) {
  if constexpr (std::is_same_v<Result, double>) {
    if (is_float(bias.type()))
      return to_doubles(bias, 0, bias.size(), reinterpret_cast<double*>(to));
    for (int64_t i = 0; i < bias.size(); ++i)
      reinterpret_cast<double*>(to)[i] = static_cast<double>(bias.integer(i));
  } else {
    const std::byte* wide = stage(bias, 0, bias.size(), to);
    if (wide != to) std::memcpy(to, wide, bias.size() * sizeof(Result));
  }
}

inline bool all_finite(const float* values, int64_t count) {
  const DI32 d;
  const auto exponent = hn::Set(d, 0x7F800000);
  auto largest = hn::Zero(d);
  for_each_vector(d, count, [&](auto place) HWY_ATTR {
    largest = hn::Max(largest, hn::And(hn::BitCast(d, place.load(DF32(), values)), exponent));
  });
  return hn::AllFalse(d, hn::Eq(largest, exponent));
}

inline void narrow_reals(const std::byte* results, int64_t count, Tensor& output, int64_t first) {
  unstage(results, count, output, first);
}

inline void narrow_wide(const std::byte* results, int64_t count, Tensor& output, int64_t first) {
  if (is_float(output.type())) {
    for (int64_t i = 0; i < count; ++i) {
      const auto rounded = static_cast<float>(reinterpret_cast<const double*>(results)[i]);
      unstage(&rounded, 1, output, first + i);
    }
    return;
  }
  const DF64 d;
  const bool is_int48 = output.type() == DType::Int48;
  const double limit = is_int48 ? 0x1p47 : 0x1p31;
  std::byte* to = output.data() + first * output.element_bytes();
  for_each_vector(d, count, [=](auto place) HWY_ATTR {
    const auto result = place.load(d, reinterpret_cast<const double*>(results));
    require_none(d, hn::Or(hn::IsNaN(result), outside(d, result, -limit, limit - 1)),
                 rule::kOverflow);
    // The last place of 1.5 * 2^52 is 1, so the bits of the sum exceed its own by the integer.
    const auto anchor = hn::Set(d, 0x1.8p52);
    const auto integer =
        hn::Sub(hn::BitCast(DI64(), hn::Add(result, anchor)), hn::BitCast(DI64(), anchor));
    if (is_int48) {
      place.store(integer, DI64(), reinterpret_cast<int64_t*>(to));
    } else {
      store_low_bits(place, integer, DI64(), reinterpret_cast<int32_t*>(to));
    }
  });
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
