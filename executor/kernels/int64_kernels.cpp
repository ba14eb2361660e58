// The operators on INT64, on lanes of 64 bits. Those that only move elements need none of their
// own.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/kernels/int64_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/lines-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

using V = hn::Vec<DI64>;
using M = hn::Mask<DI64>;
using DU64 = hn::RebindToUnsigned<DI64>;

HWY_INLINE V splat(int64_t value) { return hn::Set(DI64(), value); }

template <class Place>
HWY_INLINE V load_wide(Place place, const void* from) {
  return place.load(DI64(), static_cast<const int64_t*>(from));
}

/// Stores lanes of 64 bits as INT64, INT32 or BOOL.
template <typename T, class Place>
HWY_INLINE void store_wide(Place place, V value, void* to) {
  if constexpr (sizeof(T) == sizeof(int64_t)) {
    place.store(value, DI64(), static_cast<T*>(to));
  } else {
    const hn::Rebind<int32_t, DI64> halves;
    if constexpr (sizeof(T) == sizeof(int32_t)) {
      store_low_bits(place, value, DI64(), static_cast<T*>(to));
    } else {
      store_low_bits(place, low_bits<int32_t>(DI64(), value), halves, static_cast<T*>(to));
    }
  }
}

/// Calls body(place, chunk) for each vector of the output, with the first `inputs` broadcast.
template <class Body>
void for_each_place(const OpCall& call, size_t inputs, const Body& body) {
  for_each_chunk(call.in.first(inputs), call.out[0], {.in = true, .out = true},
                 [&](const Chunk& chunk) HWY_ATTR {
                   for_each_vector(DI64(), chunk.count,
                                   [=](auto place) HWY_ATTR { body(place, chunk); });
                 });
}

template <typename Out = int64_t, class Function>
void unary(const OpCall& call, const Function& function) {
  for_each_place(call, 1, [=](auto place, const Chunk& chunk) HWY_ATTR {
    store_wide<Out>(place, function(load_wide(place, chunk.in[0])), chunk.out);
  });
}

template <typename Out = int64_t, class Function>
void binary(const OpCall& call, const Function& function) {
  for_each_place(call, 2, [=](auto place, const Chunk& chunk) HWY_ATTR {
    store_wide<Out>(place, function(load_wide(place, chunk.in[0]), load_wide(place, chunk.in[1])),
                    chunk.out);
  });
}

HWY_INLINE V as_flags(M mask) { return hn::IfThenElseZero(mask, splat(1)); }

HWY_INLINE V subtract_checked(V a, V b) {
  const V difference = hn::Sub(a, b);
  const V signs = hn::And(hn::Xor(a, b), hn::Xor(a, difference));
  require_none(DI64(), hn::Lt(signs, splat(0)), rule::kOverflow);
  return difference;
}

HWY_INLINE V shift_in_zeros(V value, V amount) {
  const DU64 d;
  return hn::BitCast(DI64(), hn::Shr(hn::BitCast(d, value), hn::BitCast(d, amount)));
}

/// For the instructions that few processors have on lanes of 64 bits.
template <class Function>
HWY_INLINE V lane_by_lane(V a, V b, const Function& function) {
  int64_t operands[2][hn::MaxLanes(DI64())];
  hn::StoreU(a, DI64(), operands[0]);
  hn::StoreU(b, DI64(), operands[1]);
  for (int64_t i = 0; i < lanes(DI64()); ++i)
    operands[0][i] = function(operands[0][i], operands[1][i]);
  return hn::LoadU(DI64(), operands[0]);
}

HWY_INLINE V multiply(V a, V b) {
  return lane_by_lane(a, b, [](uint64_t x, uint64_t y) { return static_cast<int64_t>(x * y); });
}

HWY_INLINE V divide(V a, V b) {
  const DI64 d;
  require_none(d, hn::Eq(b, splat(0)), rule::kDivisionByZero);
  require_none(d, hn::And(hn::Eq(a, splat(INT64_MIN)), hn::Eq(b, splat(-1))), rule::kOverflow);
  return lane_by_lane(a, b, std::divides<>());
}

HWY_INLINE V count_leading_zeros(V value) {
  // Once every bit below the first is set too, the zeros are the leading ones.
  auto filled = hn::BitCast(DU64(), value);
  for (int step = 1; step < 64; step *= 2)
    filled = hn::Or(filled, hn::ShiftRightSame(filled, step));
  return hn::BitCast(DI64(), hn::PopulationCount(hn::Not(filled)));
}

void shift(const OpCall& call) {
  binary(call, [op = call.op, rounds = call.attrs.round](V value, V amount) HWY_ATTR {
    require_none(DI64(), outside(DI64(), amount, 0, 63), rule::kShiftRange);
    if (op == Op::LogicalLeftShift)
      return hn::BitCast(DI64(), hn::Shl(hn::BitCast(DU64(), value), hn::BitCast(DU64(), amount)));
    if (op == Op::LogicalRightShift) return shift_in_zeros(value, amount);
    const V signs = hn::BroadcastSignBit(value);
    const V shifted = hn::Xor(shift_in_zeros(hn::Xor(value, signs), amount), signs);
    if (!rounds) return shifted;
    // The last bit to go is the lowest of twice the value, shifted as far.
    return hn::Add(shifted, hn::And(shift_in_zeros(hn::Add(value, value), amount), splat(1)));
  });
}

void select(const OpCall& call) {
  for_each_place(call, 3, [](auto place, const Chunk& chunk) HWY_ATTR {
    const hn::Rebind<int32_t, DI64> halves;
    const V flags =
        hn::PromoteTo(DI64(), load_as(place, halves, static_cast<const uint8_t*>(chunk.in[0])));
    const V chosen = hn::IfThenElse(hn::Eq(flags, splat(0)), load_wide(place, chunk.in[2]),
                                    load_wide(place, chunk.in[1]));
    store_wide<int64_t>(place, chosen, chunk.out);
  });
}

void cast(const OpCall& call) {
  if (call.out[0].type() == DType::Int32)
    return unary<int32_t>(call, [](V value) HWY_ATTR { return value; });
  if (call.out[0].type() == DType::Bool) {
    return unary<uint8_t>(call, [](V value) HWY_ATTR { return as_flags(hn::Ne(value, splat(0))); });
  }
  const int64_t kept = call.attrs.input_unsigned ? UINT32_MAX : int64_t{-1};
  for_each_chunk(call.in, call.out[0], {.out = true}, [=](const Chunk& chunk) HWY_ATTR {
    for_each_vector(DI64(), chunk.count, [=](auto place) HWY_ATTR {
      const V value = load_as(place, DI64(), static_cast<const int32_t*>(chunk.in[0]));
      store_wide<int64_t>(place, hn::And(value, splat(kept)), chunk.out);
    });
  });
}

/// Takes lines side by side, each in order. step(best, index, next value, its index) updates the
/// first two.
template <class Step>
void reduce(const OpCall& call, const Step& step) {
  const Lines lines = Lines(call).across();
  const bool gives_index = call.op == Op::Argmax || call.op == Op::Argmin;
  for (int64_t outer = 0; outer < lines.outer; ++outer) {
    const int64_t* rows = lines.input.data<int64_t>() + outer * lines.length * lines.inner;
    int64_t* results = call.out[0].data<int64_t>() + outer * lines.inner;
    for_each_vector(DI64(), lines.inner, [&](auto place) HWY_ATTR {
      V best = load_wide(place, rows);
      V index = splat(0);
      for (int64_t i = 1; i < lines.length; ++i)
        step(best, index, load_wide(place, rows + i * lines.inner), i);
      store_wide<int64_t>(place, gives_index ? index : best, results);
    });
  }
}

void sum(const OpCall& call) {
  reduce(call, [](V& total, V& /*index*/, V value, int64_t /*at*/)
                   HWY_ATTR { total = add_checked(DI64(), total, value); });
}

void extreme(const OpCall& call) {
  const bool seeks_least = call.op == Op::Argmin || call.op == Op::ReduceMin;
  reduce(call, [=](V& best, V& index, V value, int64_t at) HWY_ATTR {
    const M better = seeks_least ? hn::Lt(value, best) : hn::Gt(value, best);
    best = hn::IfThenElse(better, value, best);
    index = hn::IfThenElse(better, splat(at), index);
  });
}

void wide_index_of_extreme(const OpCall& call) {
  if (call.in[0].type() == DType::Int64) return extreme(call);
  Tensor indices = scratch(DType::Int32, call.out[0].shape());
  index_of_extreme(call.on(call.in, {&indices, 1}));
  cast(call.on({&indices, 1}, call.out));
}

/// For an operator whose whole meaning is `kFunction` of its operands' lanes.
template <V (*kFunction)(V, V), typename Out = int64_t>
void of_two(const OpCall& call) {
  binary<Out>(call, [](V a, V b) HWY_ATTR { return kFunction(a, b); });
}

template <V (*kFunction)(V)>
void of_one(const OpCall& call) {
  unary(call, [](V value) HWY_ATTR { return kFunction(value); });
}

HWY_INLINE V add(V a, V b) { return add_checked(DI64(), a, b); }
HWY_INLINE V larger(V a, V b) { return hn::Max(a, b); }
HWY_INLINE V smaller(V a, V b) { return hn::Min(a, b); }
HWY_INLINE V both(V a, V b) { return hn::And(a, b); }
HWY_INLINE V either(V a, V b) { return hn::Or(a, b); }
HWY_INLINE V just_one(V a, V b) { return hn::Xor(a, b); }
HWY_INLINE V is_equal(V a, V b) { return as_flags(hn::Eq(a, b)); }
HWY_INLINE V is_greater(V a, V b) { return as_flags(hn::Gt(a, b)); }
HWY_INLINE V is_at_least(V a, V b) { return as_flags(hn::Not(hn::Lt(a, b))); }
HWY_INLINE V invert(V value) { return hn::Not(value); }
HWY_INLINE V negate(V value) { return subtract_checked(splat(0), value); }
HWY_INLINE V absolute(V value) { return hn::Max(value, negate(value)); }

}  // namespace

void add_int64_kernels(Kernels& kernels) {
  PerOp<Kernels::Kernel>& k = kernels.on_int64;
  k[Op::Add] = of_two<add>;
  k[Op::Sub] = of_two<subtract_checked>;
  k[Op::Mul] = of_two<multiply>;
  k[Op::IntDiv] = of_two<divide>;
  k[Op::Maximum] = of_two<larger>;
  k[Op::Minimum] = of_two<smaller>;
  k[Op::BitwiseAnd] = of_two<both>;
  k[Op::BitwiseOr] = of_two<either>;
  k[Op::BitwiseXor] = of_two<just_one>;
  k[Op::Equal] = of_two<is_equal, uint8_t>;
  k[Op::Greater] = of_two<is_greater, uint8_t>;
  k[Op::GreaterEqual] = of_two<is_at_least, uint8_t>;
  k[Op::BitwiseNot] = of_one<invert>;
  k[Op::Negate] = of_one<negate>;
  k[Op::Abs] = of_one<absolute>;
  k[Op::Clz] = of_one<count_leading_zeros>;
  k[Op::ArithmeticRightShift] = k[Op::LogicalLeftShift] = k[Op::LogicalRightShift] = shift;
  k[Op::Select] = select;
  k[Op::Cast] = cast;
  k[Op::ReduceSum] = sum;
  k[Op::ReduceMax] = k[Op::ReduceMin] = extreme;
  k[Op::Argmax] = k[Op::Argmin] = wide_index_of_extreme;
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
