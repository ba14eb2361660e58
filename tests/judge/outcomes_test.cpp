// What is asked of an implementation, and how a fault is laid to an operator.

#include <cmath>

#include "judging.h"
#include "tosavec/core/context.h"
#include "tosavec/executor/executor.h"
#include "tosavec/generator/cases.h"
#include "tosavec/harness/judge/compare.h"

namespace tosavec::testing {
namespace {

using enum DType;
using Kind = Verdict::Kind;

class Fake : public Implementation {
 public:
  explicit Fake(std::function<Outcome(const TestCase&)> run) : run_(std::move(run)) {}

  [[nodiscard]] std::string name() const override { return "fake"; }
  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& /*options*/) const override {
    ++runs;
    most_outputs = std::max(most_outputs, test.graph.main().outputs.size());
    return run_(test);
  }

  mutable int runs = 0;
  mutable size_t most_outputs = 0;

 private:
  std::function<Outcome(const TestCase&)> run_;
};

Fake answering(Kind kind, const Tensors& outputs = {}) {
  return Fake([=](const TestCase& /*test*/) { return Outcome{{{kind}, outputs}}; });
}

/// The executor, but the operator that makes `name` sets its first element to 77.
Fake wrong_at(const std::string& name) {
  return Fake([=](const TestCase& test) {
    const auto compute = [&](const OpView& view, const OpCall& call) {
      Executor().compute(call);
      if (view.out().name == name) call.out[0].set_number(0, 77);
    };
    return Outcome{interpret(test.graph, test.inputs, compute)};
  });
}

const Implementation& oracle_itself() { return *built_ins()[0]; }

Assessment ran(const TestCase& test, const Implementation& implementation,
               const JudgeOptions& options = {}) {
  return assess(test, implementation, run_in_time(implementation, test, {}, options), {}, options);
}

TestCase sum_then_tanh() {
  return then(one_operator(Op::Add, {list(Fp32, {0.1}), list(Fp32, {0.2})}, Fp32), Op::Tanh);
}

TEST(Outcomes, TwoThatAreWrongOrDeadAlikeFail) {
  const Fake zeros = answering(Kind::Valid, {list(Fp32, {0})});
  EXPECT_TRUE(contains(diff(sum_then_tanh(), zeros, zeros, {}).reason, "gives the same"));
  for (const Kind kind : {Kind::Error, Kind::Unpredictable})
    EXPECT_TRUE(diff(sum_then_tanh(), answering(kind), answering(kind), {}).failed());
  EXPECT_TRUE(diff(sum_then_tanh(), *built_ins()[1], zeros, {}).failed());
  EXPECT_TRUE(diff(sum_then_tanh(), oracle_itself(), zeros, {}).failed());
  EXPECT_TRUE(diff(sum_then_tanh(), wrong_at(""), *built_ins()[1], {}).passed());
}

TEST(Outcomes, APassShowsItsErrorEvenWhereThereIsNone) {
  const TestCase test = one_operator(Op::Abs, {list(Int32, {-5})}, Int32);
  const Fake right = answering(Kind::Valid, {list(Int32, {5})});
  for (const Assessment& pass :
       {diff(test, right, right, {}), diff(test, right, oracle_itself(), {})})
    EXPECT_EQ(pass.largest_error.value_or(LargestError{1}).absolute, 0);
}

TEST(Outcomes, AFaultThatHidesFromIntermediatesStillFails) {
  const Fake fusing([](const TestCase& test) {
    Outcome outcome{Executor().run(test.graph, test.inputs)};
    if (outcome.outputs.size() == 1) outcome.outputs[0] = list(Fp32, {NAN});
    return outcome;
  });
  const Assessment assessment = ran(sum_then_tanh(), fusing);
  EXPECT_TRUE(assessment.failed());
  EXPECT_TRUE(contains(assessment.reason, "points at fusion"));
  EXPECT_EQ(to_string(ran(sum_then_tanh(), wrong_at("out0")).subject), "ADD f32");
}

TEST(Outcomes, IntermediatesDecideWhatTheOutputsCannot) {
  const TestCase test = then(
      then(one_operator(Op::Add, {list(Fp16, {2050}), list(Fp16, {1})}, Fp16), Op::Sin), Op::Abs);
  EXPECT_TRUE(judged(test, {77}).undecided);
  // So wide is the bound of a sine at 2,050.
  EXPECT_TRUE(
      ran(test, wrong_at(test.graph.main().values[test.graph.main().operators[1].outputs[0]].name))
          .passed());
  EXPECT_TRUE(
      ran(test, wrong_at(test.graph.main().values[test.graph.main().outputs[0]].name)).failed());
}

TEST(Outcomes, AFaultAmongLargeTensorsIsFoundByBisecting) {
  TestCase test = one_operator(Op::BitwiseNot, {Tensor::zeros(Int32, {1 << 16})}, Int32);
  for (int i = 0; i < 19; ++i) test = then(test, Op::BitwiseNot);
  const JudgeOptions options{.layers = true, .exposed_bytes = 3 << 18};
  for (const size_t index : {0, 6, 13, 19}) {
    const std::string name =
        test.graph.main().values[test.graph.main().operators[index].outputs[0]].name;
    const Fake faulty = wrong_at(name);
    EXPECT_TRUE(contains(ran(test, faulty, {.exposed_bytes = options.exposed_bytes}).reason,
                         "result '" + name + "'"));
    EXPECT_LE(faulty.runs, 4);
    EXPECT_LE(faulty.most_outputs, 6);

    const std::vector<Layer> layers = ran(test, faulty, options).layers;
    ASSERT_EQ(layers.size(), 20);
    for (size_t i = 0; i < layers.size(); ++i)
      EXPECT_TRUE(layers[i].measured && layers[i].within_bound == (i != index)) << i;
  }
}

TEST(Outcomes, StoredResultsCountOnlyIfTheyAreKnownToBeTheTestsOwn) {
  TestCase test = one_operator(Op::Abs, {list(Int32, {-5})}, Int32);
  test.expected_outputs = {list(Int32, {4})};
  const Fake stale = answering(Kind::Valid, test.expected_outputs);
  EXPECT_TRUE(ran(test, stale).failed());
  EXPECT_TRUE(contains(ran(test, oracle_itself()).reason, "the stored expected result"));
  test.is_as_written = true;
  EXPECT_TRUE(ran(test, stale).passed());
  EXPECT_TRUE(ran(test, answering(Kind::Valid, {list(Int32, {3})})).failed());
}

TEST(Outcomes, AClaimOfUnpredictableIsUndecidedOnlyWhereRoundingCouldMakeItSo) {
  const TestCase root = one_operator(Op::Rsqrt, {list(Fp32, {0.25})}, Fp32);
  const auto logarithm = [&](double less) {
    return then(then(then(root, Op::Sub, {list(Fp32, {less})}), Op::Log), Op::Cast, {}, Int8);
  };
  EXPECT_TRUE(ran(logarithm(2), answering(Kind::Unpredictable)).undecided);
  EXPECT_TRUE(ran(logarithm(1), answering(Kind::Unpredictable)).failed());
  EXPECT_TRUE(ran(logarithm(2), answering(Kind::Error)).failed());
  // Two operators are enough: this cosine may come out below zero.
  const TestCase cosine = one_operator(Op::Cos, {list(Fp16, {1.57})}, Fp16);
  EXPECT_TRUE(
      ran(then(cosine, Op::Pow, {list(Fp16, {2})}), answering(Kind::Unpredictable)).undecided);
}

TEST(Outcomes, TheTimeLimitHoldsForOursAndForTheJudge) {
  const JudgeOptions no_time{.time_limit = std::chrono::seconds(0)};
  EXPECT_TRUE(contains(ran(sum_then_tanh(), oracle_itself(), no_time).reason, "timed out"));
  EXPECT_TRUE(judged(sum_then_tanh(), {0.3}, no_time).undecided);
  EXPECT_TRUE(
      diff(sum_then_tanh(), answering(Kind::Error), oracle_itself(), {}, no_time).undecided);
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
