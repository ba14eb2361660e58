#include <algorithm>
#include <bit>

#include "tosavec/core/numbers/representable.h"
#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

using Int = int64_t;

template <typename T, typename Function>
void unary(const OpCall& call, Function function) {
  for_each_run(call.out[0].size(), [&](int64_t first, int64_t count) {
    const Run<T> a(call.in[0], first, count);
    write_results(call.out[0], first, count, [&](int64_t i) { return function(a[i]); });
  });
}

template <typename T, typename Function>
void binary(const OpCall& call, Function function) {
  Tensor& output = call.out[0];
  for_each_run(output.size(), [&](int64_t first, int64_t count) {
    const Run<T> a(call.in[0], output.shape(), first, count);
    const Run<T> b(call.in[1], output.shape(), first, count);
    write_results(output, first, count, [&](int64_t i) { return function(a[i], b[i]); });
  });
}

/// For an operator that means the same for integers and reals.
template <typename Function>
void any_binary(const OpCall& call, Function function) {
  with_scalar(call.in[0].type(), [&](auto zero) { binary<decltype(zero)>(call, function); });
}

template <typename Function>
void shift(const OpCall& call, Function function) {
  const int most = call.attrs.wide_domain ? 31 : info(call.in[0].type()).bits - 1;
  binary<Int>(call, [&](Int value, Int amount) {
    require(0 <= amount && amount <= most, rule::kShiftRange);
    return function(value, amount);
  });
}

void arithmetic_right_shift(const OpCall& call) {
  shift(call, [&](Int value, Int amount) {
    const bool round_up = call.attrs.round && amount > 0 && ((value >> (amount - 1)) & 1) != 0;
    return (value >> amount) + (round_up ? 1 : 0);
  });
}

void logical_right_shift(const OpCall& call) {
  shift(call, [&](Int value, Int amount) {
    return static_cast<Int>(unsigned_bits(value, call.in[0].type()) >> amount);
  });
}

void intdiv(const OpCall& call) {
  binary<Int>(call, [&](Int a, Int b) {
    require(b != 0, rule::kDivisionByZero);
    return fitting(wide(a) / b, call.out[0].type());
  });
}

void mul(const OpCall& call) {
  const Int amount = call.in[2].integer(0);
  if (amount == 0) return any_binary(call, [](auto a, auto b) { return times(a, b); });
  binary<Int>(call, [&](Int a, Int b) {
    // The product and the rounding term can each be 2^62.
    return fitting((wide(a) * b + (Int{1} << (amount - 1))) >> amount, DType::Int32);
  });
}

void power(const OpCall& call) {
  binary<double>(call, [&](double x, double y) {
    const bool defined = std::isfinite(x) && std::isfinite(y) && (x > 0 || (x == 0 && y > 0));
    require(defined || call.attrs.wide_domain, rule::kPowDomain);
    return std::pow(x, y);
  });
}

void table(const OpCall& call) {
  const Tensor& entries = call.in[1];
  if (call.in[0].type() == DType::Int8)
    return unary<Int>(call, [&](Int value) { return entries.integer(value + 128); });
  unary<Int>(call, [&](Int value) {
    const Int index = (value + 32768) / 128;
    const Int base = entries.integer(index);
    const Int slope = entries.integer(index + 1) - base;
    require(integer_range(DType::Int16).contains(slope), rule::kTableSlope);
    return base * 128 + slope * (value & 127);
  });
}

void absolute(const OpCall& call) {
  const DType type = call.in[0].type();
  if (is_float(type)) return unary<double>(call, [](double value) { return std::abs(value); });
  unary<Int>(call,
             [&](Int value) { return fitting(value < 0 ? -wide(value) : wide(value), type); });
}

void count_leading_zeros(const OpCall& call) {
  const DType type = call.in[0].type();
  unary<Int>(call, [&](Int value) {
    return info(type).bits - static_cast<Int>(std::bit_width(unsigned_bits(value, type)));
  });
}

void negate(const OpCall& call) {
  if (is_float(call.in[0].type())) return unary<double>(call, [](double value) { return -value; });
  const IntegerRange range = integer_range(call.out[0].type());
  unary<Int>(call, [&](Int value) {
    const Int negated = fitting(wide(call.in[1].integer(0)) - value, call.in[0].type());
    return std::clamp(negated + call.in[2].integer(0), range.min, range.max);
  });
}

void clamp(const OpCall& call) {
  const Attributes& attrs = call.attrs;
  with_scalar(call.in[0].type(), [&]<typename T>(T /*zero*/) {
    const auto least = static_cast<T>(saturated(call.in[0].type(), attrs.min_val));
    const auto most = static_cast<T>(saturated(call.in[0].type(), attrs.max_val));
    unary<T>(call, [&](T value) {
      return smaller(larger(value, least, attrs.nan_mode), most, attrs.nan_mode);
    });
  });
}

void select(const OpCall& call) {
  Tensor& output = call.out[0];
  with_scalar(output.type(), [&]<typename T>(T /*zero*/) {
    for_each_run(output.size(), [&](int64_t first, int64_t count) {
      const Run<Int> condition(call.in[0], output.shape(), first, count);
      const Run<T> a(call.in[1], output.shape(), first, count);
      const Run<T> b(call.in[2], output.shape(), first, count);
      write_results(output, first, count,
                    [&](int64_t i) { return condition[i] != 0 ? a[i] : b[i]; });
    });
  });
}

}  // namespace

void add_elementwise(Functions& functions) {
  using Call = const OpCall&;
  Functions& f = functions;
  // clang-format off
  f[Op::Add]          = [](Call c) { any_binary(c, [&](auto a, auto b) { return fitting(wide(a) + b, c.in[0].type()); }); };
  f[Op::Sub]          = [](Call c) { any_binary(c, [&](auto a, auto b) { return fitting(wide(a) - b, c.in[0].type()); }); };
  f[Op::Maximum]      = [](Call c) { any_binary(c, [&](auto a, auto b) { return larger(a, b, c.attrs.nan_mode); }); };
  f[Op::Minimum]      = [](Call c) { any_binary(c, [&](auto a, auto b) { return smaller(a, b, c.attrs.nan_mode); }); };
  f[Op::Equal]        = [](Call c) { any_binary(c, [](auto a, auto b) { return a == b; }); };
  f[Op::Greater]      = [](Call c) { any_binary(c, [](auto a, auto b) { return a > b; }); };
  f[Op::GreaterEqual] = [](Call c) { any_binary(c, [](auto a, auto b) { return a >= b; }); };

  f[Op::BitwiseAnd]       = [](Call c) { binary<Int>(c, [](Int a, Int b) { return a & b; }); };
  f[Op::BitwiseOr]        = [](Call c) { binary<Int>(c, [](Int a, Int b) { return a | b; }); };
  f[Op::BitwiseXor]       = [](Call c) { binary<Int>(c, [](Int a, Int b) { return a ^ b; }); };
  f[Op::LogicalAnd]       = [](Call c) { binary<Int>(c, [](Int a, Int b) { return a != 0 && b != 0; }); };
  f[Op::LogicalOr]        = [](Call c) { binary<Int>(c, [](Int a, Int b) { return a != 0 || b != 0; }); };
  f[Op::LogicalXor]       = [](Call c) { binary<Int>(c, [](Int a, Int b) { return a != b; }); };
  f[Op::LogicalLeftShift] = [](Call c) { shift(c, [](Int a, Int b) { return a << b; }); };
  f[Op::BitwiseNot]       = [](Call c) { unary<Int>(c, [](Int a) { return ~a; }); };
  f[Op::LogicalNot]       = [](Call c) { unary<Int>(c, [](Int a) { return a == 0; }); };

  f[Op::Ceil]       = [](Call c) { unary<double>(c, [](double x) { return std::ceil(x); }); };
  f[Op::Floor]      = [](Call c) { unary<double>(c, [](double x) { return std::floor(x); }); };
  f[Op::Cos]        = [](Call c) { unary<double>(c, [](double x) { return std::cos(x); }); };
  f[Op::Sin]        = [](Call c) { unary<double>(c, [](double x) { return std::sin(x); }); };
  f[Op::Exp]        = [](Call c) { unary<double>(c, [](double x) { return std::exp(x); }); };
  f[Op::Log]        = [](Call c) { unary<double>(c, [](double x) { return std::log(x); }); };
  f[Op::Erf]        = [](Call c) { unary<double>(c, [](double x) { return std::erf(x); }); };
  f[Op::Tanh]       = [](Call c) { unary<double>(c, [](double x) { return std::tanh(x); }); };
  f[Op::Sigmoid]    = [](Call c) { unary<double>(c, [](double x) { return 1 / (1 + std::exp(-x)); }); };
  f[Op::Reciprocal] = [](Call c) { unary<double>(c, [](double x) { return 1 / x; }); };
  f[Op::Rsqrt]      = [](Call c) { unary<double>(c, [](double x) { return 1 / std::sqrt(x); }); };
  // clang-format on
  f[Op::ArithmeticRightShift] = arithmetic_right_shift;
  f[Op::LogicalRightShift] = logical_right_shift;
  f[Op::IntDiv] = intdiv;
  f[Op::Mul] = mul;
  f[Op::Pow] = power;
  f[Op::Table] = table;
  f[Op::Abs] = absolute;
  f[Op::Clz] = count_leading_zeros;
  f[Op::Negate] = negate;
  f[Op::Clamp] = clamp;
  f[Op::Select] = select;
}

}  // namespace tosavec::oracle
