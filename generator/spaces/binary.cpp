// The operators that broadcast.

#include <algorithm>
#include <cmath>

#include "tosavec/generator/data/rare_values.h"
#include "tosavec/generator/spaces/spaces.h"

namespace tosavec::spaces {
namespace {

/// The operands' shapes. Each is the output's with 1 on the axes whose bits are set in its mask.
std::vector<Shape> broadcast_shapes(Draft& c, size_t operands) {
  const Shape shape = c.named_shape(c.any_shape(0));
  Ints masks(operands);
  if (c.wants(Emphasis::None) && !shape.empty()) {
    const int64_t all = (1 << shape.size()) - 1;
    const int64_t axis = c.pick("broadcast axis", {-1, 0, 1, 2, 3, 4, 5, 6, 7});
    const size_t which = c.pick("broadcast operand", operands == 3 ? Ints{0, 1, 2} : Ints{1, 0});
    // After the single axes come a scalar, and two operands that are broadcast crosswise.
    if (axis >= 0)
      masks[which] = axis == 6 ? all : axis == 7 ? all & 0x15 : 1 << (axis % shape.size());
    if (axis == 7) masks[(which + 1) % operands] = all & 0x2A;
  }
  // The second form broadcasts an operand along every axis but the longest.
  if (c.has_sizes() && c.form(2) == 1)
    masks[1] = (1 << shape.size()) - 1 - (1 << axis_by_length(shape, 0));
  masks = c.named("bcast", masks, Ints(operands));
  std::vector<Shape> shapes(operands, shape);
  for (size_t operand = 0; operand < operands; ++operand) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (((masks[operand] >> axis) & 1) != 0) shapes[operand][axis] = 1;
    }
  }
  return shapes;
}

/// A double holds an element of any type but INT64.
template <typename Number>
using Adjust = std::function<void(Number& a, Number& b, Random&)>;

void read_element(const Tensor& tensor, int64_t index, double& to) { to = tensor.number(index); }
void read_element(const Tensor& tensor, int64_t index, int64_t& to) { to = tensor.integer(index); }
void write_element(Tensor& tensor, int64_t index, double from) { tensor.set_number(index, from); }
void write_element(Tensor& tensor, int64_t index, int64_t from) { tensor.set_integer(index, from); }

/// Passes each pair of elements that meet through `adjust`, which may change either.
template <typename Number>
void adjust_pairs(Tensor& a, Tensor& b, Random& random, const Adjust<Number>& adjust) {
  Shape shape = a.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = std::max(shape[axis], b.dim(axis));
  const int64_t count = element_count(shape);
  for (int64_t i = 0; i < count; ++i) {
    const auto index_in = [&](const Tensor& tensor) {
      if (tensor.size() == count) return i;
      int64_t index = 0;
      const Ints position = position_of(shape, i);
      for (size_t axis = 0; axis < shape.size(); ++axis)
        index = index * tensor.dim(axis) + position[axis] % tensor.dim(axis);
      return index;
    };
    const int64_t a_index = index_in(a);
    const int64_t b_index = index_in(b);
    Number x{};
    Number y{};
    read_element(a, a_index, x);
    read_element(b, b_index, y);
    adjust(x, y, random);
    write_element(a, a_index, x);
    write_element(b, b_index, y);
  }
}

/// Does nothing if `adjust` is empty.
template <typename Number>
void adjust_operands(Draft& c, ValueId a, ValueId b, Adjust<Number> adjust) {
  if (!adjust) return;
  c.then([&c, a, b, adjust = std::move(adjust)](Random& random) {
    if (a != b) return adjust_pairs(c.tensor(a), c.tensor(b), random, adjust);
    // In one tensor the second operand's value is written last, so it must carry either change.
    adjust_pairs<Number>(c.tensor(a), c.tensor(a), random,
                         [&](Number& x, Number& y, Random& inner) {
                           const Number before = y;
                           adjust(x, y, inner);
                           if (y == before) y = x;
                         });
  });
}

/// Halves `b` until `result` fits 32 bits. That keeps the pairs before it legal, whatever is
/// broadcast.
Adjust<double> until_fits(std::function<double(double, double)> result, bool same) {
  return [result = std::move(result), same](double& a, double& b, Random& /*random*/) {
    while (result(a, b) < INT32_MIN || result(a, b) > INT32_MAX) {
      b = std::trunc(b / 2);
      if (same) a = b;
    }
  };
}

/// What keeps an operator's data inside its REQUIREs, or makes it more telling.
Adjust<double> adjustment(const Draft& c, int shift, bool same, bool change_second) {
  const bool int32 = c.type() == DType::Int32;
  if (c.op() == Op::Add && int32) return until_fits(std::plus<>(), same);
  if (c.op() == Op::Sub && int32) return until_fits(std::minus<>(), same);
  if (c.op() == Op::Mul && shift > 0) {
    // FP64 rounds the product, so it is kept a little inside the range.
    return until_fits(
        [shift](double a, double b) {  // The specification adds its rounding term in 64 bits, which
                                       // this one product would overflow.
          if (shift == 63 && a == INT32_MIN && b == INT32_MIN) return HUGE_VAL;
          return std::ldexp(a * b, -shift) * (1 + 0x1p-31);
        },
        same);
  }
  if (c.op() == Op::IntDiv) {
    return [](double& a, double& b, Random& /*random*/) {
      if (b == 0 || (a == INT32_MIN && b == -1)) b = 3;
    };
  }
  if (c.op() == Op::Pow) {
    return [](double& a, double& b, Random& /*random*/) {
      a = std::isfinite(a) ? std::abs(a) : 2;
      // With a larger exponent the specification's bound overflows, and allows any result.
      b = std::isnan(b) ? 1 : std::clamp(b, -100.0, 100.0);
      if (a == 0 && b <= 0) b = 1.5;
    };
  }
  if (info(c.op()).family != Family::Comparison) return {};
  return [change_second](double& a, double& b, Random& random) {
    if (random.one_in(3)) (change_second ? b : a) = change_second ? a : b;
  };
}

/// As adjustment(), for INT64.
Adjust<int64_t> wide_adjustment(Op op, bool same, bool change_second) {
  if (op == Op::Add || op == Op::Sub) {
    return [=](int64_t& a, int64_t& b, Random& /*random*/) {
      int64_t result = 0;
      while (op == Op::Add ? __builtin_add_overflow(a, b, &result)
                           : __builtin_sub_overflow(a, b, &result)) {
        b /= 2;
        if (same) a = b;
      }
    };
  }
  if (op == Op::IntDiv) {
    return [](int64_t& a, int64_t& b, Random& /*random*/) {
      if (b == 0 || (a == INT64_MIN && b == -1)) b = 3;
    };
  }
  if (info(op).family != Family::Comparison && op != Op::Maximum && op != Op::Minimum) return {};
  // Pairs that a double, or either half of the bits, cannot tell apart.
  return [change_second](int64_t& a, int64_t& b, Random& random) {
    if (random.one_in(2)) return;
    const int64_t flipped = random.among(Ints{0, 0, 1, int64_t{1} << 31, int64_t{1} << 32});
    (change_second ? b : a) = (change_second ? a : b) ^ flipped;
  };
}

bool is_shift(Op op) {
  return op == Op::ArithmeticRightShift || op == Op::LogicalLeftShift ||
         op == Op::LogicalRightShift;
}

Fill second_data(const Draft& c, DataKind kind) {
  if (is_shift(c.op())) {
    return fill::integers(
        0, c.attrs.wide_domain && kind == DataKind::Extremes ? 31 : info(c.type()).bits - 1);
  }
  if (c.op() == Op::IntDiv && kind == DataKind::Ordinary)
    return fill::mixed(fill::integers(-300, 300), fill::ordinary(), 3);
  return c.data();
}

void binary(Draft& c) {
  const std::vector<Shape> shapes = broadcast_shapes(c, 2);
  const bool logical_shift = c.op() == Op::LogicalLeftShift || c.op() == Op::LogicalRightShift;
  c.attrs.wide_domain = c.release() < kRelease1 && (logical_shift || c.op() == Op::Pow);
  if (c.op() == Op::ArithmeticRightShift)
    c.attrs.round = c.named_word("round", {"False", "True"}) == 1;
  if (c.op() == Op::Maximum || c.op() == Op::Minimum) c.choose_nan_mode();
  int shift = 0;
  if (c.op() == Op::Mul) {
    shift = static_cast<int>(c.named_number(
        "shift", c.type() == DType::Int32 ? c.around("shift", {0, 1, 15, 31, 32, 47, 62, 63}) : 0));
  }
  const DataKind kind = c.named_data();
  const Fill second = second_data(c, kind);
  const bool same = shapes[0] == shapes[1] &&
                    c.named_word("", {"", "same"}, c.wants(Emphasis::SharedOperand)) == 1;
  const ValueId a = c.operand(c.type(), shapes[0], same ? second : c.data());
  const ValueId b = same ? a : c.operand(c.type(), shapes[1], second);
  if (kind == DataKind::Rare && !same && shapes[0] == shapes[1] && !is_shift(c.op()))
    c.then([&c, a, b](Random& random) { draw_rare_pairs(c.tensor(a), c.tensor(b), random); });
  const bool second_is_splat = std::ranges::count(c.name().words, "bS") > 0;
  const bool change_second =
      !second_is_splat && element_count(shapes[1]) >= element_count(shapes[0]);
  if (c.type() == DType::Int64) {
    adjust_operands(c, a, b, wide_adjustment(c.op(), same, change_second));
  } else {
    adjust_operands(c, a, b, adjustment(c, shift, same, change_second));
  }
  if (c.op() != Op::Mul) return c.apply({a, b});
  c.apply({a, b, c.parameter(DType::Int8, {1}, fill::integers(shift, shift))});
}

void select(Draft& c) {
  const std::vector<Shape> shapes = broadcast_shapes(c, 3);
  c.named_data();
  const ValueId condition = c.operand(DType::Bool, shapes[0], fill::ordinary());
  const ValueId a = c.operand(c.type(), shapes[1], c.data());
  c.apply({condition, a, c.operand(c.type(), shapes[2], c.data())});
}

}  // namespace

void add_binary(Spaces& spaces) {
  for (const OperatorInfo& entry : all_operators()) {
    if ((entry.family == Family::ElementwiseBinary && entry.op != Op::Table) ||
        entry.family == Family::Comparison)
      spaces[entry.op] = binary;
  }
  spaces[Op::Select] = select;
}

}  // namespace tosavec::spaces
