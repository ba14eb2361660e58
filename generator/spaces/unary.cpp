#include <algorithm>
#include <cmath>

#include "tosavec/generator/spaces/spaces.h"

namespace tosavec::spaces {
namespace {

/// Ordinary data, from where the operator's result varies.
Fill usual_data(const Draft& c) {
  switch (c.op()) {
    case Op::Log:
    case Op::Rsqrt: return fill::mixed(fill::reals(0.01, 4), fill::reals(1, 10000), 3);
    case Op::Ceil:
    case Op::Floor: return fill::mixed(fill::reals(-100, 100), fill::integers(-3, 3), 5);
    case Op::Exp:
    case Op::Sigmoid:
    case Op::Sin:
    case Op::Cos: return fill::mixed(fill::ordinary(), fill::reals(-10, 10), 2);
    default: return fill::ordinary();
  }
}

ValueId add_unary_input(Draft& c, const Shape& shape) {
  const ValueId input =
      c.operand(c.type(), shape, c.named_data() == DataKind::Ordinary ? usual_data(c) : c.data());
  const bool is_wide = c.type() == DType::Int32 || c.type() == DType::Int64;
  if (!is_wide || (c.op() != Op::Abs && c.op() != Op::Negate)) return input;
  // The least value has no negation.
  c.then([&c, input](Random& /*random*/) {
    Tensor& data = c.tensor(input);
    for (int64_t i = 0; i < data.size(); ++i)
      data.set_integer(i, std::max<int64_t>(data.integer(i), -integer_range(data.type()).max));
  });
  return input;
}

void unary(Draft& c) { c.apply({add_unary_input(c, c.named_shape(c.any_shape(0)))}); }

void negate(Draft& c) {
  const ValueId input = add_unary_input(c, c.named_shape(c.any_shape(0)));
  const ValueId input_zp = c.zero_point("izp", c.type());
  c.apply({input, input_zp, c.zero_point("ozp", c.type())});
}

void clamp(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(0));
  c.choose_nan_mode();
  const size_t bounds =
      c.named_word("bounds", {"", "Whole", "FromZero", "ToZero"},
                   c.wants(Emphasis::None) ? std::nullopt : std::optional<size_t>(0));
  c.apply({add_unary_input(c, shape)});
  c.then([&c, bounds](Random& random) {
    Tensor ends(c.type(), {2});
    const bool real = is_float(c.type());
    const auto most = static_cast<double>(integer_range(c.type()).max);
    ends.set_number(0, real ? random.real(-1, -0.01) : std::floor(random.real(-most, -most / 8)));
    ends.set_number(1, real ? random.real(0.01, 1) : std::floor(random.real(most / 8, most)));
    Attributes& attrs = c.subject().attributes;
    attrs.min_val = bounds == 1 ? (real ? -HUGE_VAL : -most - 1) : bounds == 2 ? 0 : ends.number(0);
    attrs.max_val = bounds == 1 ? (real ? HUGE_VAL : most) : bounds == 3 ? 0 : ends.number(1);
  });
}

void table(Draft& c) {
  const ValueId input = add_unary_input(c, c.named_shape(c.any_shape(0)));
  const auto entries = [](Tensor& data, Random& random) {
    fill::mixed(fill::ordinary(), fill::extremes(), 8)(data, random);
    // The step between neighbours must itself fit in 16 bits.
    for (int64_t i = 1; i < data.size(); ++i) {
      data.set_integer(i, std::clamp(data.integer(i), data.integer(i - 1) + INT16_MIN,
                                     data.integer(i - 1) + INT16_MAX));
    }
  };
  c.apply({input, c.parameter(c.type(), {c.type() == DType::Int8 ? 256 : 513}, entries)});
}

}  // namespace

void add_unary(Spaces& spaces) {
  for (const Op op : {Op::Erf, Op::Sigmoid, Op::Tanh, Op::Abs, Op::BitwiseNot, Op::Ceil, Op::Clz,
                      Op::Cos, Op::Exp, Op::Floor, Op::Log, Op::LogicalNot, Op::Reciprocal,
                      Op::Rsqrt, Op::Sin, Op::Identity}) {
    spaces[op] = unary;
  }
  spaces[Op::Negate] = negate;
  spaces[Op::Clamp] = clamp;
  spaces[Op::Table] = table;
}

}  // namespace tosavec::spaces
