#include <numeric>

#include "tosavec/executor/movement/copying.h"
#include "tosavec/executor/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/kernels/rescale_kernel.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/scaling-inl.h"
#include "tosavec/executor/simd/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

using VI = hn::Vec<DI32>;
using V64 = hn::Vec<DI64>;
using Scaling = VI (*)(VI value, VI multiplier, VI shift, VI offset);

Tensor with_signedness(const Tensor& tensor, bool is_unsigned) {
  if (!is_unsigned) return tensor;
  const DType type = tensor.type();
  if (type == DType::Int8 || type == DType::UInt8) return tensor.reinterpreted(DType::UInt8);
  if (type == DType::Int16 || type == DType::UInt16) return tensor.reinterpreted(DType::UInt16);
  no_kernel_for(type);
}

/// RESCALE's constants. Those of the channels are repeated past `period`, so that a whole vector of
/// them can be loaded from any channel on.
struct Scales {
  explicit Scales(const OpCall& call)
      : input(with_signedness(call.in[0], call.attrs.input_unsigned)),
        input_zp(with_signedness(call.in[3], call.attrs.input_unsigned).integer(0)),
        output_zp(with_signedness(call.in[4], call.attrs.output_unsigned).integer(0)),
        range(integer_range(with_signedness(call.in[4], call.attrs.output_unsigned).type())),
        channels(call.in[1].size()) {
    // A period of whole vectors keeps all loads aligned. It must fit the first-level cache, and be
    // used often.
    const int64_t n = lanes(DI32());
    period = std::lcm(n, channels);
    if (period > std::min<int64_t>(1024, input.size() / 64))
      period = divide_up(n, channels) * channels;
    const int64_t length = (divide_up(period, n) + 1) * n;
    tables = scratch(DType::Int32, {3, length});
    multipliers = tables.data<int32_t>();
    shifts = multipliers + length;
    offsets = shifts + length;
    only_scales_down = call.attrs.scale32 && input.type() != DType::Int48;
    for (int64_t i = 0; i < channels; ++i) {
      multipliers[i] = static_cast<int32_t>(call.in[1].integer(i));
      shifts[i] = static_cast<int32_t>(call.in[2].integer(i));
      offsets[i] = 0;
      require(multipliers[i] >= 0, rule::kNegativeMultiplier);
      require(shifts[i] >= 2 && shifts[i] <= 62, rule::kShiftRange);
      least_shift = std::min(least_shift, shifts[i]);
      most_shift = std::max(most_shift, shifts[i]);
      only_scales_down &= shifts[i] >= 32 && multipliers[i] <= INT32_MAX - (1 << (shifts[i] - 32));
    }
    for (int64_t i = 0; only_scales_down && i < channels; ++i) {
      offsets[i] = (1 << (shifts[i] - 32)) - multipliers[i];
      multipliers[i] <<= 1;
      shifts[i] -= 31;
    }
    for (int32_t* table : {multipliers, shifts, offsets}) {
      for (int64_t i = channels; i < length; ++i) table[i] = table[i - channels];
    }
  }

  /// Calls body(place, multiplier, shift, offset) for each vector of the chunk.
  template <class D, class Body>
  HWY_INLINE void for_each(D d, const Chunk& chunk, const Body& body) const {
    const int32_t* multiplier = multipliers;
    const int32_t* shift = shifts;
    const int32_t* offset = offsets;
    if (channels == 1) {
      // All that follows from the scale alone is then computed once.
      return for_each_vector(
          d, chunk.count,
          [=, multiplier = *multiplier, shift = *shift, offset = *offset](auto place) HWY_ATTR {
            body(place, hn::Set(d, multiplier), hn::Set(d, shift), hn::Set(d, offset));
          });
    }
    const int64_t wrap = period;
    int64_t at = chunk.offset % wrap;
    for_each_vector(d, chunk.count, [=, &at](auto place) HWY_ATTR {
      auto channel = place;
      channel.at = at;
      body(place, load_as(channel, d, multiplier), load_as(channel, d, shift),
           load_as(channel, d, offset));
      at += lanes(d);
      if (at >= wrap) at -= wrap;
    });
  }

  Tensor input;
  int64_t input_zp;
  int64_t output_zp;
  IntegerRange range;
  int64_t channels;
  int64_t period;
  /// Holds the next three.
  Tensor tables;
  int32_t* multipliers;
  int32_t* shifts;
  int32_t* offsets;
  /// As in nearly every layer of a network. The tables are then those of scale_down().
  bool only_scales_down;
  int32_t least_shift = INT32_MAX;
  int32_t most_shift = 0;
};

/// value * multiplier >> shift, rounded once, or with kDoubleRound as DOUBLE_ROUND does.
template <bool kDoubleRound>
HWY_INLINE VI apply_scale(VI value, VI multiplier, VI shift, VI /*offset*/) {
  const DI32 d;
  VI further = hn::Sub(shift, hn::Set(d, 32));
  // A shift below 32 is made up for by moving the value left, which its REQUIRE leaves room for.
  const VI lacking = hn::Max(hn::Neg(further), hn::Zero(d));
  const VI moved = hn::Shl(value, lacking);
  require_none(d, hn::Ne(hn::Shr(moved, lacking), value), rule::kScaleInputRange);
  // 1 in the lanes that round again after the multiplication.
  const VI again = hn::IfThenZeroElse(hn::Lt(further, hn::Zero(d)), hn::Set(d, 1));
  further = hn::Max(further, hn::Zero(d));
  if constexpr (!kDoubleRound) return scale_once(moved, multiplier, further);
  const VI rounded =
      multiply_high(hn::Shr(moved, hn::Xor(again, hn::Set(d, 1))), multiplier, 1 << 30);
  // The second rounding takes ties away from zero.
  const VI negative = hn::And(hn::BroadcastSignBit(value), hn::Neg(again));
  return hn::Shr(hn::Add(hn::Shr(hn::Add(rounded, negative), further), again), again);
}

/// The same for a shift from 32 on. As unsigned numbers, value + 2^31 times twice the multiplier
/// has in its high half the first rounding's result plus the multiplier. The offset takes that off
/// again, and adds half of the last place, which Scales has shown to fit.
template <bool kDoubleRound>
HWY_INLINE VI scale_down(VI value, VI doubled_multiplier, VI further, VI offset) {
  const VI high = unsigned_high_half(hn::Xor(value, hn::Set(DI32(), INT32_MIN)), doubled_multiplier,
                                     kDoubleRound ? 1U << 31 : 0);
  if constexpr (kDoubleRound) offset = hn::Add(offset, hn::BroadcastSignBit(value));
  return hn::Shr(hn::Add(high, offset), further);
}

/// From this shift on, no INT8 less its zero point is out of range.
constexpr int32_t kLeastByteShift = 9;

/// The same for an INT8 less its zero point, and a shift from kLeastByteShift to 31, with which
/// both modes round once. The product without its low 8 bits fits a lane, and so does half a place
/// more.
HWY_INLINE VI scale_byte(VI value, VI multiplier, VI shift, VI /*offset*/) {
  const DI32 d;
  const VI high = hn::Mul(value, hn::ShiftRight<8>(multiplier));
  const VI low = hn::Mul(value, hn::And(multiplier, hn::Set(d, 0xFF)));
  const VI further = hn::Sub(shift, hn::Set(d, 8));
  const VI half = hn::ShiftRight<1>(hn::Shl(hn::Set(d, 1), further));
  return hn::Shr(hn::Add(hn::Add(high, half), hn::ShiftRight<8>(low)), further);
}

/// In and Out are int8_t for a signed INT8 tensor, and int32_t for any that is staged.
template <Scaling kScale, typename In, typename Out>
void rescale_32(const Scales& scales, Tensor& output) {
  for_each_chunk(
      {&scales.input, 1}, output, {kIsNarrow<In>, kIsNarrow<Out>},
      [&](const Chunk& chunk) HWY_ATTR {
        const DI32 d;
        const auto* values = static_cast<const In*>(chunk.in[0]);
        auto* to = static_cast<Out*>(chunk.out);
        const auto input_zp = static_cast<int32_t>(scales.input_zp);
        const auto output_zp = static_cast<int32_t>(scales.output_zp);
        const auto least = static_cast<int32_t>(scales.range.min);
        const auto most = static_cast<int32_t>(scales.range.max);
        scales.for_each(d, chunk, [=](auto place, VI multiplier, VI shift, VI offset) HWY_ATTR {
          prefetch_ahead_of(values + place.at);
          const VI value = hn::Sub(load_as(place, d, values), hn::Set(d, input_zp));
          // A scaled value stays within 2^30, and so cannot overflow here.
          const VI result =
              hn::Add(kScale(value, multiplier, shift, offset), hn::Set(d, output_zp));
          if constexpr (kIsNarrow<Out>) {
            place.store(hn::DemoteTo(hn::Rebind<Out, DI32>(), result), hn::Rebind<Out, DI32>(), to);
          } else {
            place.store(
                most == INT32_MAX ? result : hn::Clamp(result, hn::Set(d, least), hn::Set(d, most)),
                d, to);
          }
        });
      });
}

template <Scaling kScale>
void rescale_32(const Scales& scales, Tensor& output) {
  if (scales.range.max == INT8_MAX) return rescale_32<kScale, int32_t, int8_t>(scales, output);
  if (scales.input.type() == DType::Int8)
    return rescale_32<kScale, int8_t, int32_t>(scales, output);
  rescale_32<kScale, int32_t, int32_t>(scales, output);
}

/// With a 16-bit multiplier. In is int64_t for INT48.
template <typename In>
void rescale_16(const Scales& scales, Tensor& output) {
  for_each_chunk(
      {&scales.input, 1}, output, {.in = sizeof(In) == 8}, [&](const Chunk& chunk) HWY_ATTR {
        const DI64 d;
        const auto* values = static_cast<const In*>(chunk.in[0]);
        auto* to = static_cast<int32_t*>(chunk.out);
        scales.for_each(
            d, chunk,
            [=, input_zp = scales.input_zp, output_zp = scales.output_zp, range = scales.range](
                auto place, V64 multiplier, V64 shift, V64 /*offset*/) HWY_ATTR {
              const V64 value = hn::Sub(load_as(place, d, values), hn::Set(d, input_zp));
              // The value may have 48 bits, so it is multiplied in two parts.
              const V64 high =
                  hn::ShiftLeft<24>(multiply_wide(hn::ShiftRight<24>(value), multiplier));
              const V64 low = multiply_wide(hn::And(value, hn::Set(d, 0xFFFFFF)), multiplier);
              const V64 half = hn::Shl(hn::Set(d, 1), hn::Sub(shift, hn::Set(d, 1)));
              const V64 scaled = hn::Shr(hn::Add(hn::Add(high, low), half), shift);
              const V64 result = hn::Add(scaled, hn::Set(d, output_zp));
              require_none(d,
                           hn::Or(outside(d, scaled, INT32_MIN, INT32_MAX),
                                  outside(d, result, INT32_MIN, INT32_MAX)),
                           rule::kOverflow);
              store_low_bits(place, hn::Clamp(result, hn::Set(d, range.min), hn::Set(d, range.max)),
                             d, to);
            });
      });
}

/// Calls `action` with a constant that holds the Scaling for any input.
template <class Action>
void with_scaling(const OpCall& call, const Scales& scales, const Action& action) {
  const auto with_rounding = [&]<bool kDoubleRound>(std::bool_constant<kDoubleRound> /*mode*/) {
    if (scales.only_scales_down)
      return action(std::integral_constant<Scaling, scale_down<kDoubleRound>>());
    action(std::integral_constant<Scaling, apply_scale<kDoubleRound>>());
  };
  if (call.attrs.rounding_mode == RoundingMode::Double) return with_rounding(std::true_type());
  with_rounding(std::false_type());
}

void rescale(const OpCall& call) {
  const Scales scales(call);
  Tensor& output = call.out[0];
  if (call.in[0].type() == DType::Int48) return rescale_16<int64_t>(scales, output);
  if (!call.attrs.scale32) return rescale_16<int32_t>(scales, output);
  const bool suits_bytes = scales.least_shift >= kLeastByteShift && scales.most_shift < 32;
  if (scales.input.type() == DType::Int8 && suits_bytes)
    return rescale_32<scale_byte>(scales, output);
  with_scaling(call, scales, [&](auto scaling) { rescale_32<scaling.value>(scales, output); });
}

/// A vector of columns at a time, whose scales then stay in registers. INT32 has no zero point.
template <Scaling kScale, typename Out>
void rescale_sums(const Scales& scales, const SumRows& sums, Tensor& output) {
  const DI32 d;
  const int64_t columns = output.shape().back();
  const bool per_channel = scales.channels > 1;
  Out* const first = output.data<Out>() + sums.first_row * columns + sums.first_column;
  const auto output_zp = static_cast<int32_t>(scales.output_zp);
  const auto least = static_cast<int32_t>(scales.range.min);
  const auto most = static_cast<int32_t>(scales.range.max);
  for_each_vector(d, sums.columns, [=, &scales](auto place) HWY_ATTR {
    auto channel = place;
    channel.at = per_channel ? sums.first_column + place.at : 0;
    const VI multiplier = channel.load(d, scales.multipliers);
    const VI shift = channel.load(d, scales.shifts);
    const VI offset = channel.load(d, scales.offsets);
    const std::byte* from = sums.data;
    Out* to = first;
    for (int64_t row = 0; row < sums.rows; ++row, from += sums.row_bytes, to += columns) {
      const VI value = place.load(d, reinterpret_cast<const int32_t*>(from));
      const VI result = hn::Add(kScale(value, multiplier, shift, offset), hn::Set(d, output_zp));
      store_low_bits(place, hn::Clamp(result, hn::Set(d, least), hn::Set(d, most)), d, to);
    }
  });
}

Epilogue rescaling(const OpCall& call, IntegerRange bounds) {
  Scales scales(call);
  const bool to_bytes = scales.range.max == INT8_MAX;
  scales.range = bounds;
  void (*kernel)(const Scales&, const SumRows&, Tensor&) = nullptr;
  with_scaling(call, scales, [&](auto scaling) {
    kernel = to_bytes ? rescale_sums<scaling.value, int8_t> : rescale_sums<scaling.value, int16_t>;
  });
  return {DType::Int32, std::bind_front(kernel, std::move(scales))};
}

}  // namespace

void add_rescale_kernel(Kernels& kernels) {
  kernels[Op::Rescale] = rescale;
  kernels.rescaling = rescaling;
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
