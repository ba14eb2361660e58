// What the judge knows of a tensor, and how a result is held against that.

#include "judging.h"
#include "tosavec/harness/judge/graph/estimate_walk.h"
#include "tosavec/harness/judge/graph/estimator.h"
#include "tosavec/harness/judge/graph/range_check.h"

namespace tosavec::testing {
namespace {

using enum DType;

/// Of the test's first output.
Estimate estimated(const TestCase& test) {
  Estimator estimator(Tier::Enclosure);
  Estimate output;
  WalkSteps steps;
  steps.compute = [&](const OpView& view, const Estimates& inputs) {
    return estimator.compute(view, inputs);
  };
  steps.made = [&](ValueId id, const Estimate& estimate) {
    if (id == test.graph.main().outputs[0]) output = estimate;
  };
  walk_estimates(test, {}, steps);
  return output;
}

Estimate ranging(const Tensor& value, const oracle::Ranges& ranges) {
  return {.value = value, .exact = false, .ranges = std::make_shared<const oracle::Ranges>(ranges)};
}

TEST(Estimates, AreExactOnlyWhereAllImplementationsAgree) {
  const auto is_exact = [](Op op, const Tensors& inputs) {
    return estimated(one_operator(op, inputs, Fp32)).exact;
  };
  EXPECT_TRUE(is_exact(Op::Abs, {list(Fp32, {0, 1})}));
  EXPECT_TRUE(is_exact(Op::Negate, {list(Fp32, {0, 1}), list(Fp32, {0}), list(Fp32, {0})}));
  EXPECT_FALSE(is_exact(Op::Abs, {list(Fp32, {1, 0x1p-130})}));
  EXPECT_TRUE(is_exact(Op::Reverse, {list(Fp32, {0, 0x1p-130})}));
  EXPECT_TRUE(is_exact(Op::Maximum, {list(Fp32, {0}), list(Fp32, {1})}));
  EXPECT_FALSE(is_exact(Op::Minimum, {list(Fp32, {0}), list(Fp32, {1})}));
  EXPECT_FALSE(is_exact(Op::Rsqrt, {list(Fp32, {4})}));
}

TEST(Estimates, OnlyWhatWasRoundedMayBeWider) {
  const TestCase root = one_operator(Op::Rsqrt, {list(Fp32, {2})}, Fp32);
  EXPECT_TRUE(estimated(root).may_be_wider);
  EXPECT_TRUE(estimated(then(root, Op::Abs)).may_be_wider);
  EXPECT_FALSE(estimated(one_operator(Op::Abs, {list(Fp32, {2})}, Fp32)).may_be_wider);
  const Estimate compared = estimated(then(root, Op::Greater, {list(Fp32, {0})}, Bool));
  EXPECT_TRUE(compared.exact && !compared.may_be_wider && !compared.given);
}

TEST(Estimates, AShownValueStandsForAllThatRoundsToIt) {
  const auto behind = [&](DType type, double value) {
    const Estimate shown = Estimator(Tier::Enclosure).shown_as(list(type, {value}), true);
    return Numbers{shown.ranges->front().low, shown.ranges->front().high};
  };
  EXPECT_EQ(behind(Fp16, 1025), (Numbers{1024.5, 1025.5}));
  EXPECT_EQ(behind(Fp16, 0), (Numbers{-0x1p-14, 0x1p-14}));
  EXPECT_EQ(behind(Fp16, -kInfinity), (Numbers{-kInfinity, -65504}));
  EXPECT_EQ(behind(Fp8E5M2, 0), (Numbers{-0x1p-17, 0x1p-17}));
  EXPECT_EQ(behind(Fp16, kNan), (Numbers{kInfinity, -kInfinity}));
  EXPECT_GT(behind(Fp8E4M3, kNan)[1], 448);
  EXPECT_TRUE(Estimator(Tier::Enclosure).shown_as(list(Fp16, {1}), false).exact);
}

TEST(RangeChecks, AFailureSaysHowFarOffItIs) {
  const Estimate estimate = ranging(list(Fp32, {1, 10}), {{1, 1}, {8, 11, true}});
  const auto reason = [&](const Numbers& values) {
    return check_ranges({"y", Fp32, {2}}, list(Fp32, values), estimate).reason;
  };
  EXPECT_TRUE(contains(reason({1, 4}), "[1] is 4, expected 10: 3 times as far off"));
  EXPECT_TRUE(contains(reason({1, 15}), ": 5 times as far off"));
  EXPECT_TRUE(contains(reason({1, 15}), "lies in 8 to 11, or NaN)"));
  EXPECT_TRUE(contains(reason({2, 15}), "[0] is 2, expected 1 (enclosure"));
  EXPECT_TRUE(contains(reason({kNan, 9}), "lies in 1)"));
  EXPECT_EQ(reason({1, kNan}), "");
}

TEST(RangeChecks, NarrowIsAShareOfTheElementOrOfTheUsualSize) {
  const auto is_narrow = [](DType type, const oracle::Range& first, double share) {
    const Tensor value = list(type, {first.high, 16, 16, 32, 32, 0, 0, 0});
    oracle::Ranges ranges = oracle::ranges_of(value);
    ranges[0] = first;
    return has_narrow_ranges(ranging(value, ranges), share);
  };
  EXPECT_TRUE(is_narrow(Fp32, {96, 128}, 0.25));
  EXPECT_FALSE(is_narrow(Fp32, {95, 128}, 0.25));
  EXPECT_TRUE(is_narrow(Fp32, {-128, -96}, 0.25));
  EXPECT_TRUE(is_narrow(Fp32, {-2, 2}, 0.25));
  EXPECT_FALSE(is_narrow(Fp32, {-3, 2}, 0.25));
  EXPECT_TRUE(is_narrow(Fp16, {1025, 1027}, 0));
  EXPECT_FALSE(is_narrow(Fp16, {1025, 1028}, 0));
  EXPECT_FALSE(is_narrow(Fp32, {127, 128, true}, 0.25));
  EXPECT_FALSE(is_narrow(Int32, {127, 128}, 0.25));
}

TEST(RangeChecks, TheUsualSizeIsTheMedianOfWhatIsFiniteAndNotZero) {
  EXPECT_EQ(usual_size(list(Fp32, {0, -128, 64, 0.5, 0, 0, kInfinity, kNan})), 64);
  Tensor large = Tensor::zeros(Fp32, {1 << 16});
  large.set_number(77, 3);
  EXPECT_EQ(usual_size(large), 3);
  for (int64_t i = 0; i < large.size(); ++i) large.set_number(i, static_cast<double>(i));
  EXPECT_NEAR(usual_size(large), 1 << 15, 1 << 10);
}

}  // namespace
}  // namespace tosavec::testing
