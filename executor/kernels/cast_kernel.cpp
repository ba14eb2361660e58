#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/kernels/cast_kernel.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

using VI = hn::Vec<DI32>;
using VF = hn::Vec<DF32>;

template <typename T>
void cast_to_narrow(const OpCall& call) {
  map_unary(call, DF32(), [](DF32 d, VF value) HWY_ATTR {
    require_none(d, hn::IsNaN(value), rule::kNanToInteger);
    value = hn::Clamp(value, hn::Set(d, std::numeric_limits<T>::min()),
                      hn::Set(d, std::numeric_limits<T>::max()));
    // The last place of 1.5 * 2^23 is 1, so the sum's low bits are the nearest integer.
    const VF anchored = hn::Add(value, hn::Set(d, 0x1.8p23F));
    return low_bits<T>(DI32(), hn::BitCast(DI32(), anchored));
  });
}

void cast_to_integer(const OpCall& call) {
  if (call.out[0].type() == DType::Int8) return cast_to_narrow<int8_t>(call);
  if (call.out[0].type() == DType::Int16) return cast_to_narrow<int16_t>(call);
  if (call.out[0].type() != DType::Int32) no_kernel_for(call.out[0].type());
  map_unary(call, DF32(), [](DF32 d, VF value) HWY_ATTR {
    require_none(d, hn::IsNaN(value), rule::kNanToInteger);
    return hn::ConvertTo(DI32(), round_to_even(d, value));
  });
}

void cast_to_float(const OpCall& call) {
  const bool rounds_again = call.out[0].type() != DType::Fp32;
  map_unary(call, DI32(), [=](DI32 d, VI value) HWY_ATTR {
    if (!rounds_again) return hn::ConvertTo(DF32(), value);
    // Rounding to FP32 could make a tie for the second rounding. So a value of over 24 bits has its
    // low byte replaced by one bit, set if any of them was, and then converts exactly.
    const VI low = hn::Set(d, 0xFF);
    const VI folded = hn::AndNot(low, hn::Or(value, hn::Add(hn::And(value, low), low)));
    return hn::ConvertTo(DF32(),
                         hn::IfThenElse(outside(d, value, -(1 << 24), 1 << 24), folded, value));
  });
}

void cast_unsigned_to_float(const OpCall& call) {
  const bool rounds_again = call.out[0].type() != DType::Fp32;
  map_unary(call, DI32(), [=](DI32 d, VI value) HWY_ATTR {
    const DF32 df;
    const VI high = hn::And(hn::ShiftRight<8>(value), hn::Set(d, 0xFFFFFF));
    const VI low = hn::And(value, hn::Set(d, 0xFF));
    const auto join = [&](VI upper, VI lower) HWY_ATTR {
      return hn::Add(hn::Mul(hn::ConvertTo(df, upper), hn::Set(df, 256)), hn::ConvertTo(df, lower));
    };
    if (!rounds_again) return join(high, low);
    // As above, the low byte of a value of over 24 bits becomes one bit.
    const auto folds = hn::And(hn::Gt(high, hn::Set(d, 0xFFFF)), hn::Ne(low, hn::Zero(d)));
    return join(hn::Or(high, as_bool(d, folds)), hn::IfThenZeroElse(folds, low));
  });
}

void cast(const OpCall& call) {
  const DType from = call.in[0].type();
  const DType to = call.out[0].type();
  if (is_block_scaled(to)) return cast_to_blocks(call);
  if (to == DType::Bool) {
    // A real's zero may have its sign bit set.
    const int32_t significant = is_float(from) ? INT32_MAX : -1;
    return map_unary(call, DI32(), [=](DI32 d, VI value) HWY_ATTR {
      return as_bool(d, hn::Ne(hn::And(value, hn::Set(d, significant)), hn::Zero(d)));
    });
  }
  if (call.attrs.input_unsigned && (from == DType::Int8 || from == DType::Int16)) {
    const Tensor input =
        call.in[0].reinterpreted(from == DType::Int8 ? DType::UInt8 : DType::UInt16);
    return cast(call.on({&input, 1}, call.out));
  }
  if (call.attrs.input_unsigned && from == DType::Int32 && is_float(to))
    return cast_unsigned_to_float(call);
  if (is_float(from) != is_float(to))
    return is_float(from) ? cast_to_integer(call) : cast_to_float(call);
  // Between integers, or between reals, staging does the whole conversion.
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

}  // namespace

void add_cast_kernel(Kernels& kernels) { kernels[Op::Cast] = cast; }

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
