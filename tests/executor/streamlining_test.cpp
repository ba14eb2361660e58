// Whole graphs whose intermediates nobody observes: fusion, transposes that cancel, and buffers
// that are used again must change no result and no verdict.

#include <thread>

#include "support.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/executor/executor.h"
#include "tosavec/executor/graphs/streamlining.h"
#include "tosavec/executor/prepared_graph.h"
#include "tosavec/fuzz/cases/layer_cases.h"
#include "tosavec/generator/data/data.h"
#include "tosavec/generator/frameworks/lowering.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::testing {
namespace {

using frameworks::Lowering;

RunResult run_observed(const TestCase& test) {
  return Executor().run(test.graph, test.inputs, {.observe = [](const OpView&, const OpCall&) {}});
}

/// Returns whether the test is valid.
bool expect_as_when_observed(const TestCase& test) {
  Tensors inputs;
  for (const Tensor& input : test.inputs) inputs.push_back(input.clone());
  const RunResult expected = run_observed(test);
  for (const std::string& target : Executor::targets()) {
    for (const std::string& name : {"executor:" + target, "prepared:" + target}) {
      const Outcome outcome = make_implementation(name)->run(test, {});
      EXPECT_EQ(to_string(outcome.verdict), to_string(expected.verdict)) << name;
      EXPECT_TRUE(std::ranges::equal(outcome.outputs, expected.outputs, same_values)) << name;
    }
  }
  EXPECT_TRUE(std::ranges::equal(inputs, test.inputs, identical));
  const Assessment judged = diff(test, *built_ins()[1], *built_ins()[0], {});
  EXPECT_TRUE(judged.passed()) << judged.reason;
  return expected.verdict.valid();
}

std::vector<Op> streamlined_operators(const TestCase& test) {
  const Streamlined result = streamline(test.graph, {});
  std::vector<Op> operators;
  for (const Operator& node : result.graph.main().operators) {
    if (!is_constant(node)) operators.push_back(node.op);
  }
  return operators;
}

TestCase with_outputs(Lowering& graph, const ValueIds& outputs) {
  for (const ValueId id : outputs) graph.output({id});
  return as_test(graph.finish("").graph);
}

ValueId transposition(Lowering& graph, ValueId x, const Ints& perms) {
  return graph.apply(Op::Transpose, {x}, {.perms = perms});
}

/// The results of a CONV2D, its RESCALE and their CLAMP.
std::array<ValueId, 3> quantized_layer(Lowering& graph, ValueId x, double scale = 0.003) {
  Tensor weights(DType::Int8, {20, 1, 1, graph.shape_of(x)[3]});
  fill::integers(-127, 127)(weights, graph.random);
  const ValueId zero = graph.zero_point(DType::Int8, 0);
  const ValueId sums = graph.apply(
      Op::Conv2d, {x, graph.constant(weights), graph.zero_point(DType::Int32, 77), zero, zero},
      {.stride = {1, 1}, .pad = {0, 0, 0, 0}, .dilation = {1, 1}, .acc_type = DType::Int32},
      DType::Int32);
  const ValueId scaled = graph.rescale(sums, {scale}, 0, DType::Int8, -3);
  return {sums, scaled, graph.apply(Op::Clamp, {scaled}, {.min_val = -20, .max_val = 25})};
}

TEST(Streamlining, DrawnLayersGiveWhatTheyGiveWhenObserved) {
  Random random(1);
  int shortened = 0;
  int unpredictable = 0;
  for (int i = 0; i < 500; ++i) {
    SCOPED_TRACE(i);
    const TestCase test = as_test(draw_layers({}, random));
    unpredictable += expect_as_when_observed(test) ? 0 : 1;
    shortened += std::ssize(streamlined_operators(test)) < operator_count(test.graph) ? 1 : 0;
  }
  EXPECT_GT(shortened, 300);
  EXPECT_GT(unpredictable, 5);
  EXPECT_LT(unpredictable, 160);
}

TEST(Streamlining, AProductTakesInWhatHasNoOtherReader) {
  const std::vector<Op> left[] = {
      {Op::Conv2d, Op::Rescale, Op::Clamp}, {Op::Conv2d, Op::Clamp}, {Op::Conv2d}};
  for (size_t kept = 0; kept < 3; ++kept) {
    Random random(kept);
    Lowering graph({}, DType::Int8, random);
    const auto results = quantized_layer(graph, graph.input({1, 3, 5, 9}, {}).id);
    const TestCase test = with_outputs(graph, {results.begin() + kept, results.end()});
    EXPECT_EQ(streamlined_operators(test), left[kept]);
    EXPECT_TRUE(expect_as_when_observed(test));
  }
}

TEST(Streamlining, AFusedRescaleIsNamedWhereItsInputIsTooLarge) {
  Random random(1);
  Lowering graph({}, DType::Int8, random);
  const TestCase test =
      with_outputs(graph, {quantized_layer(graph, graph.input({1, 3, 5, 9}, {}).id, 0x1p24)[2]});
  EXPECT_EQ(streamlined_operators(test), std::vector{Op::Conv2d});
  expect_verdict(test, Verdict::Kind::Unpredictable, rule::kScaleInputRange);
  EXPECT_EQ(PreparedGraph(test.graph).run(test.inputs).verdict.op, Op::Rescale);
}

TEST(Streamlining, TransposesCancelOrJoin) {
  const std::pair<Ints, Op> cases[] = {{{2, 0, 1}, Op::Reshape}, {{1, 2, 0}, Op::Transpose}};
  for (const auto& [second, left] : cases) {
    Random random(1);
    Lowering graph({}, DType::Int8, random);
    ValueId x = transposition(graph, graph.input({3, 3, 4}, {}).id, {1, 2, 0});
    x = graph.apply(Op::BitwiseNot, {x});
    const TestCase test = with_outputs(graph, {transposition(graph, x, second)});
    EXPECT_EQ(streamlined_operators(test), (std::vector{Op::BitwiseNot, left}));
    EXPECT_TRUE(expect_as_when_observed(test));
  }
}

TEST(Streamlining, AScaleForEachChannelStaysBetweenItsTransposes) {
  Random random(1);
  Lowering graph({}, DType::Int8, random);
  ValueId x = transposition(graph, graph.input({3, 3}, {}).id, {1, 0});
  x = graph.rescale(x, {0.1, 0.5, 0.9}, 0, DType::Int8, 0);
  const TestCase test = with_outputs(graph, {transposition(graph, x, {1, 0})});
  EXPECT_EQ(streamlined_operators(test), (std::vector{Op::Transpose, Op::Rescale, Op::Transpose}));
  EXPECT_TRUE(expect_as_when_observed(test));
}

TEST(Streamlining, AVariableIsReadWhereItWasRead) {
  TestCase test{.inputs = {filled(DType::Int8, {2, 2}, 9)}};
  Block& block = test.graph.main();
  const ValueId x = block.add_input("x", DType::Int8, {2, 2});
  const ValueId state = block.add_value(
      {"state", DType::Int8, {2, 2}, tensor(DType::Int8, {2, 2}, {1, 2, 3, 4}), "state"});
  const ValueId turned = block.add_value({"turned", DType::Int8, {2, 2}});
  block.outputs = {block.add_value({"back", DType::Int8, {2, 2}})};
  block.operators = {{Op::Transpose, {.perms = {1, 0}}, {state}, {turned}},
                     {Op::Identity, {}, {x}, {state}},
                     {Op::Transpose, {.perms = {1, 0}}, {turned}, block.outputs}};
  expect_result(test, {1, 2, 3, 4});
}

TEST(Streamlining, ResultsOutliveLaterRunsOnOtherThreads) {
  Random random(1);
  Lowering graph({}, DType::Int8, random);
  ValueId x = graph.input({1, 30, 30, 20}, {}).id;
  for (int layer = 0; layer < 3; ++layer)
    x = graph.apply(Op::BitwiseXor, {quantized_layer(graph, x)[2], x});
  const TestCase test = with_outputs(graph, {x});
  const PreparedGraph prepared(test.graph);
  std::vector<Tensors> inputs(24);
  for (Tensors& own : inputs)
    fill::ordinary()(own.emplace_back(DType::Int8, test.inputs[0].shape()), random);

  std::vector<Tensors> results(inputs.size());
  const auto run_every_other = [&](size_t first) {
    for (size_t i = first; i < inputs.size(); i += 2) results[i] = prepared.run(inputs[i]).outputs;
  };
  std::thread other(run_every_other, 1);
  run_every_other(0);
  other.join();
  for (size_t i = 0; i < inputs.size(); ++i)
    EXPECT_TRUE(identical(results[i].at(0), oracle::run(test.graph, inputs[i]).outputs.at(0))) << i;
}

}  // namespace
}  // namespace tosavec::testing
