// The runs of the third tier, and what is made of their spread.

#include "tosavec/harness/judge/graph/spread.h"

#include <algorithm>
#include <set>

#include "judging.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::testing {
namespace {

using enum DType;
using oracle::Range;

constexpr size_t kRuns = 36;

/// A number that the runs have as `values`, in turn.
Estimate varying(DType type, const Numbers& values) {
  Estimate estimate{.value = list(type, {values[0]}), .exact = false};
  for (size_t run = 0; run < kRuns; ++run)
    estimate.samples.push_back(list(is_float(type) ? Fp64 : type, {values[run % values.size()]}));
  return estimate;
}

Estimate known(DType type, double value) { return {list(type, {value})}; }

struct Stepped {
  Numbers runs;
  Range range;
  bool predictable;

  [[nodiscard]] std::set<double> distinct() const { return {runs.begin(), runs.end()}; }
};

/// One operator on single elements, whose result is enclosed by `range`.
Stepped stepped(Op op, const Estimates& inputs, const Range& range) {
  Tensors values;
  for (const Estimate& input : inputs) values.push_back(input.value);
  Tensors results{Tensor(values[0].type(), {1})};
  const Attributes attrs;
  const OpCall call{op, attrs, values, results};
  oracle::compute(call);
  std::vector<oracle::Ranges> ranges{{range}};
  Estimates outputs{{results[0]}};
  Spread spread(one_operator(op, values, values[0].type()).graph);
  const bool predictable = spread.step(call, inputs, ranges, outputs);
  Stepped all{.range = ranges[0][0], .predictable = predictable};
  for (const Tensor& sample : outputs[0].samples) all.runs.push_back(sample.number(0));
  return all;
}

TEST(SpreadRuns, CarefulOnesErrByAUlpAndTheOthersByTheBound) {
  const double exact = 1 / std::sqrt(0.75);
  constexpr double kUlp = 0x1p-10;
  const Numbers runs = stepped(Op::Rsqrt, {known(Fp16, 0.75)}, {exact - 0.01, exact + 0.01}).runs;
  ASSERT_EQ(runs.size(), kRuns);
  const double rounded = round_to(Fp16, exact);
  EXPECT_EQ(Numbers(runs.begin(), runs.begin() + 4),
            (Numbers{exact, rounded, rounded + kUlp, rounded - kUlp}));
  EXPECT_EQ(Numbers(runs.begin() + 6, runs.begin() + 8),
            (Numbers{exact + 2 * kUlp, exact - 2 * kUlp}));
  EXPECT_EQ(std::abs(runs[10] - exact), 2 * kUlp);
  EXPECT_EQ(std::abs(runs[11] - rounded), 2 * kUlp);
  for (size_t run = 4; run < kRuns; ++run) {
    const bool rounds = run < 6 || run == 11 || (run >= 12 && run % 4 == 0);
    EXPECT_EQ(runs[run] == round_to(Fp16, runs[run]), rounds) << run;
    if (rounds) continue;
    EXPECT_GE(std::abs(runs[run] - exact), kUlp) << run;
    EXPECT_LE(std::abs(runs[run] - exact), 2 * kUlp) << run;
  }
}

TEST(SpreadRuns, TwoLeanOutwardAndInward) {
  constexpr double kUlp = 0x1p-12;
  const Numbers runs = stepped(Op::Reciprocal, {known(Fp16, -3)}, {-0.334, -0.3326}).runs;
  EXPECT_EQ(runs[8], -1.0 / 3 - kUlp);
  EXPECT_EQ(runs[9], -1.0 / 3 + kUlp);
}

TEST(SpreadRuns, NoneLeavesTheEnclosure) {
  const Numbers runs = stepped(Op::Rsqrt, {known(Fp16, 0.75)}, {1.1545, 1.155}).runs;
  EXPECT_EQ(std::ranges::min(runs), 1.1545);
  EXPECT_EQ(std::ranges::max(runs), 1.155);
}

TEST(SpreadRuns, SomeFlushSubnormals) {
  const Numbers runs = stepped(Op::Abs, {known(Fp16, 0x1p-16)}, {0, 0x1p-16}).runs;
  for (size_t run = 0; run < kRuns; ++run) {
    const bool flushes = run == 1 || run == 7 || run == 9 || (run >= 12 && run % 3 == 0);
    EXPECT_EQ(runs[run], flushes ? 0 : 0x1p-16) << run;
  }
}

TEST(SpreadRuns, OneGoesHalfWayToAnEndThatIsFarOff) {
  const Estimate near_ten = varying(Fp32, {9, 11});
  EXPECT_EQ(stepped(Op::Abs, {near_ten}, {2, 18}).distinct(), (std::set<double>{9, 11}));
  EXPECT_EQ(stepped(Op::Abs, {near_ten}, {1, 18}).distinct(), (std::set<double>{5.5, 9, 11}));
  EXPECT_EQ(stepped(Op::Abs, {near_ten}, {2, 19}).distinct(), (std::set<double>{9, 11, 14.5}));
  EXPECT_EQ(stepped(Op::Abs, {known(Int32, 10)}, {3, 15}).distinct(),
            (std::set<double>{6, 10, 13}));
}

TEST(SpreadRuns, OneGoesToEachEndOfARangeThatIsNotFinite) {
  const Numbers runs = stepped(Op::Abs, {known(Fp32, 10)}, {1, kInfinity, true}).runs;
  EXPECT_EQ(std::ranges::count(runs, 1), 1);
  EXPECT_EQ(std::ranges::count(runs, kInfinity), 1);
  EXPECT_EQ(std::ranges::count(runs, 10), kRuns - 3);
  EXPECT_EQ(Numbers(runs.begin(), runs.begin() + 6), Numbers(6, 10));
}

TEST(SpreadRuns, AllButTheCarefulOnesTakeEitherSideOfATie) {
  const Numbers runs = stepped(Op::Abs, {known(Int32, 10)}, {9, 11}).runs;
  EXPECT_EQ(Numbers(runs.begin(), runs.begin() + 8), (Numbers{10, 10, 10, 10, 10, 10, 11, 9}));
  EXPECT_GT(std::ranges::count(runs, 9), 7);
  EXPECT_GT(std::ranges::count(runs, 11), 7);
  EXPECT_EQ(std::ranges::count(runs, 10), 6);
  EXPECT_GT(std::ranges::count(stepped(Op::Abs, {known(Int32, 10)}, {9, 12}).runs, 10), 30);
  EXPECT_GT(std::ranges::count(stepped(Op::Abs, {known(Fp32, 10)}, {9, 11}).runs, 10), 30);
}

TEST(SpreadRuns, TwoTakeTheSameEndOfEveryElement) {
  const Tensor ones = filled(Fp32, {16}, 1);
  const Tensors runs = Spread(one_operator(Op::Abs, {ones}, Fp32).graph)
                           .samples_within(ones, oracle::Ranges(16, {0, 2}));
  EXPECT_EQ(numbers(runs[6]), Numbers(16, 2));
  EXPECT_EQ(numbers(runs[7]), Numbers(16, 0));
}

TEST(SpreadRanges, AreCutOnlyWhereErrorsMayCancel) {
  const auto ends = [](Op op, const Estimate& other, const Range& range) {
    const Range cut = stepped(op, {varying(Int32, {10, 13}), other}, range).range;
    return Numbers{cut.low, cut.high};
  };
  // The spread is 3, and the range reaches 4.5 further on each side.
  EXPECT_EQ(ends(Op::Add, varying(Int32, {0}), {-99, 99}), (Numbers{5, 18}));
  EXPECT_EQ(ends(Op::Sub, varying(Int32, {0}), {8, 15}), (Numbers{8, 15}));
  EXPECT_EQ(ends(Op::Sub, varying(Int32, {1}), {-99, 99}), (Numbers{4, 17}));
  EXPECT_EQ(ends(Op::Add, known(Int32, 0), {-99, 99}), (Numbers{-99, 99}));
  EXPECT_EQ(ends(Op::Maximum, varying(Int32, {0}), {-99, 99}), (Numbers{-99, 99}));
}

TEST(SpreadRanges, OfAProductAreCutWhereBothFactorsVary) {
  const Estimate shift = known(Int8, 0);
  const Range cut =
      stepped(Op::Mul, {varying(Int32, {10, 13}), varying(Int32, {1}), shift}, {-99, 99}).range;
  EXPECT_EQ(cut.low, 5);
  const Range zero =
      stepped(Op::Mul, {varying(Fp32, {0}), varying(Fp32, {1}), shift}, {-1, 1}).range;
  EXPECT_TRUE(zero.is_single());
  EXPECT_EQ(
      stepped(Op::Mul, {known(Int32, 1), varying(Int32, {10, 13}), shift}, {-99, 99}).range.low,
      -99);
}

TEST(SpreadRuns, FloorAndCeilHaveTiesToo) {
  for (const Op op : {Op::Floor, Op::Ceil}) {
    const Numbers runs = stepped(op, {known(Fp32, 10)}, {9, 11}).runs;
    EXPECT_EQ(Numbers(runs.begin() + 6, runs.begin() + 8), (Numbers{11, 9}));
  }
}

TEST(SpreadRuns, NoneIsMovedToAnEndThatARunHasReached) {
  EXPECT_EQ(std::ranges::count(stepped(Op::Abs, {varying(Fp32, {1, 10})}, {1, kInfinity}).runs,
                               kInfinity),
            1);
  const Numbers runs = stepped(Op::Abs, {varying(Fp32, {1, kInfinity})}, {1, kInfinity}).runs;
  for (size_t run = 0; run < kRuns; ++run) EXPECT_EQ(runs[run], run % 2 == 0 ? 1 : kInfinity);
}

TEST(SpreadRuns, SayWhenOneFailsARequire) {
  EXPECT_FALSE(stepped(Op::IntDiv, {known(Int32, 6), varying(Int32, {1, 0})}, {0, 6}).predictable);
  EXPECT_TRUE(stepped(Op::IntDiv, {known(Int32, 6), varying(Int32, {1, 2})}, {3, 6}).predictable);
  // The enclosure answers for POW's domain.
  EXPECT_TRUE(stepped(Op::Pow, {varying(Fp32, {1, -1}), known(Fp32, 2)}, {0, 2}).predictable);
}

TEST(SpreadRuns, AreFewerInALargeGraph) {
  const auto runs = [](int64_t elements) {
    Graph graph = one_operator(Op::Abs, {list(Fp32, {1})}, Fp32).graph;
    for (Value& value : graph.main().values) value.shape = {elements / 2};
    return Spread(graph).samples_within(list(Fp32, {1}), {{0, 2}}).size();
  };
  EXPECT_EQ(runs((1 << 20) - 2), kRuns);
  EXPECT_EQ(runs(1 << 20), 21);
}

}  // namespace
}  // namespace tosavec::testing
