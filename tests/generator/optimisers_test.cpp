// The suite for optimisers.

#include <cmath>

#include "program.h"
#include "rewrites.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/executor/executor.h"
#include "tosavec/generator/cases.h"
#include "tosavec/generator/suite/plan.h"
#include "tosavec/generator/suite/shard.h"

namespace tosavec::testing {
namespace {

/// The suite's tests of exactly these operators.
std::vector<TestCase> graph_tests(const std::vector<Op>& ops, uint64_t seed = 0) {
  const SuiteOptions options{.filter = {.ops = {ops.back()}, .kinds = {TestKind::Graph}}};
  std::vector<TestCase> tests;
  for (const PlannedTest& planned : plan_part(static_cast<size_t>(ops.front()), options)) {
    const std::optional<graphs::GraphName> name = graphs::parse_graph_name(planned.name);
    if (name && name->ops == ops && !wraps(name->pattern))
      tests.push_back(generate_case(planned.name, {.seed = seed}).test);
  }
  return tests;
}

std::vector<Operator> computing(const TestCase& test) {
  std::vector<Operator> nodes = test.graph.main().operators;
  std::erase_if(nodes, is_constant);
  return nodes;
}

bool any_test(const std::vector<Op>& ops, const std::function<bool(const TestCase&)>& is_trigger) {
  return std::ranges::any_of(graph_tests(ops), is_trigger);
}

const Tensor& operand_data(const TestCase& test, const Operator& node, size_t position) {
  return test.graph.main().values[node.inputs[position]].data;
}

bool is_splat(const Tensor& data) {
  if (!data) return false;
  const Numbers all = numbers(data);
  return std::ranges::count(all, all.front()) == std::ssize(all);
}

bool holds(const Tensor& data, bool (*is_wanted)(double)) {
  return std::ranges::any_of(numbers(data), is_wanted);
}
bool is_nan(double number) { return std::isnan(number); }
bool is_infinite(double number) { return std::isinf(number); }

TEST(GraphNames, ReadBackOnlyAsWritten) {
  for (const char* text : {"chain_reduce_max-avg_pool2d_f32-f32-f32_fs_v3",
                           "constant_mul_i8-i32_bMinusOne_is", "limit_pad-conv2d_i8-i8-i32_MaxPad"})
    EXPECT_EQ(to_string(graphs::parse_graph_name(text).value()), text);
  for (const char* text :
       {"add_2x3_i32", "chain_add_i32", "chain_add_i32-i32_v-1", "chain__", "constant_add_i32-i32",
        "diamond_abs_f32-f32", "chain_nop_f32-f32", "chain_abs_f32-f32_is", "chain_abs_f32-f32_"})
    EXPECT_FALSE(graphs::parse_graph_name(text)) << text;
}

TEST(GraphSuite, NamesWithoutAGraphAreRefused) {
  for (const char* name : {"chain_conv2d-matmul_f32-f32-f32", "chain_abs_i8-i8",
                           "chain_cond_if_i8-i8", "constant_abs_f32-f32_cZero", "back_const_i8-i8"})
    EXPECT_TRUE(contains(error_of([&] { generate_case(name, {}); }), "no such graph"));
}

TEST(GraphSuite, OperatorsStandDirectlyAdjacentWhateverTheSeed) {
  for (const std::vector<Op>& ops : std::vector<std::vector<Op>>{{Op::Conv2d, Op::Rescale},
                                                                 {Op::Argmax, Op::Gather},
                                                                 {Op::Greater, Op::Select},
                                                                 {Op::Matmul, Op::Rfft2d}}) {
    const std::vector<TestCase> tests = graph_tests(ops);
    const std::vector<TestCase> others = graph_tests(ops, 1);
    ASSERT_FALSE(tests.empty());
    for (size_t i = 0; i < tests.size(); ++i) {
      const std::vector<Operator> nodes = computing(tests[i]);
      EXPECT_GT(std::ranges::count(nodes.back().inputs, nodes.front().outputs[0]), 0);
      EXPECT_EQ(tests[i].expected_outputs[0].shape(), others[i].expected_outputs[0].shape());
      expect_agreement(tests[i]);
    }
  }
}

TEST(GraphSuite, NeutralZeroPointsShowThatNegatingTwiceSaturates) {
  const TestCase test = generate_case("neutral_negate-negate_i8-i8-i8_is", {}).test;
  for (const Operator& node : computing(test)) {
    EXPECT_EQ(operand_data(test, node, 1).integer(0), 0);
    EXPECT_EQ(operand_data(test, node, 2).integer(0), 0);
  }
  EXPECT_TRUE(catches(test, {Rewrite::Kind::DropBoth, false, Op::Negate}));

  const TestCase pair = generate_case("matching_rescale-rescale_i8-i8-i8_is", {}).test;
  const std::vector<Operator> nodes = computing(pair);
  EXPECT_TRUE(identical(operand_data(pair, nodes[0], 4), operand_data(pair, nodes[1], 3)));
  EXPECT_TRUE(identical(operand_data(pair, nodes[0], 3), operand_data(pair, nodes[1], 4)));
  EXPECT_TRUE(catches(pair, {Rewrite::Kind::DropBoth, false, Op::Rescale}));
}

TEST(GraphSuite, ControlFlowAndStateHoldDrawnGraphs) {
  for (const auto& [name, blocks] : {std::pair{"loop_sub-abs_f32-f32-f32", 3},
                                     {"branch_sub-abs_f32-f32-f32_v1", 3},
                                     {"nested_sub-abs_f32-f32-f32", 5},
                                     {"nested_sub-abs_f32-f32-f32_v1", 5},
                                     {"nested_sub-abs_f32-f32-f32_v2", 5}}) {
    const TestCase test = generate_case(name, {}).test;
    EXPECT_EQ(test.graph.blocks.size(), blocks) << name;
    expect_agreement(test);
  }
  const Tensors carried = generate_case("loop_sub-abs_f32-f32-f32", {}).test.expected_outputs;
  EXPECT_TRUE(identical(carried[0], carried[2]));
  EXPECT_FALSE(identical(carried[1], carried[2]));
  EXPECT_EQ(generate_case("state_sub-abs_f32-f32-f32", {}).test.steps.count, 3);
}

TEST(GraphSuite, NearMissesFailAMatcherThatTakesThemForThePattern) {
  for (const char* name :
       {"model_softmax-max_f32_2x6x6_axis3", "model_softmax-max_bf16_2x6x6_read2",
        "model_rmsnorm-root_f16_2x6x6_constant3", "model_gelu-erf_f32_2x6x6_near0",
        "model_silu-sigmoid_f32_2x6x6_other0", "model_rope-halves_f32_2x6x6_swapped3",
        "model_attention-add_f32_2x6x6_axis0", "model_convnorm-folded_f32_2x6x6_constant1"})
    EXPECT_TRUE(catches_eager_match(generate_case(name, {}).test,
                                    models::parse_model_name(name).value(), 0))
        << name;
  // The pattern itself is no miss.
  const char* exact = "model_layernorm-root_f32_3x5x38";
  EXPECT_FALSE(catches_eager_match(generate_case(exact, {}).test,
                                   models::parse_model_name(exact).value(), 0));
  for (const char* text :
       {"model_softmax-max_i8_2x6x6", "model_softmax-max_f32_2x6", "model_nothing_f32_2x6x6",
        "model_softmax-max_f32_2x6x6_axis", "model_softmax-max_f32_2x0x6"})
    EXPECT_FALSE(models::parse_model_name(text)) << text;
}

TEST(GraphSuite, EachRowOfItsSoftmaxSumsToOne) {
  const Tensor result =
      generate_case("model_softmax-steep_f32_3x5x38", {}).test.expected_outputs[0];
  for (int64_t row = 0; row < result.size(); row += 38) {
    double sum = 0;
    for (int64_t i = row; i < row + 38; ++i) sum += result.number(i);
    EXPECT_NEAR(sum, 1, 1e-5);
  }
}

TEST(GraphSuite, CatchesWrongRewritesButNotRightOnes) {
  using enum Rewrite::Kind;
  using graphs::Landmark;
  const auto is_caught = [](const Rewrite& rewrite) {
    std::vector<Op> ops{rewrite.first};
    if (!rewrite.is_on_constant()) ops.push_back(rewrite.second);
    return any_test(ops, [&](const TestCase& test) { return catches(test, rewrite); });
  };
  EXPECT_TRUE(is_caught({DropBoth, true, Op::Log, Op::Exp}));
  EXPECT_TRUE(is_caught({DropBoth, false, Op::Cast, Op::Cast}));
  EXPECT_TRUE(is_caught({DropBoth, true, Op::Transpose, Op::Transpose}));
  EXPECT_TRUE(is_caught({Swap, true, Op::Clamp, Op::Clamp}));
  EXPECT_TRUE(is_caught({Swap, true, Op::Add, Op::Mul}));
  EXPECT_TRUE(is_caught({DropFirst, true, Op::Transpose, Op::Exp}));
  EXPECT_TRUE(is_caught({KeepConstant, true, Op::Mul, Op::Mul, {1, Landmark::Zero}}));
  EXPECT_FALSE(is_caught({DropFirst, true, Op::Abs, Op::Abs}));
  // EXP's result may be kept in a type so wide that it never overflows.
  EXPECT_FALSE(is_caught({DropBoth, true, Op::Exp, Op::Log}));
  EXPECT_FALSE(is_caught({KeepOther, true, Op::Mul, Op::Mul, {1, Landmark::One}}));
  EXPECT_FALSE(is_caught({KeepConstant, false, Op::Mul, Op::Mul, {1, Landmark::Zero}}));
}

TEST(GraphSuite, AnInnerOperatorOverflows) {
  EXPECT_TRUE(any_test({Op::Exp, Op::Log}, [](const TestCase& test) {
    for (int64_t i = 0; !test.inputs.empty() && i < test.inputs[0].size(); ++i) {
      if (std::isfinite(test.inputs[0].number(i)) && std::isinf(test.expected_outputs[0].number(i)))
        return true;
    }
    return false;
  }));
}

TEST(GraphSuite, ClampsMeetSpecialValues) {
  EXPECT_TRUE(any_test({Op::Clamp, Op::Clamp}, [](const TestCase& test) {
    return computing(test)[0].attributes.nan_mode == NanMode::Propagate &&
           computing(test)[1].attributes.nan_mode == NanMode::Ignore &&
           holds(test.inputs.at(0), is_nan);
  }));
  EXPECT_TRUE(any_test({Op::Clamp, Op::Clamp}, [](const TestCase& test) {
    return computing(test)[0].attributes.max_val < computing(test)[1].attributes.min_val;
  }));
  EXPECT_TRUE(any_test({Op::Clamp}, [](const TestCase& test) {
    const double most = largest_finite(DType::Fp32);
    const Attributes attrs = computing(test)[0].attributes;
    return attrs.min_val == -most && attrs.max_val == most && holds(test.inputs[0], is_infinite);
  }));
  EXPECT_TRUE(any_test({Op::Clamp}, [](const TestCase& test) {
    const Attributes attrs = computing(test)[0].attributes;
    return std::isinf(attrs.min_val) && std::isinf(attrs.max_val) && !test.inputs.empty() &&
           attrs.nan_mode == NanMode::Ignore && holds(test.inputs[0], is_nan);
  }));
}

TEST(GraphSuite, MergingWouldPassALimit) {
  EXPECT_TRUE(any_test({Op::Concat, Op::Concat}, [](const TestCase& test) {
    const std::vector<Operator> nodes = computing(test);
    return nodes[0].attributes.axis == nodes[1].attributes.axis &&
           std::ssize(nodes[0].inputs) + std::ssize(nodes[1].inputs) - 1 >
               kLevel8K.max_tensor_list_size;
  }));
  EXPECT_TRUE(any_test({Op::Pad, Op::Conv2d}, [](const TestCase& test) {
    const std::vector<Operator> nodes = computing(test);
    const Ints padding = operand_data(test, nodes[0], 1).integers();
    return std::ranges::max(nodes[1].attributes.pad) == kLevel8K.max_kernel &&
           std::ranges::count(padding, 0) == 4 &&
           padding[0] + padding[1] + padding[6] + padding[7] == 0 &&
           operand_data(test, nodes[0], 2).number(0) == 0;
  }));
}

TEST(GraphSuite, APoolCouldTakeThePaddingOver) {
  EXPECT_TRUE(any_test({Op::Pad, Op::AvgPool2d}, [](const TestCase& test) {
    const std::vector<Operator> nodes = computing(test);
    const Ints padding = operand_data(test, nodes[0], 1).integers();
    const Attributes& pool = nodes[1].attributes;
    bool fits = padding[0] + padding[1] + padding[6] + padding[7] == 0;
    for (size_t side = 0; side < 4; ++side)
      fits &= padding[2 + side] > 0 && padding[2 + side] + pool.pad[side] < pool.kernel[side / 2];
    return fits && is_float(test.inputs[0].type()) &&
           operand_data(test, nodes[0], 2).number(0) == 0;
  }));
}

TEST(GraphSuite, FoldersMustWidenRoundAndBroadcast) {
  const std::vector<TestCase> products = graph_tests({Op::Mul});
  EXPECT_TRUE(std::ranges::any_of(products, [](const TestCase& test) {
    const Tensor& factor = operand_data(test, computing(test)[0], 1);
    return is_splat(factor) && factor.type() == DType::Int8 && factor.integer(0) == 1;
  }));
  EXPECT_TRUE(std::ranges::any_of(products, [](const TestCase& test) {
    const Operator node = computing(test)[0];
    const Tensor& a = operand_data(test, node, 0);
    const Tensor& b = operand_data(test, node, 1);
    if (!is_splat(a) || !is_splat(b) || a.type() != DType::Int32) return false;
    const int64_t shift = operand_data(test, node, 2).integer(0);
    return shift > 0 &&
           (a.integer(0) * b.integer(0)) >> shift != test.expected_outputs[0].integer(0);
  }));
  EXPECT_TRUE(any_test({Op::Select}, [](const TestCase& test) {
    const Operator node = computing(test)[0];
    const Tensor& condition = operand_data(test, node, 0);
    if (!is_splat(condition)) return false;
    const ValueId chosen = node.inputs[condition.integer(0) == 1 ? 1 : 2];
    return test.graph.main().values[chosen].shape != test.expected_outputs[0].shape();
  }));
}

TEST(GraphSuite, AShuffleComesBackToItsShape) {
  EXPECT_TRUE(any_test({Op::Reshape, Op::Transpose, Op::Reshape}, [](const TestCase& test) {
    return test.inputs[0].shape() == test.expected_outputs[0].shape() &&
           !identical(test.inputs[0], test.expected_outputs[0]);
  }));
}

using GraphCommands = Program;

TEST_F(GraphCommands, ATestThatItsOutputsLeaveUndecidedIsWritten) {
  call(0, {"gen", "--name", "alike_matmul-equal_f32-f32-b", "-o", at("suite")});
  call(0, {"run", at("suite"), "--strict"});
}

TEST(GraphSuite, TheSmokeSizeIsSpreadOverTheShards) {
  const SuiteOptions options{.size = SuiteSize::Smoke, .filter = {.kinds = {TestKind::Graph}}};
  std::vector<PlannedTest> tests;
  for (const Op op : {Op::Add, Op::Clamp, Op::Reshape})
    std::ranges::copy(plan_part(static_cast<size_t>(op), options), std::back_inserter(tests));
  const int64_t first = std::ranges::count_if(tests, [](const PlannedTest& test) {
    return Shard{1, 6}.holds(test.name);
  });
  EXPECT_GT(first, 0);
  EXPECT_LT(first, std::ssize(tests) / 3);
}

std::string last_line(const std::string& text) {
  return text.substr(text.rfind('\n', text.size() - 2) + 1);
}

TEST_F(GraphCommands, TheSuiteIsWrittenRunAndCounted) {
  call(0, {"gen", "--kind", "graph", "--op", "CLZ", "--check", "-o", at("suite")});
  EXPECT_FALSE(fs::exists(at("suite/operators")));
  EXPECT_GT(std::stoi(last_line(call(0, {"run", at("suite"), "--kind", "graph", "--strict"}))),
            100);
  // The list of missed pairs is longer than what call() keeps of an output.
  run_process({"sh", "-c", R"("$0" coverage "$1" --json > "$2")", TOSAVEC_PROGRAM, at("suite"),
               at("coverage.json")},
              std::chrono::seconds(300));
  const Json pairs = parse_json(read_file(at("coverage.json")))["versions"]["1.0"]["adjacent pair"];
  EXPECT_GT(pairs["reached"], 50);
  for (const Json& missed : pairs["missed"])
    EXPECT_TRUE(missed["op"] != "CLZ" && missed["name"] != "before CLZ") << missed;
  EXPECT_FALSE(contains(call(0, {"gen", "--op", "CLZ", "--dry-run"}), "graphs/"));
}

TEST(GraphData, NaNsOfEitherSignAreOneValue) {
  Tensor output = filled(DType::Fp32, {8}, NAN);
  output.set_bits(3, output.bits(0) ^ 0x80000000);
  EXPECT_TRUE(is_degenerate({output}));
  output.set_number(3, 1);
  EXPECT_FALSE(is_degenerate({output}));
}

}  // namespace
}  // namespace tosavec::testing
