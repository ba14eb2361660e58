// Elementwise arithmetic and comparison, on integers and reals.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/kernels/arithmetic_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/core/numbers/representable.h"
#include "tosavec/executor/simd/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

using VI = hn::Vec<DI32>;
using VF = hn::Vec<DF32>;

template <class Function>
void map_any_binary(const OpCall& call, const Function& function) {
  with_lanes(call.in[0].type(), [&](auto d) HWY_ATTR { map_binary(call, d, function); });
}

HWY_INLINE VI subtract_checked(DI32 d, VI a, VI b) {
  const VI difference = hn::Sub(a, b);
  require_none(d, hn::Lt(hn::And(hn::Xor(a, b), hn::Xor(a, difference)), hn::Zero(d)),
               rule::kOverflow);
  return difference;
}

void add(const OpCall& call) {
  if (is_float(call.in[0].type()))
    return map_binary(call, DF32(), [](DF32 /*d*/, VF a, VF b) HWY_ATTR { return hn::Add(a, b); });
  map_binary(call, DI32(), [](DI32 d, VI a, VI b) HWY_ATTR { return add_checked(d, a, b); });
}

void sub(const OpCall& call) {
  if (is_float(call.in[0].type()))
    return map_binary(call, DF32(), [](DF32 /*d*/, VF a, VF b) HWY_ATTR { return hn::Sub(a, b); });
  map_binary(call, DI32(), [](DI32 d, VI a, VI b) HWY_ATTR { return subtract_checked(d, a, b); });
}

void mul(const OpCall& call) {
  const int shift = static_cast<int>(call.in[2].integer(0));
  const auto product = [](auto /*d*/, auto a, auto b) HWY_ATTR { return hn::Mul(a, b); };
  if (shift == 0 && call.in[0].type() == DType::Int8)
    return map_binary(call, DI32(), product, int8_t{});
  if (shift == 0) return map_any_binary(call, product);
  map_binary(call, DI64(), [=](DI64 d, auto a, auto b) HWY_ATTR {
    // Rounding in two steps, as the product plus half of 2^63 would not fit.
    const auto halves = hn::ShiftRightSame(multiply_wide(a, b), shift - 1);
    const auto rounded = hn::ShiftRight<1>(hn::Add(halves, hn::Set(d, 1)));
    require_none(d, outside(d, rounded, INT32_MIN, INT32_MAX), rule::kOverflow);
    return rounded;
  });
}

void larger(const OpCall& call) {
  map_any_binary(call, [mode = call.attrs.nan_mode](auto d, auto a, auto b)
                           HWY_ATTR { return maximum(d, a, b, mode); });
}

void smaller(const OpCall& call) {
  map_any_binary(call, [mode = call.attrs.nan_mode](auto d, auto a, auto b)
                           HWY_ATTR { return minimum(d, a, b, mode); });
}

void equal(const OpCall& call) {
  map_any_binary(call, [](auto d, auto a, auto b) HWY_ATTR { return as_bool(d, hn::Eq(a, b)); });
}

void greater(const OpCall& call) {
  map_any_binary(call, [](auto d, auto a, auto b) HWY_ATTR { return as_bool(d, hn::Gt(a, b)); });
}

void greater_equal(const OpCall& call) {
  map_any_binary(call, [](auto d, auto a, auto b)
                           HWY_ATTR { return as_bool(d, hn::Or(hn::Gt(a, b), hn::Eq(a, b))); });
}

template <class D>
HWY_INLINE hn::Vec<D> clamped(D d, hn::Vec<D> value, hn::TFromD<D> least, hn::TFromD<D> most,
                              NanMode mode) {
  return minimum(d, maximum(d, value, hn::Set(d, least), mode), hn::Set(d, most), mode);
}

void clamp(const OpCall& call) {
  const DType type = call.in[0].type();
  const auto on_lanes = [&]<class D>(D /*d*/) HWY_ATTR {
    const auto least = static_cast<hn::TFromD<D>>(saturated(type, call.attrs.min_val));
    const auto most = static_cast<hn::TFromD<D>>(saturated(type, call.attrs.max_val));
    map_unary(call, D(), [=, mode = call.attrs.nan_mode](D d, auto value) HWY_ATTR {
      return clamped(d, value, least, most, mode);
    });
  };
  with_own_lanes(type, on_lanes);
}

Epilogue clamping(const Attributes& attrs) {
  const auto least = static_cast<float>(attrs.min_val);
  const auto most = static_cast<float>(attrs.max_val);
  const auto write = [=, mode = attrs.nan_mode](const SumRows& sums, Tensor& output) HWY_ATTR {
    const DF32 d;
    const int64_t columns = output.shape().back();
    for (int64_t row = 0; row < sums.rows; ++row) {
      const auto* from = reinterpret_cast<const float*>(sums.data + row * sums.row_bytes);
      float* to = output.data<float>() + (sums.first_row + row) * columns + sums.first_column;
      for_each_vector(d, sums.columns, [=](auto place) HWY_ATTR {
        place.store(clamped(d, place.load(d, from), least, most, mode), d, to);
      });
    }
  };
  return {DType::Fp32, write};
}

void absolute(const OpCall& call) {
  if (is_float(call.in[0].type()))
    return map_unary(call, DF32(), [](DF32 d, VF value) HWY_ATTR { return magnitude(d, value); });
  map_unary(call, DI32(), [](DI32 d, VI value) HWY_ATTR {
    return hn::Max(value, subtract_checked(d, hn::Zero(d), value));
  });
}

void negate(const OpCall& call) {
  const DType type = call.in[0].type();
  if (is_float(type))
    return map_unary(call, DF32(),
                     [](DF32 d, VF value) HWY_ATTR { return hn::Xor(value, hn::SignBit(d)); });
  const auto zero_points = static_cast<int32_t>(call.in[1].integer(0) + call.in[2].integer(0));
  const auto most = static_cast<int32_t>(integer_range(type).max);
  map_unary(call, DI32(), [=](DI32 d, VI value) HWY_ATTR {
    return hn::Clamp(subtract_checked(d, hn::Set(d, zero_points), value), hn::Set(d, -most - 1),
                     hn::Set(d, most));
  });
}

void ceiling(const OpCall& call) {
  map_unary(call, DF32(), [](DF32 d, VF value) HWY_ATTR {
    const VF nearest = round_to_even(d, value);
    return hn::CopySign(
        hn::IfThenElse(hn::Lt(nearest, value), hn::Add(nearest, hn::Set(d, 1)), nearest), value);
  });
}

void floor(const OpCall& call) {
  map_unary(call, DF32(), [](DF32 d, VF value) HWY_ATTR {
    const VF nearest = round_to_even(d, value);
    return hn::IfThenElse(hn::Gt(nearest, value), hn::Sub(nearest, hn::Set(d, 1)), nearest);
  });
}

void reciprocal(const OpCall& call) {
  map_unary(call, DF32(), [](DF32 d, VF value) HWY_ATTR { return hn::Div(hn::Set(d, 1), value); });
}

void select(const OpCall& call) {
  // Choosing needs no arithmetic, so reals go as integers of their width.
  with_integer_lanes(call.out[0].type(), [&]<class D>(D /*d*/) HWY_ATTR {
    using T = hn::TFromD<D>;
    for_each_chunk(
        call.in, call.out[0], {.in = true, .out = true}, [](const Chunk& chunk) HWY_ATTR {
          const D d;
          for_each_vector(d, chunk.count, [=](auto place) HWY_ATTR {
            const auto condition = load_as(place, d, static_cast<const int8_t*>(chunk.in[0]));
            place.store(hn::IfThenElse(hn::Eq(condition, hn::Zero(d)),
                                       place.load(d, static_cast<const T*>(chunk.in[2])),
                                       place.load(d, static_cast<const T*>(chunk.in[1]))),
                        d, static_cast<T*>(chunk.out));
          });
        });
  });
}

}  // namespace

void add_arithmetic_kernels(Kernels& kernels) {
  kernels[Op::Add] = add;
  kernels[Op::Sub] = sub;
  kernels[Op::Mul] = mul;
  kernels[Op::Maximum] = larger;
  kernels[Op::Minimum] = smaller;
  kernels[Op::Equal] = equal;
  kernels[Op::Greater] = greater;
  kernels[Op::GreaterEqual] = greater_equal;
  kernels[Op::Clamp] = clamp;
  kernels.clamping = clamping;
  kernels[Op::Abs] = absolute;
  kernels[Op::Negate] = negate;
  kernels[Op::Ceil] = ceiling;
  kernels[Op::Floor] = floor;
  kernels[Op::Reciprocal] = reciprocal;
  kernels[Op::Select] = select;
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
