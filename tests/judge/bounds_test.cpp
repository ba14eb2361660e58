// The corners of the bounds: flushing, overflow, large tensors, and the wording of a failure.

#include "tosavec/oracles/accuracy/bounds.h"

#include <cmath>

#include "judging.h"

namespace tosavec::testing {
namespace {

using enum DType;
using oracle::Range;

constexpr double kNormal16 = 0x1p-14;

Numbers ends_of(const Range& range) { return {range.low, range.high}; }

TEST(Ranges, OnlySubnormalsAreFlushed) {
  EXPECT_EQ(oracle::flushed(Fp16, kNormal16), kNormal16);
  EXPECT_EQ(oracle::flushed(Fp16, kNormal16 / 2), 0);
  EXPECT_EQ(ends_of(oracle::with_flushed(Fp16, {kNormal16, 1})), (Numbers{kNormal16, 1}));
  EXPECT_EQ(ends_of(oracle::with_flushed(Fp16, {-1, -kNormal16})), (Numbers{-1, -kNormal16}));
  EXPECT_EQ(ends_of(oracle::with_flushed(Fp16, {kNormal16 / 2, 1})), (Numbers{0, 1}));
  EXPECT_EQ(ends_of(oracle::with_flushed(Fp16, {-1, -kNormal16 / 2})), (Numbers{-1, 0}));
  EXPECT_TRUE(std::signbit(oracle::with_flushed(Fp16, {-0.0, 1}).low));
  EXPECT_FALSE(std::signbit(oracle::with_flushed(Fp16, {-1, 0.0}).high));
}

TEST(Ranges, TheLargestNumberDoesNotOverflow) {
  EXPECT_EQ(ends_of(oracle::with_overflow(Fp16, {-65504, 65504})), (Numbers{-65504, 65504}));
  EXPECT_EQ(ends_of(oracle::with_overflow(Fp16, {-65505, 65505})),
            (Numbers{-kInfinity, kInfinity}));
  EXPECT_FALSE(oracle::with_overflow(Fp8E4M3, {-448, 448}).nan);
  EXPECT_TRUE(oracle::with_overflow(Fp8E4M3, {-449, 448}).nan);
  EXPECT_TRUE(oracle::with_overflow(Fp8E4M3, {-448, 449}).nan);
  EXPECT_EQ(ends_of(oracle::before_rounding(Fp16, Range::of(65504))), (Numbers{65488, 65520}));
  EXPECT_EQ(ends_of(oracle::before_rounding(Fp16, Range::of(-1024))), (Numbers{-1024.5, -1023.75}));
}

TEST(Bounds, AnExactOperatorKeepsTheLargestAndTheSmallestNormalNumber) {
  const auto absolute = [](double x) { return one_operator(Op::Abs, {list(Fp16, {x})}, Fp16); };
  EXPECT_TRUE(judged(absolute(65504), {kInfinity}).failed());
  EXPECT_TRUE(judged(absolute(kNormal16), {0}).failed());
  // 65,520 is half way to the next power of two.
  const TestCase tie = one_operator(Op::Add, {list(Fp16, {65504}), list(Fp16, {16})}, Fp16);
  EXPECT_TRUE(judged(tie, {65504}).passed());
  EXPECT_TRUE(judged(tie, {kInfinity}).passed());
}

TEST(Bounds, PowHasSpecialValuesOnlyForZeroWithAPositiveNumber) {
  const Tensors operands{list(Fp32, {1}), list(Fp32, {1})};
  Tensors result{list(Fp32, {1})};
  const oracle::ElementRule rule({Op::Pow, {}, operands, result}, {}, 0);
  EXPECT_TRUE(rule.is_tabulated(0, 0.5));
  EXPECT_TRUE(rule.is_tabulated(0.5, 0));
  EXPECT_FALSE(rule.is_tabulated(0, 0));
  EXPECT_FALSE(rule.is_tabulated(0.5, 0.5));
  EXPECT_TRUE(std::signbit(rule.allowed(0, 2, 0).low));
  EXPECT_EQ(ends_of(rule.allowed(2, 0, 1)), (Numbers{1, 1}));
}

TEST(Bounds, ThatOfASubnormalResultScalesWithTheSmallestNormal) {
  EXPECT_EQ(oracle::absolute_error(Op::Exp, Fp16, -15, 0, std::exp(-15)), 31 * kNormal16 * 0x1p-10);
}

TEST(Bounds, AClampThatFlushesKeepsItsLimits) {
  const Tensor input = list(Fp16, {-kNormal16 / 2, -3, 0.5, 3});
  const TestCase test = one_operator(Op::Clamp, {input}, Fp16, {.min_val = -1, .max_val = 1});
  EXPECT_TRUE(judged(test, {-0.0, -1, 0.5, 1}).passed());
  EXPECT_TRUE(judged(test, {1, 1, 1, 1}).failed());
}

TEST(Bounds, AFailureStatesABoundOnlyWhereThereIsOne) {
  const auto cast = [](double input, double result) {
    return judged(one_operator(Op::Cast, {list(Fp32, {input})}, Fp16), {result}).reason;
  };
  EXPECT_TRUE(contains(cast(1025.25, 1026), "expected 1025.25 within 0.5 (0.5 ULP)"));
  EXPECT_TRUE(contains(cast(1025.25, 1024), "expected 1025.25 within 1 (0.5 ULP)"));
  EXPECT_TRUE(contains(cast(1025.25, 0), "expected 1025 (special value)"));
  EXPECT_TRUE(contains(cast(1e6, 65504), "expected inf (special value)"));
  EXPECT_TRUE(contains(cast(65504, 65472), "expected 65504 within 32 (0.5 ULP)"));
  EXPECT_TRUE(contains(judged(one_operator(Op::Exp, {list(Fp32, {0})}, Fp32), {2}).reason,
                       "element [0] is 2, expected 1 (special value)"));
  EXPECT_TRUE(contains(judged(one_operator(Op::Abs, {list(Int32, {1})}, Int32), {2}).reason,
                       "element [0] is 2, expected 1 (exact)"));
  EXPECT_TRUE(contains(judged(one_operator(Op::Abs, {list(Fp32, {1})}, Fp32), {2}).reason,
                       "element [0] is 2, expected 1 (exact)"));
  const TestCase sum = one_operator(Op::ReduceSum, {list(Fp32, {1, kNan})}, Fp32);
  EXPECT_TRUE(contains(judged(sum, {2}).reason, "element [0] is 2, expected nan (special value)"));
}

TEST(Bounds, EveryWrongElementOfALargeTensorIsCounted) {
  constexpr int64_t kSize = 200'000;
  for (const DType type : {Int32, Fp32}) {
    const TestCase test = one_operator(Op::Abs, {filled(type, {kSize}, 2)}, type);
    Numbers values(kSize, 2);
    values[70'000] = 3;
    values[70'001] = 3;
    values.back() = 6;
    const Assessment assessment = judged(test, values, {.layers = true});
    EXPECT_TRUE(contains(assessment.reason, "element [70000]"));
    EXPECT_EQ(assessment.errors.wrong, 3);
    const Layer& layer = assessment.layers.at(0);
    EXPECT_EQ(layer.largest_error, 4);
    EXPECT_EQ(layer.share_of_bound, 0);
    EXPECT_NEAR(layer.signal_to_noise.value(), 10 * std::log10(4.0 * kSize / 18), 1e-9);
  }
}

TEST(Bounds, AnInexactRescaleCountsItsZeroPointAndClips) {
  const auto passing = [](double input, double zero_point) {
    const TestCase test =
        one_operator(Op::Rescale,
                     {list(Int32, {input}), list(Int16, {0x1p14}), list(Int8, {15}),
                      list(Int32, {0}), list(Int8, {zero_point})},
                     Int8, {.rounding_mode = RoundingMode::Inexact});
    Ints results;
    for (int result = -128; result < 128; ++result) {
      if (judged(test, {static_cast<double>(result)}).passed()) results.push_back(result);
    }
    return results;
  };
  EXPECT_EQ(passing(9, 10), (Ints{14, 15}));
  EXPECT_EQ(passing(8, 10), (Ints{14}));
  EXPECT_EQ(passing(999, 10), (Ints{127}));
  EXPECT_EQ(passing(-999, 10), (Ints{-128}));
}

TEST(Bounds, ADotProductHasNoneFromWhereItsErrorCouldOverflow) {
  // With 2 units the sum may grow by 2^-10 of itself, and 65,520 rounds to infinity.
  EXPECT_EQ(oracle::dot_product_error(Fp16, 65456, 2), 65456 * 0x1p-10);
  EXPECT_EQ(oracle::dot_product_error(Fp16, 65457, 2), kInfinity);
}

TEST(Bounds, AWideAccumulatorSavesRoundings) {
  const auto roundings = [](DType type, int64_t length) {
    const Tensors input{Tensor::zeros(type, {1, 1, length, 1})};
    Tensors output{Tensor::zeros(type, {1, 1, 1, 1})};
    const Attributes attrs{.kernel = {1, length}, .acc_type = Fp32};
    return oracle::dot_product_roundings({Op::AvgPool2d, attrs, input, output});
  };
  EXPECT_EQ(roundings(Fp16, 64), 2);
  EXPECT_EQ(roundings(Fp16, 65), 3);
  EXPECT_EQ(roundings(Bf16, 256), 2);
  EXPECT_EQ(roundings(Bf16, 257), 3);
}

TEST(Bounds, BothPartsOfAFourierTransformCount) {
  const Tensors parts{tensor(Fp32, {1, 1, 2}, {1, 1}), tensor(Fp32, {1, 1, 2}, {0, 8})};
  Tensors results{Tensor::zeros(Fp32, {1, 1, 2}), Tensor::zeros(Fp32, {1, 1, 2})};
  EXPECT_EQ(oracle::coefficient_error(Op::Fft2d, parts), 0x1p-49 * 8 * 4);
  EXPECT_EQ(oracle::coefficient_error(Op::Matmul, parts), 0);
  // The two real inputs have a coefficient of 1, and each counts as the largest imaginary one.
  EXPECT_EQ(oracle::dot_product_bounds({Op::Fft2d, {}, parts, results})[0].number(0), 16);

  const std::optional<oracle::Violation> both = oracle::judge({Op::Fft2d, {}, parts, results});
  EXPECT_EQ(both.value().output, 0);
  EXPECT_EQ(both.value().elements, Ints{0});
  results[0] = tensor(Fp32, {1, 1, 2}, {2, 0});
  const std::optional<oracle::Violation> second = oracle::judge({Op::Fft2d, {}, parts, results});
  EXPECT_EQ(second.value().output, 1);
  EXPECT_EQ(second.value().elements, (Ints{0, 1}));
}

TEST(Bounds, BiasIsTestedFromTheFourthDataSetOn) {
  TestCase test = one_operator(Op::ReduceSum, {filled(Fp32, {8, 1000}, 1)}, Fp32);
  const Numbers high(1000, 8 + 0x1p-20);
  test.bounds.data_set = 2;
  EXPECT_TRUE(judged(test, high).passed());
  test.bounds.data_set = 3;
  EXPECT_TRUE(contains(judged(test, high).reason, "the dot product bias is 2000, over the bound"));
}

TEST(Bounds, ThoseThatATestStatesHoldForItsOutputsAlone) {
  TestCase test = then(one_operator(Op::Rsqrt, {list(Fp32, {0.25})}, Fp32), Op::Reciprocal);
  test.bounds.ulps = 8;
  const Block& block = test.graph.main();
  const auto with = [&](double root, double reciprocal) {
    const Results results{{block.operators[0].outputs[0], list(Fp32, {root})},
                          {block.outputs[0], list(Fp32, {reciprocal})}};
    return verify_results(test, results, {});
  };
  EXPECT_TRUE(with(2, 0.5 + 8 * 0x1p-24).passed());
  EXPECT_TRUE(with(2, 0.5 + 9 * 0x1p-24).failed());
  EXPECT_TRUE(with(2 + 4 * 0x1p-22, 0.5 - 4 * 0x1p-24).failed());
}

}  // namespace
}  // namespace tosavec::testing
