// What is asked of an implementation, and which of two is blamed.

#include <cmath>

#include "fakes.h"
#include "tosavec/core/context.h"
#include "tosavec/generator/cases.h"
#include "tosavec/harness/judge/verdicts.h"

namespace tosavec::testing {
namespace {

using enum DType;
using Kind = Verdict::Kind;

TEST(Outcomes, TwoThatAreWrongOrDeadAlikeFail) {
  const Fake zeros = answering(Kind::Valid, {list(Fp32, {0})});
  EXPECT_TRUE(contains(diff(sum_then_tanh(), zeros, zeros, {}).reason, "gives the same"));
  for (const Kind kind : {Kind::Error, Kind::Unpredictable})
    EXPECT_TRUE(diff(sum_then_tanh(), answering(kind), answering(kind), {}).failed());
  EXPECT_TRUE(diff(sum_then_tanh(), *built_ins()[1], zeros, {}).failed());
  EXPECT_TRUE(diff(sum_then_tanh(), oracle_itself(), zeros, {}).failed());
  EXPECT_TRUE(diff(sum_then_tanh(), faultless(), *built_ins()[1], {}).passed());
}

TEST(Outcomes, APassShowsItsErrorEvenWhereThereIsNone) {
  const TestCase test = one_operator(Op::Abs, {list(Int32, {-5})}, Int32);
  const Fake right = answering(Kind::Valid, {list(Int32, {5})});
  for (const Assessment& pass :
       {diff(test, right, right, {}), diff(test, right, oracle_itself(), {})})
    EXPECT_EQ(pass.largest_error.value_or(LargestError{1}).absolute, 0);
}

TEST(Outcomes, OfTwoTheWorseCounts) {
  const TestCase test = one_operator(Op::Rsqrt, {list(Fp32, {0.25})}, Fp32);
  const Fake exact = answering(Kind::Valid, {list(Fp32, {2})}, "exact");
  const Fake near = answering(Kind::Valid, {list(Fp32, {2 + 0x1p-22})}, "near");
  const Fake wrong = answering(Kind::Valid, {list(Fp32, {3})}, "wrong");
  const Fake worse = answering(Kind::Valid, {list(Fp32, {4})}, "worse");
  EXPECT_EQ(diff(test, exact, near, {}).largest_error.value().absolute, 0x1p-22);
  EXPECT_EQ(diff(test, near, exact, {}).largest_error.value().absolute, 0x1p-22);
  EXPECT_EQ(diff(test, near, wrong, {}).cause.culprit, "wrong");
  EXPECT_EQ(diff(test, wrong, near, {}).cause.culprit, "wrong");
  EXPECT_EQ(diff(test, wrong, worse, {}).cause.culprit, "wrong");
  EXPECT_EQ(diff(test, oracle_itself(), wrong, {}).cause.culprit, "wrong");
  EXPECT_TRUE(
      contains(diff(test, wrong, answering(Kind::Valid, {list(Fp32, {3})}, "twin"), {}).reason,
               "twin gives the same"));

  const auto error_in_layers = [&](const Fake& a, const Fake& b) {
    return diff(test, a, b, {}, {.layers = true}).layers.at(0).largest_error;
  };
  EXPECT_EQ(error_in_layers(exact, near), 0);
  EXPECT_EQ(error_in_layers(exact, wrong), 1);
  EXPECT_EQ(error_in_layers(wrong, exact), 1);
}

TEST(Outcomes, AFailureComesBeforeWhatIsUndecidedAndThatBeforeAPass) {
  const TestCase test = size_of_a_far_sine();
  const Fake doubtful = answering(Kind::Valid, {list(Fp16, {77})});
  const Fake right = faultless();
  const Fake refusing = answering(Kind::Error);
  EXPECT_TRUE(diff(test, right, doubtful, {}).undecided());
  EXPECT_TRUE(diff(test, doubtful, right, {}).undecided());
  EXPECT_TRUE(diff(test, doubtful, refusing, {}).failed());
  EXPECT_TRUE(diff(test, refusing, doubtful, {}).failed());
}

TEST(Outcomes, OneThatCannotRunTheTestMakesItASkipUnlessTheOtherIsWrong) {
  const Fake unable([](const TestCase& /*test*/) { return Outcome::unsupported("no TANH"); });
  for (const Assessment& skip : {diff(sum_then_tanh(), unable, faultless(), {}),
                                 diff(sum_then_tanh(), faultless(), unable, {})}) {
    EXPECT_EQ(skip.status, Assessment::Status::Skip);
    EXPECT_EQ(skip.reason, "fake: no TANH");
  }
  EXPECT_TRUE(diff(sum_then_tanh(), unable, wrong_at("out0"), {}).failed());
}

TEST(Outcomes, CrashesShareACauseByTheirSiteOrTheRuleThatWasBroken) {
  const auto cause = [](Fault fault, const std::string& site, const Verdict& expected) {
    Outcome outcome = Outcome::failed(fault, "");
    outcome.site = site;
    return to_string(assess_verdict(expected, {}, outcome).cause, Wording::Shared);
  };
  const Verdict illegal{Kind::Error, "WrongRank"};
  EXPECT_EQ(cause(Fault::Crashed, "fold", illegal), "crashed at fold");
  EXPECT_EQ(cause(Fault::Crashed, "", illegal), "crashed on breaking WrongRank");
  EXPECT_EQ(cause(Fault::Crashed, "", {}), "");
  EXPECT_EQ(cause(Fault::TimedOut, "", illegal), "");
}

TEST(Outcomes, AnIllegalGraphMayBeUnpredictableTooUnlessItsDataWereChosen) {
  // The sum overflows, and the output has the wrong type.
  TestCase test = one_operator(Op::Add, {list(Int32, {INT32_MAX}), list(Int32, {1})}, Int16);
  const Fake noticing = answering(Kind::Unpredictable);
  EXPECT_TRUE(diff(test, noticing, oracle_itself(), {}).undecided());
  EXPECT_TRUE(diff(test, answering(Kind::Valid), oracle_itself(), {}).failed());
  test.is_as_written = true;
  EXPECT_TRUE(diff(test, noticing, oracle_itself(), {}).failed());
}

TEST(Outcomes, NansAreTheSameValueWhateverTheirBits) {
  const Tensor values = list(Fp32, {kNan, 1});
  Tensor with_other_nan = values.clone();
  with_other_nan.set_bits(0, 0xFFC00001);
  EXPECT_TRUE(same_values(values, with_other_nan));
  EXPECT_FALSE(same_values(values, list(Fp32, {kNan, 2})));
  EXPECT_FALSE(same_values(values, list(Fp32, {1, 1})));
  EXPECT_FALSE(same_values(values, list(Fp16, {kNan, 1})));
  EXPECT_FALSE(same_values(values, tensor(Fp32, {2, 1}, {kNan, 1})));
}

TEST(Outcomes, StoredResultsCountOnlyIfTheyAreKnownToBeTheTestsOwn) {
  TestCase test = one_operator(Op::Abs, {list(Int32, {-5})}, Int32);
  test.expected_outputs = {list(Int32, {4})};
  const Fake stale = answering(Kind::Valid, test.expected_outputs);
  EXPECT_TRUE(ran(test, stale).failed());
  EXPECT_TRUE(contains(ran(test, oracle_itself()).reason, "the stored expected result"));
  test.is_as_written = true;
  EXPECT_TRUE(ran(test, stale).failed());
  test.is_confirmed = true;
  EXPECT_TRUE(ran(test, stale).passed());
  EXPECT_TRUE(ran(test, answering(Kind::Valid, {list(Int32, {3})})).failed());
}

TEST(Outcomes, AClaimOfUnpredictableIsUndecidedOnlyWhereRoundingCouldMakeItSo) {
  const TestCase root = one_operator(Op::Rsqrt, {list(Fp32, {0.25})}, Fp32);
  const auto logarithm = [&](double less) {
    return then(then(then(root, Op::Sub, {list(Fp32, {less})}), Op::Log), Op::Cast, {}, Int8);
  };
  EXPECT_TRUE(ran(logarithm(2), answering(Kind::Unpredictable)).undecided());
  EXPECT_TRUE(ran(logarithm(1), answering(Kind::Unpredictable)).failed());
  EXPECT_TRUE(ran(logarithm(2), answering(Kind::Error)).failed());
  // Two operators are enough: this cosine may come out below zero.
  const TestCase cosine = one_operator(Op::Cos, {list(Fp16, {1.57})}, Fp16);
  EXPECT_TRUE(
      ran(then(cosine, Op::Pow, {list(Fp16, {2})}), answering(Kind::Unpredictable)).undecided());
}

TEST(Outcomes, TheTimeLimitHoldsForTheJudgeAndItsOracle) {
  const JudgeOptions no_time{.time_limit = std::chrono::seconds(0)};

  EXPECT_TRUE(judged(sum_then_tanh(), {0.3}, no_time).undecided());
  EXPECT_TRUE(diff(sum_then_tanh(), answering(Kind::Error), faultless(), {}, no_time).undecided());
}

TestCase with_output_shape(TestCase test, const Shape& shape) {
  test.graph.main().values[test.graph.main().outputs[0]].shape = shape;
  test.expected = {Kind::Error};
  return test;
}

TEST(Verdicts, ARankPastTheLevelIsAnErrorWhereNoLevelCheckIsOnIt) {
  const Tensor seven = filled(Int32, Shape(7, 1), 1);
  expect_verdict(one_operator(Op::ReduceSum, {seven}, Int32), Kind::Error, "MaxRank");
  expect_verdict(one_operator(Op::Identity, {seven}, Int32), Kind::Error, "MaxRank");
  expect_verdict(one_operator(Op::Abs, {seven}, Int32), Kind::Unpredictable, "MaxRank");
  expect_verdict(one_operator(Op::Add, {seven, seven}, Int32), Kind::Unpredictable, "MaxRank");
  const auto kind_of = [](const TestCase& test) {
    return oracle_itself().run(test, {}).verdict.kind;
  };
  EXPECT_EQ(
      kind_of(with_output_shape(one_operator(Op::Abs, {list(Int32, {1})}, Int32), Shape(7, 1))),
      Kind::Error);
  EXPECT_EQ(kind_of(with_output_shape(one_operator(Op::Add, {seven, seven}, Int32), {1})),
            Kind::Error);
}

TEST(Verdicts, AFailingRequireOverridesAnError) {
  const Tensor one = list(Int32, {1});
  const TestCase shifted =
      with_output_shape(one_operator(Op::Mul, {one, one, list(Int8, {64})}, Int32), {3});
  expect_verdict(shifted, Kind::Unpredictable, "ShiftOutOfRange");
  EXPECT_TRUE(ran(shifted, oracle_itself()).passed());

  const auto divided = [&](double divisor) {
    return with_output_shape(
        then(one_operator(Op::IntDiv, {one, list(Int32, {divisor})}, Int32), Op::Abs), {3});
  };
  expect_verdict(divided(0), Kind::Unpredictable, "DivisionByZero");
  EXPECT_TRUE(ran(divided(0), answering(Kind::Valid)).passed());
  EXPECT_TRUE(ran(divided(1), answering(Kind::Valid)).failed());
  EXPECT_TRUE(ran(divided(1), oracle_itself()).passed());
}

TEST(Verdicts, AnErrorInABranchCountsOnlyIfItIsTaken) {
  TestCase test = generate_case("cond_if_binary_1_i32_cond1", {}).test;
  Block& unused = test.graph.blocks[2];
  unused.operators.back() = {Op::Reverse, {.axis = 3}, {unused.inputs[0]}, unused.outputs};
  test.inputs = {filled(Bool, {}, 1), list(Int32, {5}), list(Int32, {3})};
  test.expected_outputs.clear();
  expect_result(test, {8});
  EXPECT_TRUE(ran(test, answering(Kind::Valid, {list(Int32, {8})})).passed());
  EXPECT_TRUE(ran(test, answering(Kind::Valid, {list(Int32, {9})})).failed());
  EXPECT_TRUE(ran(test, answering(Kind::Error)).passed()) << "a compiler sees both branches";

  test.inputs[0] = filled(Bool, {}, 0);
  expect_verdict(test, Kind::Error, "AxisLargerRank");
  EXPECT_TRUE(diff(test, answering(Kind::Valid, {list(Int32, {8})}), oracle_itself(), {}).failed());
}

TEST(Verdicts, NoErrorIsDemandedOfOthersWhereTheSpecificationStatesNone) {
  const Tensor matrix = filled(Int32, {2, 3}, 1);
  const TestCase sum = one_operator(Op::ReduceSum, {matrix}, Int32);
  const TestCase joined = one_operator(Op::Concat, {matrix, matrix}, Int32);
  const Fake accepting = answering(Kind::Valid);
  EXPECT_TRUE(ran(with_output_shape(sum, {1, 4}), accepting).passed());
  EXPECT_TRUE(ran(with_output_shape(joined, {4, 4}), accepting).passed());
  EXPECT_TRUE(ran(with_output_shape(sum, {2, 4}), accepting).failed());
  EXPECT_TRUE(ran(with_output_shape(joined, {5, 3}), accepting).failed());
  EXPECT_TRUE(
      ran(with_output_shape(one_operator(Op::Abs, {matrix}, Int32), {2, 4}), accepting).failed());
}

}  // namespace
}  // namespace tosavec::testing
