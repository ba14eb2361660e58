// Which intermediates are asked of an implementation, and what is made of them.

#include "tosavec/harness/judge/intermediates.h"

#include <algorithm>
#include <cmath>

#include "fakes.h"

namespace tosavec::testing {
namespace {

using enum DType;
using Runs = std::vector<Ints>;

constexpr int64_t kTensorBytes = 1024;

TestCase chain_of_twenty() {
  TestCase test = one_operator(Op::BitwiseNot, {Tensor::zeros(Int32, {kTensorBytes / 4})}, Int32);
  for (int i = 1; i < 20; ++i) test = then(test, Op::BitwiseNot);
  return test;
}

/// For each run, the numbers of the operators whose results were asked for besides the output.
Runs exposed_by(const Fake& fake, const TestCase& test) {
  const std::vector<Operator>& operators = test.graph.main().operators;
  Runs runs;
  for (const ValueIds& outputs : fake.asked) {
    Ints& run = runs.emplace_back();
    for (size_t i = 0; i + 1 < operators.size(); ++i) {
      if (std::ranges::count(outputs, operators[i].outputs[0]) > 0) run.push_back(i);
    }
  }
  return runs;
}

std::function<Outcome(const NeedRun&)> runs_of(const Fake& fake) {
  return [&fake](const NeedRun& need) { return fake.run(need.test, need.options); };
}

TEST(Intermediates, AreBisectedAtEvenlySpacedCuts) {
  const TestCase test = chain_of_twenty();
  const auto runs_to_find = [&](size_t index, int64_t bytes) {
    const Fake faulty = wrong_at(result_name(test, index));
    const std::string reason = ran(test, faulty, {.exposed_bytes = bytes}).reason;
    EXPECT_TRUE(contains(reason, "result '" + result_name(test, index) + "'"));
    return exposed_by(faulty, test);
  };
  EXPECT_EQ(runs_to_find(6, 3 * kTensorBytes), (Runs{{}, {4, 9, 14}, {4, 6, 7, 8, 9}, {4, 5, 6}}));
  EXPECT_EQ(runs_to_find(0, 3 * kTensorBytes), (Runs{{}, {4, 9, 14}, {1, 2, 3, 4}, {0, 1}}));
  EXPECT_EQ(runs_to_find(19, 4 * kTensorBytes), (Runs{{}, {3, 7, 11, 15}, {15, 16, 17, 18}}));
  EXPECT_EQ(runs_to_find(13, 1), (Runs{{}, {9}, {9, 14}, {9, 12, 14}, {12, 13, 14}}));
  EXPECT_EQ(runs_to_find(6, 19 * kTensorBytes)[1].size(), 19);
  EXPECT_EQ(runs_to_find(6, 19 * kTensorBytes - 1)[1].size(), 18);
}

void expect_only_wrong(const std::vector<Layer>& layers, size_t index) {
  ASSERT_EQ(layers.size(), 20);
  for (size_t i = 0; i < layers.size(); ++i)
    EXPECT_TRUE(layers[i].measured && layers[i].within_bound == (i != index)) << i;
}

TEST(Intermediates, ForLayersComeInBatches) {
  const TestCase test = chain_of_twenty();
  for (const size_t index : {0, 6, 13, 19}) {
    const Fake faulty = wrong_at(result_name(test, index));
    const JudgeOptions batches{.exposed_bytes = 7 * kTensorBytes};
    const std::vector<Layer> layers =
        answered(measure_layers({test, 0, {}, {}, batches}), runs_of(faulty));
    EXPECT_EQ(
        exposed_by(faulty, test),
        (Runs{{0, 1, 2, 3, 4, 5, 6}, {6, 7, 8, 9, 10, 11, 12, 13}, {13, 14, 15, 16, 17, 18}}));
    expect_only_wrong(layers, index);
    const JudgeOptions options{.layers = true, .exposed_bytes = 3 * kTensorBytes};
    expect_only_wrong(ran(test, faulty, options).layers, index);
  }
  EXPECT_EQ(ran(test, faultless(), {.layers = true}).layers.size(), 20);
}

TEST(Intermediates, AFaultThatHidesFromThemStillFails) {
  const auto fusing = [](double wrong) {
    return Fake([=](const TestCase& test) {
      Outcome outcome{Executor().run(test.graph, test.inputs)};
      if (outcome.outputs.size() == 1) outcome.outputs[0].set_number(0, wrong);
      return outcome;
    });
  };
  for (const Assessment& assessment :
       {ran(sum_then_tanh(), fusing(kNan)), ran(sum_then_tanh(), fusing(77)),
        ran(chain_of_twenty(), fusing(77), {.exposed_bytes = 1})}) {
    EXPECT_TRUE(assessment.failed());
    EXPECT_TRUE(contains(assessment.reason, "points at fusion"));
  }
  EXPECT_EQ(to_string(ran(sum_then_tanh(), wrong_at("out0")).cause.subject), "ADD f32");
}

TEST(Intermediates, AFailureStandsIfTheyCannotBeHad) {
  const Fake closed = answering(Verdict::Kind::Valid, {list(Fp32, {77})});
  for (const int64_t bytes : {1, 4}) {
    const Assessment assessment = ran(sum_then_tanh(), closed, {.exposed_bytes = bytes});
    EXPECT_TRUE(assessment.failed());
    EXPECT_TRUE(contains(assessment.reason, "could not be had"));
  }
}

TEST(Intermediates, DecideWhatTheOutputsCannot) {
  const TestCase test = size_of_a_far_sine();
  EXPECT_TRUE(judged(test, {77}).undecided());
  EXPECT_TRUE(ran(test, wrong_at(result_name(test, 1))).undecided());
  EXPECT_TRUE(ran(test, wrong_at(result_name(test, 2))).failed());

  // The cosine of 1 is 0.54, and may be off by 0.0625.
  const TestCase cosine = then(one_operator(Op::Cos, {list(Fp16, {1})}, Fp16), Op::Abs);
  const Fake lax([](const TestCase& asked) {
    return Outcome{{{}, Tensors(asked.graph.main().outputs.size(), list(Fp16, {0.6}))}};
  });
  const TestCase longer = then(cosine, Op::Abs);
  EXPECT_TRUE(judged(longer, {0.6}).undecided());
  EXPECT_TRUE(ran(longer, lax).passed());
}

TEST(Intermediates, AFaultThatTheyBringAboutIsNamedAsSuch) {
  const TestCase test = size_of_a_far_sine();
  const Fake spoilt_by_outputs([](const TestCase& asked) {
    const size_t count = asked.graph.main().outputs.size();
    return Outcome{{{}, Tensors(count, list(Fp16, {count == 1 ? 77.0 : 0.0}))}};
  });
  const Assessment assessment = ran(test, spoilt_by_outputs);
  EXPECT_TRUE(assessment.failed());
  EXPECT_TRUE(contains(assessment.reason, "changed the graph's own outputs"));
  const std::string steady = ran(test, wrong_at(result_name(test, 0))).reason;
  EXPECT_FALSE(contains(steady, "changed the graph's own outputs"));
}

TEST(Intermediates, OverruleTheSpreadButNoProof) {
  const TestCase test = sum_then_tanh();
  const Fake right = faultless();
  const auto after = [&](Tier tier) {
    Assessment failure = Assessment::failure({}, "wrong", "wrong");
    failure.tier = tier;
    return answered(look_inside({test, 0, {}, {}, {}}, right.run(test, {}).outputs, failure),
                    runs_of(right));
  };
  EXPECT_TRUE(after(Tier::Spread).passed());
  EXPECT_TRUE(after(Tier::Enclosure).failed());
}

}  // namespace
}  // namespace tosavec::testing
