#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/conversion_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

using VI = hn::Vec<DI32>;
using VF = hn::Vec<DF32>;
using V64 = hn::Vec<DI64>;

void cast_to_integer(const OpCall& call) {
  const auto most = static_cast<int32_t>(integer_range(call.out[0].type()).max);
  map_unary(call, DF32(), [=](DF32 d, VF value) HWY_ATTR {
    require_none(d, hn::IsNaN(value), rule::kNanToInteger);
    const DI32 di;
    return hn::Clamp(hn::ConvertTo(di, round_to_even(d, value)), hn::Set(di, -most - 1),
                     hn::Set(di, most));
  });
}

void cast_to_float(const OpCall& call) {
  const bool rounds_again = call.out[0].type() != DType::Fp32;
  map_unary(call, DI32(), [=](DI32 d, VI value) HWY_ATTR {
    if (!rounds_again) return hn::ConvertTo(DF32(), value);
    // Rounding twice could land on a tie. Folding the low bits into one keeps the first step exact.
    const VI low = hn::Set(d, 0xFF);
    const VI folded = hn::AndNot(low, hn::Or(value, hn::Add(hn::And(value, low), low)));
    return hn::ConvertTo(DF32(),
                         hn::IfThenElse(outside(d, value, -(1 << 24), 1 << 24), folded, value));
  });
}

void cast(const OpCall& call) {
  const DType from = call.in[0].type();
  const DType to = call.out[0].type();
  if (to == DType::Bool)
    return map_unary(call, DI32(), [](DI32 d, VI value) HWY_ATTR {
      return as_bool(d, hn::Ne(value, hn::Zero(d)));
    });
  if (is_float(from) != is_float(to))
    return is_float(from) ? cast_to_integer(call) : cast_to_float(call);
  // Widening and narrowing are the whole of it.
  parallel_for(call.in[0].size(), kGrain, [&](int64_t begin, int64_t end) {
    alignas(64) int32_t buffer[kChunk];
    for (int64_t at = begin; at < end; at += kChunk) {
      const int64_t count = std::min(kChunk, end - at);
      int32_t* target =
          call.out[0].element_bytes() == 4 ? call.out[0].data<int32_t>() + at : buffer;
      unstage(stage(call.in[0], at, count, target), count, call.out[0], at);
    }
  });
}

Tensor with_signedness(const Tensor& tensor, bool is_unsigned) {
  if (!is_unsigned) return tensor;
  return tensor.reinterpreted(tensor.element_bytes() == 1 ? DType::UInt8 : DType::UInt16);
}

/// RESCALE's constants for each element of a chunk. The channels repeat, so that those of any chunk
/// lie side by side.
struct Scales {
  explicit Scales(const OpCall& call) : channels(call.in[1].size()) {
    const int64_t length = std::min(call.in[0].size(), channels + kChunk);
    multiplier.resize(length);
    shift.resize(length);
    for (int64_t i = 0; i < channels; ++i) {
      multiplier[i] = static_cast<int32_t>(call.in[1].integer(i));
      shift[i] = static_cast<int32_t>(call.in[2].integer(i));
      require(multiplier[i] >= 0, rule::kNegativeMultiplier);
      require(shift[i] >= 2 && shift[i] <= 62, rule::kShiftRange);
    }
    for (int64_t filled = channels; filled < length; filled *= 2) {
      std::copy_n(multiplier.begin(), std::min(filled, length - filled),
                  multiplier.begin() + filled);
      std::copy_n(shift.begin(), std::min(filled, length - filled), shift.begin() + filled);
    }
  }

  int64_t channels;
  std::vector<int32_t> multiplier;
  std::vector<int32_t> shift;
};

enum class Scaling : uint8_t { Single32, Double32, Single16 };

template <Scaling kScaling>
HWY_INLINE V64 apply_scale(V64 value, V64 multiplier, V64 shift) {
  const DI64 d;
  const V64 one = hn::Set(d, 1);
  const V64 half = hn::Shl(one, hn::Sub(shift, one));
  if constexpr (kScaling == Scaling::Single16) {
    // The value may have 48 bits, so it is multiplied in two parts.
    const V64 high = hn::ShiftLeft<24>(multiply_wide(hn::ShiftRight<24>(value), multiplier));
    const V64 low = multiply_wide(hn::And(value, hn::Set(d, 0xFFFFFF)), multiplier);
    const V64 result = hn::Shr(hn::Add(hn::Add(high, low), half), shift);
    require_none(d, outside(d, result, INT32_MIN, INT32_MAX), rule::kOverflow);
    return result;
  } else {
    const V64 sign = hn::BroadcastSignBit(value);
    require_none(d, hn::Not(hn::Lt(hn::Xor(value, sign), half)), rule::kScaleInputRange);
    V64 round = half;
    if constexpr (kScaling == Scaling::Double32) {
      const V64 away_from_zero = hn::ShiftLeft<30>(hn::Or(sign, one));
      round = hn::Add(round, hn::IfThenElseZero(hn::Gt(shift, hn::Set(d, 31)), away_from_zero));
    }
    return hn::Shr(hn::Add(multiply_wide(value, multiplier), round), shift);
  }
}

template <Scaling kScaling, typename In>
void rescale_as(const OpCall& call) {
  const Scales scales(call);
  const Tensor input = with_signedness(call.in[0], call.attrs.input_unsigned);
  const int64_t input_zp = with_signedness(call.in[3], call.attrs.input_unsigned).integer(0);
  const Tensor output_zp_tensor = with_signedness(call.in[4], call.attrs.output_unsigned);
  const int64_t output_zp = output_zp_tensor.integer(0);
  const IntegerRange range = integer_range(output_zp_tensor.type());
  constexpr bool kStaged = std::is_same_v<In, int32_t>;
  for_each_chunk({&input, kStaged ? 1U : 0U}, call.out[0], [&](const Chunk& chunk) HWY_ATTR {
    const DI64 d;
    const In* values =
        kStaged ? static_cast<const In*>(chunk.in[0]) : input.data<In>() + chunk.offset;
    const int32_t* multipliers = &scales.multiplier[chunk.offset % scales.channels];
    const int32_t* shifts = &scales.shift[chunk.offset % scales.channels];
    auto* to = static_cast<int32_t*>(chunk.out);
    for_each_vector(d, chunk.count, [=](auto place) HWY_ATTR {
      const V64 value = hn::Sub(load_as(place, d, values), hn::Set(d, input_zp));
      const V64 result = hn::Add(
          apply_scale<kScaling>(value, load_as(place, d, multipliers), load_as(place, d, shifts)),
          hn::Set(d, output_zp));
      // A 32-bit scaling stays within 2^30, and so cannot overflow here.
      if constexpr (kScaling == Scaling::Single16)
        require_none(d, outside(d, result, INT32_MIN, INT32_MAX), rule::kOverflow);
      store_low_bits(place, hn::Clamp(result, hn::Set(d, range.min), hn::Set(d, range.max)), d, to);
    });
  });
}

void rescale(const OpCall& call) {
  if (call.in[0].type() == DType::Int48) return rescale_as<Scaling::Single16, int64_t>(call);
  if (!call.attrs.scale32) return rescale_as<Scaling::Single16, int32_t>(call);
  if (call.attrs.rounding_mode == RoundingMode::Double)
    return rescale_as<Scaling::Double32, int32_t>(call);
  rescale_as<Scaling::Single32, int32_t>(call);
}

}  // namespace

void add_conversion_kernels(Kernels& kernels) {
  kernels[Op::Cast] = cast;
  kernels[Op::Rescale] = rescale;
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
