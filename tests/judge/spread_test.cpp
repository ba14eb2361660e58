// The runs of the third tier, and what is made of their spread.

#include "tosavec/harness/judge/graph/spread.h"

#include <algorithm>

#include "tosavec/harness/judge/graph/deviations.h"
#include "tosavec/harness/judge/graph/spread_check.h"
#include "tosavec/harness/judge/graph/survey.h"
#include "transformer.h"
#include "variants.h"

namespace tosavec::testing {
namespace {

using enum DType;

/// The first element of the output in each of eight runs.
Numbers in_eight_runs(const TestCase& test, Errors errors) {
  const ValueIds& outputs = test.graph.main().outputs;
  Numbers values;
  for (const Tensor& run : Spread(test, {}, outputs).runs(outputs[0], errors, 8))
    values.push_back(run.number(0));
  return values;
}

TEST(SpreadRuns, UsualOnesErrByAUlpAndLaxOnesByTheBound) {
  const TestCase test = one_operator(Op::Erf, {list(Fp16, {0.75})}, Fp16);
  const auto ulps = [](double value) { return (value - std::erf(0.75)) / 0x1p-11; };
  for (const double value : in_eight_runs(test, Errors::Usual))
    EXPECT_LE(std::abs(ulps(value)), 1.25);
  const auto [least, most] = std::ranges::minmax(in_eight_runs(test, Errors::Lax));
  EXPECT_NEAR(ulps(least), -4, 1.5);
  EXPECT_NEAR(ulps(most), 4, 1.5);
}

TEST(SpreadRuns, SomeRoundEachResultAndSomeKeepItWider) {
  const TestCase sum = one_operator(Op::Add, {list(Fp16, {1025}), list(Fp16, {0.25})}, Fp16);
  const Numbers runs = in_eight_runs(then(sum, Op::Sub, {list(Fp16, {1025})}), Errors::Usual);
  EXPECT_EQ(std::ranges::count(runs, 0), 4);
  for (const double value : runs) EXPECT_NEAR(value, 0.25, 0.501);
}

TEST(SpreadRuns, SomeFlushSubnormals) {
  const Numbers runs =
      in_eight_runs(one_operator(Op::Abs, {list(Fp16, {0x1p-16})}, Fp16), Errors::Usual);
  EXPECT_EQ(std::ranges::count(runs, 0), 3);
  EXPECT_EQ(std::ranges::count(runs, 0x1p-16), 5);
}

TEST(SpreadRuns, LeaveAloneWhatNeedsNoRounding) {
  const TestCase test = one_operator(Op::Add, {list(Fp16, {1}), list(Fp16, {2})}, Fp16);
  EXPECT_EQ(in_eight_runs(test, Errors::Lax), Numbers(8, 3));
}

TEST(SpreadRuns, GiveAllPixelsOfAChannelOneErrorOfItsWeights) {
  const Tensor zero = list(Fp16, {0});
  const TestCase test = one_operator(
      Op::Conv2d,
      {filled(Fp16, {1, 64, 64, 1}, 1), filled(Fp16, {1, 1, 1, 1}, 1.5), zero, zero, zero}, Fp16,
      {.stride = {1, 1}, .pad = {0, 0, 0, 0}, .dilation = {1, 1}, .acc_type = Fp32});
  const ValueIds& outputs = test.graph.main().outputs;
  double largest_mean = 0;
  for (const Tensor& run : Spread(test, {}, outputs).runs(outputs[0], Errors::Usual, 8)) {
    double errors = 0;
    for (const double value : numbers(run)) errors += value - 1.5;
    largest_mean = std::max(largest_mean, std::abs(errors) / 4096);
  }
  // In units of the last place.
  EXPECT_NEAR(largest_mean / 0x1p-10, 1, 0.6);
}

TEST(SpreadRuns, ThatFlushHaveOrdinaryErrorsWhereTheOthersHaveNan) {
  const TestCase logarithm = one_operator(Op::Log, {list(Fp16, {-0x1p-24, -0x1p-24})}, Fp16);
  const Numbers runs = in_eight_runs(then(then(logarithm, Op::Erf), Op::ReduceSum), Errors::Usual);
  EXPECT_TRUE(std::isnan(runs[0]));
  EXPECT_NEAR(runs[3], -2, 0.01);
}

TEST(SpreadRuns, AnInfiniteOperandGivesAnOrdinaryError) {
  const TestCase test = one_operator(Op::Tanh, {list(Bf16, {kInfinity})}, Bf16);
  for (const double value : in_eight_runs(test, Errors::Usual)) EXPECT_NEAR(value, 1, 0x1p-7);
}

TEST(SpreadRuns, LaxOnesMoveAResultThatUnderflows) {
  const TestCase test = one_operator(Op::Exp, {list(Fp16, {-1000})}, Fp16);
  EXPECT_EQ(in_eight_runs(test, Errors::Usual), Numbers(8, 0));
  EXPECT_GT(std::ranges::max(in_eight_runs(test, Errors::Lax)), 0);
}

TEST(SpreadRuns, ALaxOneStepsBelowAPowerOfTwo) {
  const TestCase test = one_operator(Op::Cast, {list(Int8, {1})}, Bf16);
  EXPECT_EQ(in_eight_runs(test, Errors::Usual), Numbers(8, 1));
  EXPECT_EQ(std::ranges::count(in_eight_runs(test, Errors::Lax), 1 - 0x1p-8), 1);
}

TEST(SpreadChecks, TheReferenceItselfPassesWhereEveryRunOverflows) {
  const TestCase square = product_of(list(Fp32, {0x1.01p100}), list(Fp32, {0x1.00001p100}));
  const TestCase test = then(square, Op::Mul, {list(Fp32, {0x1.7p-100})});
  const ValueId output = test.graph.main().outputs[0];
  Spread spread(test, {}, {output});
  const double right = spread.reference(output).number(0);
  EXPECT_TRUE(check_spread(spread, output, list(Fp32, {right}), true).passed());
  EXPECT_TRUE(check_spread(spread, output, list(Fp32, {-right}), true).failed());
}

TEST(SpreadRuns, SayWhenOneFailsARequire) {
  const auto may_fail = [](double less) {
    const TestCase root = one_operator(Op::Rsqrt, {list(Fp32, {0.25})}, Fp32);
    const TestCase test =
        then(then(then(root, Op::Sub, {list(Fp32, {less})}), Op::Log), Op::Cast, {}, Int8);
    Spread spread(test, {}, test.graph.main().outputs);
    return has_unpredictable_run(spread);
  };
  EXPECT_TRUE(may_fail(2));
  EXPECT_FALSE(may_fail(1));
}

TEST(SpreadRuns, AreOnlyAsManyAsTheAnswerNeeds) {
  const TestCase test = transformer(Fp32, 4, 16, 2);
  const ValueIds& outputs = test.graph.main().outputs;
  Spread spread(test, {}, outputs);
  EXPECT_TRUE(check_spread(spread, outputs[0], scaled_outputs(test, 1)[0], true).passed());
  EXPECT_EQ(spread.samples().runs[0].size(), 8);
  EXPECT_TRUE(spread.samples().runs[1].empty());
  EXPECT_TRUE(check_spread(spread, outputs[0], scaled_outputs(test, 2)[0], true).failed());
  EXPECT_EQ(spread.samples().runs[0].size(), 8);
}

TEST(SpreadChecks, JustBeyondIsUndecidedAndOnlyFarBeyondFails) {
  const TestCase test = transformer(Fp32, 4, 16, 2);
  const ValueIds& outputs = test.graph.main().outputs;
  Spread spread(test, {}, outputs);
  std::vector<Assessment::Status> statuses;
  for (int step = 0; step < 40; ++step) {
    const Tensor result = scaled_outputs(test, 1 + 1e-6 * std::pow(1.3, step))[0];
    const Assessment::Status status = check_spread(spread, outputs[0], result, true).status;
    if (statuses.empty() || statuses.back() != status) statuses.push_back(status);
  }
  using enum Assessment::Status;
  EXPECT_EQ(statuses, (std::vector{Pass, Skip, Fail}));
}

TEST(Deviations, AnElementsScaleIsNoLessThanTheMedianOfItsRow) {
  const Tensor reference = list(Fp64, {10, 10, 10});
  const Deviations all = measure_deviations(list(Fp32, {11, 11, 2}), reference,
                                            {list(Fp32, {10.5, 12, 14}), list(Fp32, {9.5, 8, 6})});
  EXPECT_EQ(all.elements[0].scale, 2);
  EXPECT_EQ(all.elements[0].reach, 0.5);
  EXPECT_EQ(all.elements[2].scales(), 2);
  EXPECT_DOUBLE_EQ(all.level(), std::sqrt(4.5 / 3));
}

TEST(Deviations, ASoftmaxsSmallElementsHaveSmallScales) {
  Tensor reference(Fp64, {16});
  Tensor run(Fp32, {16});
  for (int i = 0; i < 16; ++i) {
    reference.set_number(i, std::ldexp(1.0, -i));
    run.set_number(i, std::ldexp(1 + 1.0 / 64, -i));
  }
  const Deviations all = measure_deviations(run, reference, {run});
  EXPECT_EQ(all.elements[15].scale, std::ldexp(1.0 / 64, -15));
}

TEST(Deviations, SortingLeavesALostSignAndNoSwap) {
  const Tensor reference = list(Fp64, {-2, 1, 3, -1});
  EXPECT_EQ(distance_when_sorted(list(Fp32, {3, -1, 1, -2}), reference), 0);
  EXPECT_EQ(distance_when_sorted(list(Fp32, {2, 1, 3, 1}), reference), 1.5);
}

TEST(Survey, TokenNumbersThatPassThroughFp32AreNoStep) {
  for (const DType first : {Int32, Fp16}) {
    TestCase test = one_operator(Op::Cast, {list(first, {1, 2})}, Fp32);
    Block& block = test.graph.main();
    block.values.push_back({"back", Int32, {2}});
    block.operators.push_back(
        {Op::Cast, {}, block.outputs, {static_cast<ValueId>(block.values.size() - 1)}});
    EXPECT_EQ(has_steps(test.graph), first == Fp16);
  }
}

TEST(Deviations, WhereAllRunsAgreeOnlyAClampedElementMayDiffer) {
  const Deviations all = measure_deviations(list(Fp32, {0, 2, 3, 6}), list(Fp64, {0, 2, 3, 6}),
                                            {list(Fp32, {0, 2.5, 3, 6})});
  for (size_t i = 0; i < 4; ++i) EXPECT_EQ(all.elements[i].is_exact, i == 2) << i;
}

TEST(Deviations, ARowsCommonFactorAndOffsetAreShared) {
  const auto row = [](DType type, double factor, double offset, double more = 0) {
    Numbers values;
    for (int i = 1; i <= 16; ++i) values.push_back(i * factor + offset + (i == 7 ? more : 0));
    return list(type, values);
  };
  const Tensors runs{row(Fp32, 1.25, 0.5, 1e-4), row(Fp32, 0.75, -0.5, -1e-4)};
  const auto seventh = [&](const Tensor& result) {
    return measure_deviations(result, row(Fp64, 1, 0), runs).elements[6];
  };
  EXPECT_LT(seventh(row(Fp32, 1.125, 0.25)).unshared, 1);
  EXPECT_LT(seventh(row(Fp32, 1, 0, 0.125)).scales(), 1);
  EXPECT_GT(seventh(row(Fp32, 1, 0, 0.125)).unshared, 500);
}

}  // namespace
}  // namespace tosavec::testing
