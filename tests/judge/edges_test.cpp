// For every rule and every type, the last value inside the bound passes and the next one fails. The
// bounds are worked out here, from the specification's formulas.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "judging.h"

namespace tosavec::testing {
namespace {

using enum DType;

double unit(DType type) { return std::ldexp(1.0, -info(type).fraction_bits); }

double last_place(DType type, double value) {
  return unit(type) *
         std::max(std::exp2(std::floor(std::log2(std::abs(value)))), smallest_normal(type));
}

/// The next value of the type, up or down.
double next(DType type, double value, int direction) {
  if (value == 0) return direction * smallest_normal(type) * unit(type);
  return decode_float(type, encode_float(type, value) + (value > 0 ? direction : -direction));
}

/// For the first element. `rest` holds the right values of the others.
void expect_bound(const TestCase& test, double reference, double bound, const Numbers& rest = {}) {
  const Value& output = test.graph.main().values[test.graph.main().outputs[0]];
  const auto with = [&](double value) {
    Numbers values{value};
    values.insert(values.end(), rest.begin(), rest.end());
    return judged(test, values);
  };
  // A bound that is nearly as large as the result is no evidence that a value conforms.
  const bool is_wide = 4 * bound >= std::abs(reference) && bound > 0;
  for (const int direction : {-1, 1}) {
    double inside = round_to(output.type, reference + direction * bound);
    if (std::abs(inside - reference) > bound) inside = next(output.type, inside, -direction);
    const double outside = next(output.type, inside, direction);
    const std::string_view op = info(test.graph.main().operators.back().op).name;
    EXPECT_TRUE(with(inside).passed() || (is_wide && with(inside).undecided()))
        << op << " " << inside << " for " << reference;
    EXPECT_TRUE(with(outside).failed()) << op << " " << outside << " for " << reference;
  }
}

class Edges : public ::testing::TestWithParam<DType> {
 protected:
  static TestCase unary(Op op, double x) {
    Tensors inputs{list(GetParam(), {x})};
    if (op == Op::Negate) inputs.resize(3, list(GetParam(), {0}));
    return one_operator(op, inputs, GetParam());
  }
  static TestCase binary(Op op, double x, double y) {
    if (op == Op::Mul) return product_of(list(GetParam(), {x}), list(GetParam(), {y}));
    return one_operator(op, {list(GetParam(), {x}), list(GetParam(), {y})}, GetParam());
  }
};

TEST_P(Edges, ExactOperators) {
  expect_bound(unary(Op::Abs, -1.5), 1.5, 0);
  expect_bound(unary(Op::Negate, 1.5), -1.5, 0);
  expect_bound(binary(Op::Maximum, 1.5, -3), 1.5, 0);
  EXPECT_TRUE(judged(binary(Op::Maximum, 0, -1), {-0.0}).passed());
}

TEST_P(Edges, UnitsInTheLastPlace) {
  const DType type = GetParam();
  const auto expect_ulps = [&](const TestCase& test, double reference, double ulps) {
    expect_bound(test, reference, ulps * last_place(type, reference));
  };
  expect_ulps(binary(Op::Add, 1.5, unit(type) / 2), 1.5 + unit(type) / 2, 0.5);
  expect_ulps(binary(Op::Sub, -1.5, unit(type) / 4), -1.5 - unit(type) / 4, 0.5);
  expect_ulps(binary(Op::Mul, 1.25, 1 + unit(type)), 1.25 * (1 + unit(type)), 0.5);
  expect_ulps(unary(Op::Ceil, 2.5), 3, 0.5);
  expect_ulps(unary(Op::Floor, -2.5), -3, 0.5);
  expect_ulps(unary(Op::Reciprocal, 3), 1.0 / 3, 1);
  expect_ulps(unary(Op::Rsqrt, 3), 1 / std::sqrt(3.0), 2);
  expect_ulps(unary(Op::Erf, -0.75), std::erf(-0.75), 5);
  expect_ulps(one_operator(Op::Cast, {list(Int16, {12345})}, type), 12345, 0.5);
}

TEST_P(Edges, AbsoluteErrors) {
  const DType type = GetParam();
  const double u = unit(type);
  const double base = type == Fp32 ? 3 : 1;
  for (const double x : {-3.0, 0.0625, 0.75, 5.0}) {
    const double size = std::abs(x);
    expect_bound(unary(Op::Exp, x), std::exp(x), u * std::exp(x) * (base + 2 * size));
    const double sigmoid = 1 / (1 + std::exp(-x));
    expect_bound(unary(Op::Sigmoid, x), sigmoid, u * sigmoid * 2 * (1 + size));
    expect_bound(unary(Op::Tanh, x), std::tanh(x),
                 u * std::max(std::abs(std::tanh(x)) * 4 * (base + 2 * size), 0.5));
    expect_bound(unary(Op::Sin, x), std::sin(x), std::sqrt(u) * 2 * size);
    expect_bound(unary(Op::Cos, x), std::cos(x), std::sqrt(u) * (1 + size));
  }
  // Near a result of zero these two have a floor.
  expect_bound(unary(Op::Tanh, 0x1p-6), std::tanh(0x1p-6), u / 2);
  for (const double x : {0.25, 1.03125, 40.0})
    expect_bound(unary(Op::Log, x), std::log(x), u * std::max(5 * std::abs(std::log(x)), 0.5));
  for (const auto& [x, y] : {std::pair{3.0, 2.5}, {1.03125, -6.0}, {0.25, 1.5}}) {
    const double exponent = y * std::log(x);
    const double in_exponent = u * std::max(5.5 * std::abs(exponent), std::abs(0.55 * y));
    const double power = std::pow(x, y);
    expect_bound(binary(Op::Pow, x, y), power,
                 power * std::expm1(in_exponent) +
                     u * power * (base + 2 * std::abs(exponent + in_exponent)));
  }
  const double tiny = smallest_normal(type);
  if (type == Fp32) expect_bound(unary(Op::Sin, 8 * tiny), 8 * tiny, std::numbers::pi * tiny);
}

TEST_P(Edges, ReduceProductAndResize) {
  const DType type = GetParam();
  expect_bound(one_operator(Op::ReduceProduct, {list(type, {1.5, 1, 1, 1, -1, 1, 1, 1, 1})}, type),
               -1.5, 1.5 * (std::pow(1 + unit(type) / 2, 9) - 1));
  for (const ResizeMode mode : {ResizeMode::Nearest, ResizeMode::Bilinear}) {
    const auto resize = [&](const Numbers& channels) {
      return one_operator(Op::Resize,
                          {tensor(type, {1, 1, 1, std::ssize(channels)}, channels),
                           shape_tensor({1, 1, 1, 1}), shape_tensor({0, 0}), shape_tensor({0, 0})},
                          type, {.mode = mode});
    };
    const double bound = 8 * std::max(20 * unit(type), 0.006);
    expect_bound(resize({3, -8}), 3, bound, {-8});
    // One element that is not finite does not free the others.
    expect_bound(resize({3, -8, kNan}), 3, bound, {-8, kNan});
    if (mode == ResizeMode::Nearest)
      expect_bound(resize({3, -8, kInfinity}), 3, bound, {-8, kInfinity});
    EXPECT_TRUE(judged(resize({3, kInfinity}), {3, 5}).failed());
  }
}

/// 2 * ksb units, each half of the last place of the magnitudes' sum. The pseudocode adds a
/// rounding for the bias, even where there is none.
double dot_bound(DType output, double roundings, double magnitudes) {
  return 2 * (roundings + 1) * magnitudes * unit(output) / 2;
}

TEST_P(Edges, DotProducts) {
  const DType type = GetParam();
  const Tensor zero = list(type, {0});
  const Numbers data{3, -1, 2, 1, 1, 1, 1, 1};
  // FP32 accumulators need one rounding of BF16 for 2^8 terms, and one of FP16 for 2^6.
  expect_bound(one_operator(Op::ReduceSum, {list(type, data)}, type), 9,
               dot_bound(type, type == Bf16 ? 1 : 8, 11));
  const DType product = type == Bf16 ? Fp32 : type;
  expect_bound(
      one_operator(Op::Matmul,
                   {tensor(type, {1, 1, 8}, data), filled(type, {1, 8, 1}, -2), zero, zero},
                   product),
      -18, dot_bound(product, 8, 22));
  const double roundings = type == Fp32 ? 8 : 1;
  expect_bound(
      one_operator(Op::AvgPool2d, {tensor(type, {1, 2, 4, 1}, data), zero, zero}, type,
                   {.kernel = {2, 4}, .stride = {1, 1}, .pad = {0, 0, 0, 0}, .acc_type = Fp32}),
      9.0 / 8, dot_bound(type, roundings, 11.0 / 8));
  for (const bool local : {false, true}) {
    const TestCase convolution =
        one_operator(Op::Conv2d,
                     {tensor(type, {1, 1, 1, 8}, data), filled(type, {1, 1, 1, 8}, 2),
                      list(type, {4}), zero, zero},
                     type,
                     {.stride = {1, 1},
                      .pad = {0, 0, 0, 0},
                      .dilation = {1, 1},
                      .acc_type = Fp32,
                      .local_bound = local});
    expect_bound(convolution, 22, dot_bound(type, roundings, (local ? 22 : 48) + 4));
  }
}

TEST_P(Edges, ADotProductThatCouldOverflowHasNoBoundButKeepsItsNan) {
  const DType type = GetParam();
  const auto sum = [&](const Numbers& terms) {
    return one_operator(Op::ReduceSum, {list(type, terms)}, type);
  };
  const double largest = largest_finite(type);
  EXPECT_TRUE(judged(sum({largest, -largest}), {kNan}).passed());
  EXPECT_TRUE(judged(sum({largest / 4, -largest / 4}), {kNan}).failed());
  EXPECT_TRUE(judged(sum({kNan, 1}), {1}).failed());
  EXPECT_TRUE(judged(sum({kNan, 1}), {kNan}).passed());
  // The unit of error is never below the smallest normal number.
  expect_bound(sum({16 * smallest_normal(type), 0}), 16 * smallest_normal(type),
               (type == Bf16 ? 4 : 6) * smallest_normal(type));
}

TEST_P(Edges, SpecialValues) {
  struct Row {
    Op op;
    /// For minus infinity, infinity, -0 and +0.
    Numbers results;
  };
  const Numbers inputs{-kInfinity, kInfinity, -0.0, 0};
  const Row rows[] = {{Op::Abs, {kInfinity, kInfinity, 0, 0}},
                      {Op::Ceil, inputs},
                      {Op::Floor, inputs},
                      {Op::Cos, {kNan, kNan, 1, 1}},
                      {Op::Sin, {kNan, kNan, -0.0, 0}},
                      {Op::Exp, {0, kInfinity, 1, 1}},
                      {Op::Log, {kNan, kInfinity, -kInfinity, -kInfinity}},
                      {Op::Negate, {kInfinity, -kInfinity, 0, -0.0}},
                      {Op::Reciprocal, {-0.0, 0, -kInfinity, kInfinity}},
                      {Op::Rsqrt, {kNan, 0, -kInfinity, kInfinity}},
                      {Op::Sigmoid, {0, 1, 0.5, 0.5}},
                      {Op::Tanh, {-1, 1, -0.0, 0}}};
  for (const auto& [op, results] : rows) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const double right = results[i];
      const double wrong = std::isnan(right) ? 1
                           : right == 0      ? -right
                                             : next(GetParam(), right, right > 0 ? -1 : 1);
      EXPECT_TRUE(judged(unary(op, inputs[i]), {right}).passed()) << info(op).name << " " << i;
      EXPECT_TRUE(judged(unary(op, inputs[i]), {wrong}).failed()) << info(op).name << " " << i;
    }
    EXPECT_TRUE(judged(unary(op, kNan), {kNan}).passed());
    EXPECT_TRUE(judged(unary(op, kNan), {0}).failed());
    EXPECT_TRUE(judged(unary(op, 2), {kNan}).failed());
  }
  expect_bound(binary(Op::Pow, 3, 0), 1, 0);
  expect_bound(binary(Op::Pow, 0, 3), 0, 0);
  EXPECT_TRUE(judged(binary(Op::Pow, 0, 3), {-0.0}).passed());
}

TEST_P(Edges, OverflowAndFlushing) {
  const DType type = GetParam();
  const double largest = largest_finite(type);
  const double normal = smallest_normal(type);
  for (const double sign : {1.0, -1.0}) {
    EXPECT_TRUE(judged(binary(Op::Mul, largest, 2 * sign), {sign * kInfinity}).passed());
    EXPECT_TRUE(judged(binary(Op::Mul, largest, 2 * sign), {sign * largest}).failed());
    EXPECT_TRUE(judged(binary(Op::Mul, largest, 2 * sign), {-sign * kInfinity}).failed());
    EXPECT_TRUE(judged(binary(Op::Mul, largest, sign / 2), {sign * kInfinity}).failed());
    EXPECT_TRUE(judged(binary(Op::Mul, normal, sign / 2), {0}).passed());
    EXPECT_TRUE(judged(binary(Op::Mul, normal, 2 * sign), {0}).failed());
    EXPECT_TRUE(judged(binary(Op::Maximum, sign * normal, -1), {0}).failed());
  }
  const TestCase greater =
      one_operator(Op::Greater, {list(type, {normal / 2}), list(type, {0})}, Bool);
  EXPECT_TRUE(judged(greater, {0}).passed());
  EXPECT_TRUE(judged(greater, {1}).passed());
}

std::string name_of(const ::testing::TestParamInfo<DType>& given) {
  return std::string(info(given.param).name);
}

INSTANTIATE_TEST_SUITE_P(Types, Edges, ::testing::Values(Fp16, Bf16, Fp32), name_of);

class CastEdges : public ::testing::TestWithParam<DType> {
 protected:
  /// Exactly the values of `right` pass, among those of `wrong` and their own neighbours.
  static void expect_only(double input, const Numbers& right, Numbers wrong = {}) {
    const DType type = GetParam();
    for (const double value : right) {
      if (std::isfinite(value))
        wrong.insert(wrong.end(), {next(type, value, 1), next(type, value, -1)});
      wrong.push_back(std::isnan(value) ? 1 : -value);
    }
    const auto is_right = [&](double value) {
      return std::ranges::any_of(right, [&](double own) {
        return std::isnan(own) ? std::isnan(value)
                               : own == value && std::signbit(own) == std::signbit(value);
      });
    };
    for (const double sign : {1.0, -1.0}) {
      const TestCase test = one_operator(Op::Cast, {list(Fp32, {sign * input})}, type);
      for (const Numbers& values : {right, wrong}) {
        for (const double value : values) {
          EXPECT_EQ(judged(test, {sign * value}).passed(), is_right(round_to(type, value)))
              << sign * input << " as " << sign * value;
        }
      }
    }
  }
};

TEST_P(CastEdges, RoundsToNearestOrTowardZero) {
  const double u = unit(GetParam());
  expect_only(1.5, {1.5});
  expect_only(2, {2});
  expect_only(1.5 + u / 4, {1.5});
  expect_only(1.5 + u / 2, {1.5, 1.5 + u});
  expect_only(1.5 + 3 * u / 4, {1.5, 1.5 + u});
  expect_only(0, {0});
  expect_only(kNan, {kNan}, {0, largest_finite(GetParam())});
}

TEST_P(CastEdges, DoesNotSaturate) {
  const DType type = GetParam();
  const double largest = largest_finite(type);
  const double gap = last_place(type, largest);
  const double overflow = type == Fp8E4M3 ? kNan : kInfinity;
  expect_only(largest, {largest}, {overflow, kNan});
  expect_only(largest + gap / 4, {largest}, {overflow});
  expect_only(largest + 3 * gap / 4, {largest, overflow}, {kNan});
  if (type != Bf16) expect_only(largest + gap, {overflow}, {largest});
  expect_only(kInfinity, {overflow}, {largest});
}

TEST_P(CastEdges, FlushesOnlyWhereTheTypeMay) {
  const DType type = GetParam();
  const double normal = smallest_normal(type);
  expect_only(normal, {normal}, {0});
  expect_only(normal / 2, is_fp8(type) ? Numbers{normal / 2} : Numbers{normal / 2, 0}, {0, -0.0});
  expect_only(normal * unit(type) / 4, {0});
}

INSTANTIATE_TEST_SUITE_P(Types, CastEdges, ::testing::Values(Fp8E4M3, Fp8E5M2, Fp16, Bf16),
                         name_of);

class Fp8Edges : public ::testing::TestWithParam<DType> {};

TEST_P(Fp8Edges, EveryRuleThatTakesTheType) {
  const DType type = GetParam();
  const Tensor zero = list(type, {0});
  expect_bound(one_operator(Op::Cast, {list(type, {1.5})}, Fp32), 1.5, 0);
  expect_bound(one_operator(Op::Reverse, {list(type, {1.5})}, type), 1.5, 0);
  const double subnormal = smallest_normal(type) / 2;
  expect_bound(one_operator(Op::Reverse, {list(type, {subnormal})}, type), subnormal, 0);
  EXPECT_TRUE(judged(one_operator(Op::Reverse, {list(type, {subnormal})}, type), {0}).failed());
  expect_bound(
      one_operator(Op::Matmul,
                   {tensor(type, {1, 1, 2}, {3, -1}), filled(type, {1, 2, 1}, 2), zero, zero},
                   Fp16),
      4, dot_bound(Fp16, 2, 8));
  expect_bound(
      one_operator(Op::AvgPool2d, {tensor(type, {1, 1, 2, 1}, {3, 2}), zero, zero}, type,
                   {.kernel = {1, 2}, .stride = {1, 1}, .pad = {0, 0, 0, 0}, .acc_type = Fp16}),
      2.5, dot_bound(type, 1, 2.5));
}

INSTANTIATE_TEST_SUITE_P(Types, Fp8Edges, ::testing::Values(Fp8E4M3, Fp8E5M2), name_of);

TEST(FourierEdges, TheBoundCountsBothParts) {
  const TestCase test =
      one_operator(Op::Fft2d, {tensor(Fp32, {1, 1, 2}, {3, 1}), tensor(Fp32, {1, 1, 2}, {0, 0})},
                   Fp32, {.local_bound = true});
  expect_bound(test, 4, dot_bound(Fp32, 4, 4), {2});
  const TestCase real = one_operator(Op::Rfft2d, {tensor(Fp32, {1, 1, 2}, {3, 1})}, Fp32);
  expect_bound(real, 4, dot_bound(Fp32, 2, 6), {2});
}

TEST(FourierEdges, ThePseudocodesOwnCosineOfAQuarterTurnPassesAndSoDoesZero) {
  const TestCase test = one_operator(Op::Rfft2d, {tensor(Fp32, {1, 1, 4}, {0, 0x1p80, 0, 0})}, Fp32,
                                     {.local_bound = true});
  const double literal = 0x1p80 * std::cos(std::numbers::pi / 2);
  EXPECT_TRUE(judged(test, {0x1p80, literal, -0x1p80}).passed());
  EXPECT_TRUE(judged(test, {0x1p80, 0, -0x1p80}).passed());
  EXPECT_TRUE(judged(test, {0x1p80, 0x1p34, -0x1p80}).failed());

  // Infinity times that cosine is no NaN, and the result then has no bound.
  const TestCase infinite =
      one_operator(Op::Rfft2d, {tensor(Fp32, {1, 1, 4}, {0, kInfinity, 0, 0})}, Fp32);
  EXPECT_TRUE(judged(infinite, {kInfinity, kInfinity, -kInfinity}).passed());
  EXPECT_TRUE(judged(infinite, {kInfinity, kNan, -kInfinity}).passed());
}

TEST(DotProductStatistics, NeedAThousandResults) {
  for (const int64_t count : {999, 1000}) {
    TestCase test = one_operator(Op::ReduceSum, {filled(Fp32, {8, count}, 1)}, Fp32);
    test.bounds.data_set = 5;
    EXPECT_EQ(judged(test, Numbers(count, 8 + 4 * 0x1p-20)).passed(), count < 1000);
  }
}

}  // namespace
}  // namespace tosavec::testing
