// Each kind of bound accepts a result just inside it, and rejects one just outside.

#include <cmath>

#include "judging.h"
#include "tosavec/generator/cases.h"

namespace tosavec::testing {
namespace {

using enum DType;

void expect_edge(const TestCase& test, double inside, double outside, const std::string& rule) {
  EXPECT_TRUE(judged(test, {inside}).passed()) << judged(test, {inside}).reason;
  const Assessment assessment = judged(test, {outside});
  EXPECT_TRUE(assessment.failed()) << outside;
  EXPECT_TRUE(contains(assessment.reason, "(" + rule + ")"));
}

TEST(Accuracy, AFailureNamesTheElementTheValuesAndTheBound) {
  EXPECT_EQ(
      judged(one_operator(Op::Reciprocal, {tensor(Fp16, {1, 2}, {1, 0.5})}, Fp16), {1, 2.5}).reason,
      "RECIPROCAL f16, result 'out0': element [0, 1] is 2.5, expected 2 within 0.001953125 (1 "
      "ULP)");
}

TEST(Accuracy, Exact) {
  expect_edge(one_operator(Op::Abs, {list(Int32, {-5})}, Int32), 5, 6, "exact");
  expect_edge(one_operator(Op::Abs, {list(Fp16, {-1.5})}, Fp16), 1.5, 1.5 + 0x1p-10, "exact");
}

TEST(Accuracy, Ulp) {
  expect_edge(one_operator(Op::Add, {list(Fp32, {1.5}), list(Fp32, {0x1p-24})}, Fp32),
              1.5 + 0x1p-23, 1.5 - 0x1p-23, "0.5 ULP");
  expect_edge(one_operator(Op::Rsqrt, {list(Fp32, {0.25})}, Fp32), 2 + 2 * 0x1p-22, 2 + 3 * 0x1p-22,
              "2 ULP");
  // A CAST may round toward zero, but not away from it.
  const double quarter = 0x1p-12;
  expect_edge(one_operator(Op::Cast, {list(Fp32, {1.5 + 3 * quarter})}, Fp16), 1.5,
              1.5 - 4 * quarter, "0.5 ULP");
  expect_edge(one_operator(Op::Cast, {list(Fp32, {1.5 + quarter})}, Fp16), 1.5, 1.5 + 4 * quarter,
              "0.5 ULP");
}

TEST(Accuracy, AbsoluteError) {
  // log(1.0625) = 0.060625, within 2^-11.
  expect_edge(one_operator(Op::Log, {list(Fp16, {1.0625})}, Fp16), 2002 * 0x1p-15, 2003 * 0x1p-15,
              "absolute error");
  // e = 2.71828, within 3 * 2^-10 * e = 0.00796.
  expect_edge(one_operator(Op::Exp, {list(Fp16, {1})}, Fp16), 2.724609375, 2.7265625,
              "absolute error");
  // cos(1) = 0.5403, within 2^-5 * 2.
  expect_edge(one_operator(Op::Cos, {list(Fp16, {1})}, Fp16), 0.6025390625, 0.60302734375,
              "absolute error");
}

TEST(Accuracy, ABroadcastBaseGivesPowItsBound) {
  // 100^2 within 507.1 for the error of 2 * log(100), and 190.6 for that of the exponential.
  const TestCase test = one_operator(Op::Pow, {list(Fp16, {100}), list(Fp16, {2, 2})}, Fp16);
  EXPECT_TRUE(judged(test, {10000, 10696}).passed());
  EXPECT_TRUE(judged(test, {10000, 10704}).failed());
}

TEST(Accuracy, MeasuresAddUpAndPassOverAFlushedResult) {
  oracle::ErrorMeasure all;
  all.add(Fp16, 4, 3, 2);
  oracle::ErrorMeasure other;
  other.add(Fp16, 0, 0x1p-15, 0x1p-24);
  EXPECT_EQ(other.share_of_bound, 0);
  other.add(Fp16, 0x1p-16, 0x1p-15, 0x1p-16);
  all.add(other);
  EXPECT_EQ(all.signal, 9 + 0x1p-29);
  EXPECT_EQ(all.noise, 1 + 0x1p-30 + 0x1p-32);
  EXPECT_EQ(all.largest, 1);
  EXPECT_EQ(all.share_of_bound, 1);
  EXPECT_EQ(all.inexact, 3);
}

TEST(Accuracy, ReduceProductAndResize) {
  expect_edge(one_operator(Op::ReduceProduct, {filled(Fp16, {8}, 1)}, Fp16), 1 + 4 * 0x1p-10,
              1 + 5 * 0x1p-10, "reduce product");
  expect_edge(one_operator(Op::Resize,
                           {filled(Fp32, {1, 1, 1, 1}, 1000), shape_tensor({1, 1, 1, 1}),
                            shape_tensor({0, 0}), shape_tensor({0, 0})},
                           Fp32, {.mode = ResizeMode::Bilinear}),
              1006, 1006.001, "relative to the largest input");
}

TEST(Accuracy, InexactRescale) {
  // 2^27 within 0.5 + 4 * 2^27 * 2^-24.
  expect_edge(one_operator(Op::Rescale,
                           {list(Int32, {0x1p27}), list(Int16, {0x1p14}), list(Int8, {14}),
                            list(Int32, {0}), list(Int32, {0})},
                           Int32, {.rounding_mode = RoundingMode::Inexact}),
              0x1p27 + 32, 0x1p27 + 33, "inexact rescale");
}

TEST(Accuracy, SpecialValuesAndFlushing) {
  expect_edge(one_operator(Op::Exp, {list(Fp32, {0})}, Fp32), 1, 1 + 0x1p-23, "special value");
  expect_edge(one_operator(Op::Sin, {list(Fp32, {-0.0})}, Fp32), -0.0, 0, "special value");
  const auto scaled = [](const Numbers& values) {
    return one_operator(Op::Mul, {list(Fp32, values), list(Fp32, {0x1p100}), list(Int8, {0})},
                        Fp32);
  };
  EXPECT_TRUE(judged(scaled({0x1p-130, 0x1p-131}), {0x1p-30, 0x1p-31}).passed());
  EXPECT_TRUE(judged(scaled({0x1p-130, 0x1p-131}), {0, 0}).passed());
  EXPECT_TRUE(judged(scaled({0x1p-130, 0x1p-131}), {0x1p-30, 0}).failed()) << "flushed in part";
  EXPECT_TRUE(judged(one_operator(Op::Cast, {list(Fp8E5M2, {0x1p-16})}, Fp32), {0}).failed())
      << "FP8 keeps its subnormals";
}

TEST(Accuracy, DotProductErrorBiasAndVariance) {
  // Sums of 8 ones: the unit of error is 8 * 2^-24, half of their last place, and 18 are allowed.
  expect_edge(one_operator(Op::ReduceSum, {filled(Fp32, {8}, 1)}, Fp32), 8 + 9 * 0x1p-20,
              8 + 10 * 0x1p-20, "dot product");
  TestCase many = one_operator(Op::ReduceSum, {filled(Fp32, {8, 1000}, 1)}, Fp32);
  const auto moved = [&](int64_t count, double places) {
    Numbers values(1000, 8);
    std::fill_n(values.begin(), count, 8 + places * 0x1p-20);
    return judged(many, values);
  };
  EXPECT_TRUE(moved(1000, 8).passed()) << "the statistics apply to the specification's data alone";
  many.bounds.data_set = 0;
  EXPECT_TRUE(moved(900, 2).passed());
  EXPECT_TRUE(contains(moved(901, 2).reason, "variance is 14416, over the bound of 14400"));
  many.bounds.data_set = 3;
  EXPECT_TRUE(moved(189, 1).passed());
  EXPECT_TRUE(contains(moved(190, 1).reason, "bias is 380"));
}

TEST(Accuracy, EachOperatorIsJudgedOnTheInputsThatItGot) {
  TestCase test = one_operator(Op::Rsqrt, {list(Fp32, {0.25})}, Fp32);
  Block& block = test.graph.main();
  const ValueId middle = block.outputs[0];
  const ValueId last = block.outputs[0] = block.add_value({"last", Fp32, {1}});
  block.operators.push_back({Op::Floor, {}, {middle}, {last}});
  const Tensor just_below = list(Fp32, {2 - 0x1p-23});
  EXPECT_TRUE(verify_results(test, {{last, list(Fp32, {2})}}, {}).passed());
  EXPECT_TRUE(verify_results(test, {{last, list(Fp32, {1})}}, {}).passed());
  EXPECT_TRUE(verify_results(test, {{last, list(Fp32, {3})}}, {}).failed());
  EXPECT_TRUE(verify_results(test, {{middle, just_below}, {last, list(Fp32, {1})}}, {}).passed());
  EXPECT_TRUE(verify_results(test, {{middle, just_below}, {last, list(Fp32, {2})}}, {}).failed());
}

TEST(Accuracy, AResultFromABranchIsJudgedByTheOperatorThatMadeIt) {
  TestCase test = generate_case("cond_if_binary_1_f32_cond1", {}).test;
  test.inputs = {filled(Bool, {}, 1), list(Fp32, {1.5}), list(Fp32, {0x1p-24})};
  expect_edge(test, 1.5 + 0x1p-23, 1.5 - 0x1p-23, "0.5 ULP");
}

}  // namespace
}  // namespace tosavec::testing
