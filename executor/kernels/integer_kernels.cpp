// Elementwise operators that take only integers and booleans.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/kernels/integer_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

using V = hn::Vec<DI32>;

template <class Function>
void map_bits(const OpCall& call, const Function& function) {
  with_integer_lanes(call.in[0].type(), [&](auto d) HWY_ATTR { map_binary(call, d, function); });
}

void bitwise_and(const OpCall& call) {
  map_bits(call, [](auto /*d*/, auto a, auto b) HWY_ATTR { return hn::And(a, b); });
}

void bitwise_or(const OpCall& call) {
  map_bits(call, [](auto /*d*/, auto a, auto b) HWY_ATTR { return hn::Or(a, b); });
}

void bitwise_xor(const OpCall& call) {
  map_bits(call, [](auto /*d*/, auto a, auto b) HWY_ATTR { return hn::Xor(a, b); });
}

void invert(const OpCall& call) {
  const int8_t flipped = call.op == Op::LogicalNot ? 1 : -1;
  with_integer_lanes(call.in[0].type(), [&]<class D>(D /*d*/) HWY_ATTR {
    map_unary(call, D(),
              [=](D d, auto value) HWY_ATTR { return hn::Xor(value, hn::Set(d, flipped)); });
  });
}

template <class Function>
void map_shift(const OpCall& call, const Function& function) {
  const int32_t most = call.attrs.wide_domain ? 31 : info(call.in[0].type()).bits - 1;
  map_binary(call, DI32(), [=](DI32 d, V value, V amount) HWY_ATTR {
    require_none(d, outside(d, amount, 0, most), rule::kShiftRange);
    return function(d, value, amount);
  });
}

void arithmetic_right_shift(const OpCall& call) {
  const int32_t round = call.attrs.round ? 1 : 0;
  map_shift(call, [=](DI32 d, V value, V amount) HWY_ATTR {
    // In twice the value, bit `amount` is the last one shifted out, and 0 if there is none.
    const V last_out = hn::And(hn::Shr(hn::Add(value, value), amount), hn::Set(d, round));
    return hn::Add(hn::Shr(value, amount), last_out);
  });
}

void logical_left_shift(const OpCall& call) {
  map_shift(call, [](DI32 /*d*/, V value, V amount) HWY_ATTR { return hn::Shl(value, amount); });
}

void logical_right_shift(const OpCall& call) {
  const uint32_t own_bits = UINT32_MAX >> (32 - info(call.in[0].type()).bits);
  map_shift(call, [=](DI32 d, V value, V amount) HWY_ATTR {
    const hn::RebindToUnsigned<DI32> du;
    return hn::BitCast(d, hn::Shr(hn::And(hn::BitCast(du, value), hn::Set(du, own_bits)),
                                  hn::BitCast(du, amount)));
  });
}

/// A quotient of 32-bit integers is never so near an integer that FP64 rounds across it.
void intdiv(const OpCall& call) {
  for_each_chunk(call.in, call.out[0], {}, [](const Chunk& chunk) HWY_ATTR {
    const DF64 d;
    const hn::Rebind<int32_t, DF64> narrow_tag;
    for_each_vector(d, chunk.count, [&](auto place) HWY_ATTR {
      const auto divisor = load_as(place, d, static_cast<const int32_t*>(chunk.in[1]));
      require_none(d, hn::Eq(divisor, hn::Zero(d)), rule::kDivisionByZero);
      const auto quotient =
          hn::Div(load_as(place, d, static_cast<const int32_t*>(chunk.in[0])), divisor);
      require_none(d, hn::Gt(quotient, hn::Set(d, INT32_MAX)), rule::kOverflow);
      place.store(hn::DemoteTo(narrow_tag, quotient), narrow_tag, static_cast<int32_t*>(chunk.out));
    });
  });
}

void count_leading_zeros(const OpCall& call) {
  map_unary(call, DI32(), [](DI32 d, V value) HWY_ATTR {
    // The exponent of the value as FP32 is the place of its leading one. The bit after that one is
    // cleared, so that the conversion cannot round up to the next power of two.
    const V leading = hn::AndNot(hn::ShiftRight<1>(value), value);
    const V exponent = hn::ShiftRight<23>(hn::BitCast(d, hn::ConvertTo(DF32(), leading)));
    const V zeros = hn::Min(hn::Sub(hn::Set(d, 127 + 31), exponent), hn::Set(d, 32));
    return hn::IfThenZeroElse(hn::Lt(value, hn::Zero(d)), zeros);
  });
}

using DI8 = hn::ScalableTag<int8_t>;

/// Looks the low kBits bits of each lane up in `entries`. One shuffle takes four of the bits, and
/// each further bit chooses between two halves.
template <int kBits>
HWY_INLINE hn::Vec<DI8> look_up(const int8_t* entries, hn::Vec<DI8> index) {
  const DI8 d;
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(d, entries[static_cast<uint8_t>(hn::GetLane(index))]);
#else
  if constexpr (kBits == 4) {
    return hn::TableLookupBytes(hn::LoadDup128(d, entries), hn::And(index, hn::Set(d, 0xF)));
  } else {
    constexpr int kHalf = 1 << (kBits - 1);
    return hn::IfThenElse(hn::TestBit(index, hn::Set(d, static_cast<int8_t>(kHalf))),
                          look_up<kBits - 1>(entries + kHalf, index),
                          look_up<kBits - 1>(entries, index));
  }
#endif
}

void table_of_bytes(const OpCall& call) {
  // In the order of the index's bits, in which -128 follows 127.
  alignas(16) int8_t entries[256];
  const int8_t* given = call.in[1].data<int8_t>();
  std::rotate_copy(given, given + 128, given + 256, entries);
  map_unary(call, DI8(), [first = &entries[0]](DI8 /*d*/, hn::Vec<DI8> index) HWY_ATTR {
    return look_up<8>(first, index);
  });
}

void table(const OpCall& call) {
  if (call.in[0].type() == DType::Int8) return table_of_bytes(call);
  if (call.in[0].type() != DType::Int16) no_kernel_for(call.in[0].type());
  std::vector<int32_t> wide(call.in[1].size());
  const int32_t* entries = stage(call.in[1], 0, call.in[1].size(), wide.data());
  map_unary(call, DI32(), [=](DI32 d, V value) HWY_ATTR {
    const V index = hn::Add(hn::ShiftRight<7>(value), hn::Set(d, 256));
    const V base = hn::GatherIndex(d, entries, index);
    const V slope = hn::Sub(hn::GatherIndex(d, entries + 1, index), base);
    require_none(d, outside(d, slope, INT16_MIN, INT16_MAX), rule::kTableSlope);
    return hn::Add(hn::ShiftLeft<7>(base), hn::Mul(slope, hn::And(value, hn::Set(d, 127))));
  });
}

}  // namespace

void add_integer_kernels(Kernels& kernels) {
  kernels[Op::BitwiseAnd] = kernels[Op::LogicalAnd] = bitwise_and;
  kernels[Op::BitwiseOr] = kernels[Op::LogicalOr] = bitwise_or;
  kernels[Op::BitwiseXor] = kernels[Op::LogicalXor] = bitwise_xor;
  kernels[Op::BitwiseNot] = kernels[Op::LogicalNot] = invert;
  kernels[Op::ArithmeticRightShift] = arithmetic_right_shift;
  kernels[Op::LogicalLeftShift] = logical_left_shift;
  kernels[Op::LogicalRightShift] = logical_right_shift;
  kernels[Op::IntDiv] = intdiv;
  kernels[Op::Clz] = count_leading_zeros;
  kernels[Op::Table] = table;
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
