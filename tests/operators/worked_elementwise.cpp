#include <numbers>

#include "worked_results.h"

namespace tosavec::testing {
namespace {

using enum DType;

/// A column against a row: the result's rows go with `column`, and its columns with `row`.
WorkedResult binary(Op op, DType type, const Numbers& column, const Numbers& row,
                    const Numbers& expected, DType result = Unknown) {
  return worked(op, {tensor(type, {2, 1}, column), tensor(type, {1, 2}, row)},
                {tensor(result == Unknown ? type : result, {2, 2}, expected)});
}

/// Reals in `expected` are rounded to the type.
WorkedResult unary(Op op, DType type, const Numbers& input, const Numbers& expected) {
  return worked(op, {tensor(type, {1, 3}, input)}, {tensor(type, {1, 3}, expected)});
}

WorkedResult table() {
  Numbers entries(513);
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = 3.0 * static_cast<double>(i);
  // The high 9 bits choose an entry, and the low 7 go part of the way to the next.
  return worked(Op::Table, {list(Int16, {-32768, 64, 32767}), list(Int16, entries)},
                {tensor(Int32, {3}, {0, 768 * 128 + 3 * 64, 1533 * 128 + 3 * 127})});
}

}  // namespace

WorkedResults worked_elementwise_results() {
  using std::numbers::e;
  using std::numbers::ln10;
  using std::numbers::ln2;
  return {
      binary(Op::Add, Int32, {1, -20}, {300, 4}, {301, 5, 280, -16}),
      binary(Op::Sub, Int32, {1, -20}, {300, 4}, {-299, -3, -320, -24}),
      binary(Op::IntDiv, Int32, {7, -7}, {2, -3}, {3, -2, -3, 2}),
      binary(Op::Pow, Fp32, {4, 0.25}, {0.5, -2}, {2, 0.0625, 0.5, 16}),
      binary(Op::Maximum, Int32, {1, -5}, {0, -9}, {1, 1, 0, -5}),
      binary(Op::Minimum, Fp16, {1, -5}, {0.5, -9}, {0.5, -9, -5, -9}),
      binary(Op::BitwiseAnd, Int8, {0b1100, -1}, {0b1010, -128}, {0b1000, 0, 0b1010, -128}),
      binary(Op::BitwiseOr, Int8, {0b1100, -1}, {0b1010, -128}, {0b1110, -116, -1, -1}),
      binary(Op::BitwiseXor, Int8, {0b1100, -1}, {0b1010, -128}, {0b0110, -116, -11, 127}),
      binary(Op::LogicalAnd, Bool, {0, 1}, {0, 1}, {0, 0, 0, 1}),
      binary(Op::LogicalOr, Bool, {0, 1}, {0, 1}, {0, 1, 1, 1}),
      binary(Op::LogicalXor, Bool, {0, 1}, {0, 1}, {0, 1, 1, 0}),
      binary(Op::ArithmeticRightShift, Int16, {-7, 7}, {1, 2}, {-4, -2, 3, 1}),
      binary(Op::LogicalLeftShift, Int8, {3, -1}, {1, 6}, {6, -64, -2, -64}),
      binary(Op::LogicalRightShift, Int16, {-2, 6}, {1, 15}, {32767, 1, 3, 0}),
      binary(Op::Equal, Int32, {1, 2}, {2, 3}, {0, 0, 1, 0}, Bool),
      binary(Op::Greater, Int32, {2, 3}, {2, -3}, {0, 1, 1, 1}, Bool),
      binary(Op::GreaterEqual, Fp32, {2, 3}, {2, 3}, {1, 0, 1, 1}, Bool),
      // (a * b + 2) >> 2
      worked(Op::Mul,
             {tensor(Int32, {2, 1}, {3, -3}), tensor(Int32, {1, 2}, {2, 7}), list(Int8, {2})},
             {tensor(Int32, {2, 2}, {2, 5, -1, -5})}),
      worked(
          Op::Select,
          {tensor(Bool, {2, 1}, {1, 0}), tensor(Int8, {1, 2}, {1, 2}), tensor(Int8, {1, 1}, {9})},
          {tensor(Int8, {2, 2}, {1, 2, 9, 9})}),
      table(),

      unary(Op::Abs, Int32, {-3, 0, 4}, {3, 0, 4}),
      unary(Op::BitwiseNot, Int16, {0, -32768, 5}, {-1, 32767, -6}),
      unary(Op::LogicalNot, Bool, {0, 1, 0}, {1, 0, 1}),
      unary(Op::Clz, Int32, {0, 256, -1}, {32, 23, 0}),
      unary(Op::Ceil, Fp32, {-1.5, 1.25, 2}, {-1, 2, 2}),
      unary(Op::Floor, Fp32, {-1.25, 1.5, 2}, {-2, 1, 2}),
      unary(Op::Reciprocal, Fp32, {4, -0.5, 3}, {0.25, -2, 1.0 / 3}),
      unary(Op::Rsqrt, Fp32, {4, 0.25, 2}, {0.5, 2, std::numbers::sqrt2 / 2}),
      unary(Op::Exp, Fp32, {0, 1, -2}, {1, e, 1 / (e * e)}),
      unary(Op::Log, Fp32, {1, 0.5, 10}, {0, -ln2, ln10}),
      unary(Op::Sigmoid, Fp32, {0, 1, -1}, {0.5, e / (e + 1), 1 / (e + 1)}),
      unary(Op::Tanh, Fp32, {0, 0.5, -20}, {0, (e - 1) / (e + 1), -1}),
      unary(Op::Erf, Fp32, {0, 1, -0.5}, {0, 0.8427007929497, -0.5204998778130}),
      unary(Op::Sin, Fp32, {0, 1, -4}, {0, 0.8414709848079, 0.7568024953079}),
      unary(Op::Cos, Fp32, {0, 1, -4}, {1, 0.5403023058681, -0.6536436208636}),
      // -(x - 3) + 10, saturated
      worked(Op::Negate, {list(Int8, {5, -128, 127}), list(Int8, {3}), list(Int8, {10})},
             {tensor(Int8, {3}, {8, 127, -114})}),
      worked(Op::Clamp, {list(Int8, {-100, 3, 100})}, {tensor(Int8, {3}, {-5, 3, 7})},
             {.min_val = -5, .max_val = 7}),
      worked(Op::Cast, {list(Fp32, {2.5, -3.5, 300})}, {tensor(Int8, {3}, {2, -4, 127})}),
      // (x - 1) times 1/2 in the first channel and 3 in the second, rounded half up
      worked(Op::Rescale,
             {tensor(Int8, {2, 2}, {4, 4, -2, -2}), list(Int32, {0x1p30, 0x3p29}),
              list(Int8, {31, 29}), list(Int8, {1}), list(Int16, {0})},
             {tensor(Int16, {2, 2}, {2, 9, -1, -9})}, {.scale32 = true, .per_channel = true}),
  };
}

}  // namespace tosavec::testing
