// Validation and the walk over a graph.

#include <algorithm>

#include <set>
#include "support.h"
#include "tosavec/core/context.h"
#include "tosavec/core/graphs/variable_orders.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/cases.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::testing {
namespace {

using enum DType;
using Kind = Verdict::Kind;

TestCase negate(DType type, double zero_point) {
  return one_operator(Op::Negate, {list(type, {1, 2}), list(type, {zero_point}), list(type, {0})},
                      type);
}

TEST(Table, HasTheSizeOfTheSpecification) {
  size_t operators = 0;
  size_t rows = 0;
  for (const OperatorInfo& entry : all_operators()) {
    if (!entry.releases.contain(kRelease1)) continue;
    ++operators;
    rows += std::ranges::count_if(entry.rows,
                                  [](const TypeRow& row) { return row.exists_in(kRelease1); });
  }
  EXPECT_EQ(operators, 75);
  EXPECT_EQ(rows, 389);
}

TEST(Validation, NamesTheRuleAndTheValues) {
  const Verdict verdict = validate(negate(Int16, 73).graph);
  EXPECT_EQ(verdict.rule, "InputZeroPointNotZero");
  EXPECT_TRUE(contains(verdict.detail, "INT16[1] = {73}"));
}

TEST(Validation, ALevelCheckWinsOverAnError) {
  const TestCase test = one_operator(Op::Abs, {filled(Int8, Shape(7, 1), 1)}, Int8);
  expect_verdict(test, Kind::Unpredictable, "MaxRank");
  EXPECT_EQ(validate(test.graph, {kLevelNone}).rule, "WrongInputType");
}

TEST(Validation, ADeviceMustHaveTheProfileAndExtensions) {
  EXPECT_TRUE(validate(negate(Bf16, 0).graph, {kLevel8K, feature::kFp | feature::kBf16}).valid());
  EXPECT_EQ(validate(negate(Bf16, 0).graph, {kLevel8K, feature::kFp}).rule, "UnsupportedFeature");
  EXPECT_EQ(validate(negate(Int8, 0).graph, {kLevel8K, feature::kFp | feature::kExtensions}).rule,
            "UnsupportedFeature");
}

TEST(Validation, ADynamicZeroPointIsJudgedWhenItsValueIsKnown) {
  TestCase test = negate(Int16, 0);
  Block& block = test.graph.main();
  block.operators.back().inputs[1] = block.add_input("zero point", Int16, {1});
  test.inputs.push_back(list(Int16, {0}));
  expect_result(test, {-1, -2});
  EXPECT_EQ(validate(test.graph, {kLevel8K, feature::kAll & ~feature::kDynamic}).rule,
            "UnsupportedFeature");
  test.inputs.back() = list(Int16, {1});
  expect_verdict(test, Kind::Error, "InputZeroPointNotZero");
}

TEST(Wiring, OperatorsMayComeInAnyOrderButNotInACircle) {
  TestCase test = negate(Int8, 0);
  Block& block = test.graph.main();
  std::ranges::reverse(block.operators);
  expect_result(test, {-1, -2});
  block.operators.front().inputs[0] = block.outputs[0];
  expect_verdict(test, Kind::Error, "GraphCycle");
  block.operators.pop_back();
  expect_verdict(test, Kind::Error, "TensorNotProduced");
}

TEST(ControlFlow, RecursionIsPastEveryLevel) {
  TestCase test = generate_case("cond_if_binary_3_i32_cond1_nest2", {}).test;
  test.graph.blocks[1].operators.back().attributes.then_graph = test.graph.blocks[1].name;
  EXPECT_EQ(validate(test.graph, {kLevelNone}).rule, "MaxNesting");
}

TEST(ControlFlow, ALoopRunsItsBodyAndStopsAtTheLimit) {
  TestCase test = generate_case("while_loop_2_i32_iter3", {}).test;
  test.inputs = {filled(Int32, {}, 3), list(Int32, {1, -2}), list(Int32, {10, 20})};
  expect_result(test, {13, 14}, 2);
  run_in_context({.limits = {.loop_iterations = 2}}, [&] {
    EXPECT_TRUE(
        contains(error_of([&] { oracle::run(test.graph, test.inputs); }), "limit of 2 iterations"));
  });
}

TEST(Variables, KeepTheirStateFromRunToRun) {
  const TestCase test = generate_case("variable_write_2_i8_init1", {}).test;
  const RunResult first = oracle::run(test.graph, {list(Int8, {1, 2})});
  const RunResult second =
      oracle::run(test.graph, {list(Int8, {3, 4})}, {.variables = first.variables});
  EXPECT_EQ(numbers(second.outputs.at(0)), (Numbers{1, 2}));
  EXPECT_EQ(numbers(second.outputs.at(1)), (Numbers{3, 4}));
}

TEST(Variables, MayBeReadBeforeOrAfterAWriteUnlessATensorJoinsThem) {
  TestCase test = generate_case("variable_write_2_i8_init1", {}).test;
  const Numbers written = numbers(test.inputs.at(0));
  std::set<std::pair<bool, bool>> sees_the_write;
  for (const Graph& graph : other_variable_orders(test.graph, 10)) {
    const Tensors reads = oracle::run(graph, test.inputs).outputs;
    sees_the_write.emplace(numbers(reads.at(0)) == written, numbers(reads.at(1)) == written);
  }
  EXPECT_EQ(sees_the_write,
            (std::set<std::pair<bool, bool>>{{false, false}, {true, false}, {true, true}}));
  EXPECT_EQ(other_variable_orders(test.graph, 2).size(), 2);

  Block& block = test.graph.main();
  std::ranges::find(block.operators, Op::VariableWrite, &Operator::op)->inputs = {block.outputs[0]};
  EXPECT_EQ(other_variable_orders(test.graph, 10).size(), 1);
  block.operators.pop_back();
  EXPECT_EQ(other_variable_orders(test.graph, 10).size(), 0);
}

TEST(Custom, ValidatesAndHasNoHandler) {
  TestCase test = negate(Int8, 0);
  test.graph.main().operators.back().op = Op::Custom;
  EXPECT_TRUE(validate(test.graph).valid());
  const Outcome outcome = built_ins().back()->run(test, {});
  EXPECT_EQ(outcome.status, Outcome::Status::Unsupported);
  EXPECT_TRUE(contains(outcome.message, "no handler"));
}

}  // namespace
}  // namespace tosavec::testing
