// Drawing, comparing and reducing cases, without libFuzzer.

#include <gtest/gtest.h>

#include "support.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/validate.h"
#include "tosavec/executor/executor.h"
#include "tosavec/fuzz/cases/fuzz_input.h"
#include "tosavec/fuzz/cases/graph_cases.h"
#include "tosavec/generator/cases.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/subject.h"
#include "tosavec/harness/judge/verdicts.h"
#include "tosavec/harness/reduce/reduce.h"

namespace tosavec::testing {
namespace {

/// The executor, with `spoil` applied to the result of each operator.
class Spoiled : public Implementation {
 public:
  explicit Spoiled(std::function<void(const OpCall&)> spoil, bool built_in = false)
      : Implementation({"spoiled", {.observable = built_in, .checks_requires = built_in}}),
        spoil_(std::move(spoil)) {}

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const auto compute = [&](const OpView& /*view*/, const OpCall& call) {
      Executor().compute(call);
      call.out[0] = call.out[0].clone();
      spoil_(call);
    };
    return {interpret(test.graph, test.inputs, compute, options)};
  }

  [[nodiscard]] Assessment check(const TestCase& test) const {
    return diff(test, *this, *built_ins()[0], {});
  }

  [[nodiscard]] Reduction reduced(const TestCase& test) const {
    return reduce(
        test, check(test), [this](const TestCase& candidate) { return check(candidate); },
        std::chrono::minutes(5));
  }

 private:
  std::function<void(const OpCall&)> spoil_;
};

void flip_last(Tensor& tensor) {
  tensor.set_bits(tensor.size() - 1, tensor.bits(tensor.size() - 1) ^ 1);
}

int64_t largest_tensor(const Graph& graph) {
  int64_t largest = 0;
  for (const Value& value : graph.main().values)
    largest = std::max(largest, value.type == DType::ShapeValue ? 0 : element_count(value.shape));
  return largest;
}

Graph grown(int64_t count, const std::set<Op>& ops, Random& random) {
  Graph graph;
  grow_graph(graph, count, ops, random);
  return parse_graph(serialize_graph(graph, Encoding::Binary), Encoding::Binary);
}

TEST(Fuzzing, GrownGraphsAreValidAndVaried) {
  Random random(1);
  std::set<std::string> operators;
  for (int i = 0; i < 60; ++i) {
    const TestCase test = as_test(grown(25, {}, random));
    EXPECT_GE(operator_count(test.graph), 20);
    EXPECT_TRUE(built_ins()[0]->run(test, {}).verdict.valid()) << i;
    const Assessment assessment = diff(test, *built_ins()[1], *built_ins()[0], {});
    EXPECT_TRUE(assessment.passed()) << i << ": " << assessment.reason;
    for (const Subject& subject : subjects_of(test.graph))
      operators.emplace(subject.operator_name());
  }
  for (const char* name : {"COND_IF", "WHILE_LOOP", "VARIABLE_WRITE", "CONV2D", "RESCALE"})
    EXPECT_TRUE(operators.contains(name)) << name;
}

TEST(Fuzzing, EachKindOfCaseIsWhatItSays) {
  for (const auto& [cases, least, most] : {std::tuple{FuzzCases::Operator, 90, 100},
                                           {FuzzCases::Graph, 90, 100},
                                           {FuzzCases::NearLegal, 0, 50}}) {
    Random random(2);
    std::string bytes;
    int valid = 0;
    for (int i = 0; i < 300; ++i) {
      bytes = mutate_in_scope(bytes, 1 << 16, {{}, cases}, random, [&](std::span<uint8_t> data) {
        data[random.index(data.size())] ^= 0x10;
      });
      const std::optional<TestCase> test = decode_fuzz_input(bytes);
      valid += test && built_ins()[0]->run(*test, {}).verdict.valid() ? 1 : 0;
    }
    EXPECT_GE(valid, 3 * least);
    EXPECT_LE(valid, 3 * most);
  }
}

TEST(Fuzzing, DrawsNothingThatTheSpecificationLeavesOpen) {
  Random random(5);
  std::string bytes;
  int narrow = 0;
  for (int i = 0; i < 1500; ++i) {
    bytes = mutate_in_scope(bytes, 1 << 16,
                            {{Op::Const, Op::ReduceMax},
                             i % 2 == 0 ? FuzzCases::NearLegal : FuzzCases::Operator,
                             Version{}},
                            random, [](std::span<uint8_t> data) { data[0] = 8; });
    const Block block = parse_graph(bytes, Encoding::Binary).main();
    for (const Value& value : block.values) {
      if (value.type != DType::Int4) continue;
      ++narrow;
      ASSERT_EQ(std::ranges::count(value.data.integers(), -8), 0);
    }
    for (const Operator& node : block.operators)
      ASSERT_TRUE(node.attributes.nan_mode != NanMode::Unknown || node.inputs.empty() ||
                  is_float(block.values[node.inputs[0]].type));
  }
  EXPECT_GT(narrow, 20);
}

TEST(Fuzzing, CrossoverJoinsGraphs) {
  Random random(3);
  int joined = 0;
  for (int i = 0; i < 40; ++i) {
    Graph graph = grown(3, {}, random);
    const Graph other = grown(3, {}, random);
    const int64_t sum = operator_count(graph) + operator_count(other);
    if (!join_graphs(graph, other, random)) continue;
    ++joined;
    EXPECT_GE(operator_count(graph), sum);
    EXPECT_TRUE(built_ins()[0]->run(as_test(graph), {}).verdict.valid());
  }
  EXPECT_GT(joined, 5);
}

TEST(Reducing, AFaultInAGraphComesDownToOneSmallOperator) {
  for (const Op op : {Op::Rescale, Op::Conv2d, Op::Add, Op::MaxPool2d, Op::ReduceMax, Op::Transpose,
                      Op::Matmul, Op::Concat, Op::Slice, Op::Resize, Op::Pad, Op::Gather}) {
    const Spoiled spoiled([op](const OpCall& call) {
      if (call.op == op && !is_float(call.out[0].type()) && call.out[0].size() > 8)
        flip_last(call.out[0]);
    });
    Random random(4);
    TestCase test;
    int tries = 0;
    do {
      ASSERT_LT(++tries, 2000) << info(op).name;
      test = as_test(grown(20, {op}, random));
    } while (operator_count(test.graph) < 20 || !spoiled.check(test).failed());
    const Reduction reduction = spoiled.reduced(test);
    EXPECT_EQ(subject_of(reduction.test.graph).op, op);
    EXPECT_LE(largest_tensor(reduction.test.graph), 64) << info(op).name;
    EXPECT_TRUE(reduction.finished && spoiled.check(reduction.test).failed()) << info(op).name;
  }
}

TEST(Reducing, KeepsWhatTheFaultNeedsAndNothingElse) {
  const Spoiled spoiled([](const OpCall& call) {
    if (call.attrs.pad[3] > 0 && call.in[3].integer(0) != 0) flip_last(call.out[0]);
  });
  const TestCase test =
      spoiled
          .reduced(
              generate_case("conv2d_3x3_2x9x9x5_i8xi8_acci32_st22_pad1122_dilat11_oc17_izp-128", {})
                  .test)
          .test;
  const auto& node = *std::ranges::find(test.graph.main().operators, Op::Conv2d, &Operator::op);
  EXPECT_GT(node.attributes.pad[3], 0);
  EXPECT_LE(largest_tensor(test.graph), 4);
  EXPECT_EQ(test.inputs[0].integers(), Ints(test.inputs[0].size()));
  EXPECT_TRUE(same_values(test.expected_outputs.at(0), built_ins()[0]->run(test, {}).outputs[0]));
}

TEST(Reducing, AnIllegalGraphShrinksAndStaysIllegal) {
  const Check accepts_all = [](const TestCase& test) {
    return assess_verdict(validate(test.graph), built_ins()[0]->capabilities(), {});
  };
  const TestCase test =
      generate_case(
          "conv2d_3x3_ERRORIF_BatchMismatch_2x7x7x3_i8xi8_acci32_st22_pad0000_dilat11_oc3", {})
          .test;
  const TestCase small = reduce(test, accepts_all(test), accepts_all, std::chrono::minutes(5)).test;
  EXPECT_EQ(small.expected.rule, "BatchMismatch");
  EXPECT_LE(largest_tensor(small.graph), 18);
}

TEST(Comparing, AWrongResultThatDoesNotRepeatStillFails) {
  int runs = 0;
  const Spoiled spoiled(
      [&](const OpCall& call) {
        if (runs++ == 0) flip_last(call.out[0]);
      },
      true);
  EXPECT_EQ(spoiled.check(generate_case("add_2x3_i32", {}).test).cause.fault, Fault::Unsteady);
}

TEST(Comparing, ARoundingThatLeadsToAnotherVerdictIsNoFault) {
  // EXP of -88 is subnormal, and may be flushed to the 0 that POW does not take with this exponent.
  TestCase test = one_operator(Op::Exp, {list(DType::Fp32, {-88})}, DType::Fp32);
  Block& block = test.graph.main();
  const ValueId exponent = block.add_constant("exponent", list(DType::Fp32, {-0.5}));
  const ValueId power = block.add_value({"power", DType::Fp32, {1}});
  block.operators.push_back({Op::Pow, {}, {block.outputs[0], exponent}, {power}});
  block.outputs = {power};
  const Spoiled flushing(
      [](const OpCall& call) {
        if (call.op == Op::Exp) call.out[0].set_number(0, 0);
      },
      true);
  ASSERT_EQ(flushing.run(test, {}).verdict.rule, rule::kPowDomain);
  EXPECT_TRUE(flushing.check(test).passed());
  const Spoiled refusing([](const OpCall& call) { require(call.op != Op::Pow, rule::kPowDomain); },
                         true);
  EXPECT_EQ(refusing.check(test).cause.given, Verdict::Kind::Unpredictable);
}

TEST(Comparing, MapsWhereTheErrorsLie) {
  const Spoiled spoiled([](const OpCall& call) {
    for (const int64_t i : {2, 5}) call.out[0].set_bits(i, ~call.out[0].bits(i));
  });
  EXPECT_EQ(spoiled.check(generate_case("add_2x3_i32", {}).test).errors.rows,
            (std::vector<std::string>{"..#", "..#"}));
  const ErrorMap wide = map_errors({129}, {0, 1, 2, 128});
  EXPECT_EQ(wide.rows, std::vector<std::string>{"#" + std::string(41, '.') + "+"});
}

}  // namespace
}  // namespace tosavec::testing
