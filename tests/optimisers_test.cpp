// The suite for optimisers, and packs of tests.

#include <atomic>
#include <cmath>

#include "program.h"
#include "rewrites/rewrites.h"
#include "tosavec/core/graph_edits.h"
#include "tosavec/executor/executor.h"
#include "tosavec/generator/cases.h"
#include "tosavec/generator/suite/plan.h"
#include "tosavec/generator/suite/shard.h"
#include "tosavec/harness/implementations/mlir_program.h"
#include "tosavec/harness/reduce/reduce.h"
#include "tosavec/harness/run_tests.h"

namespace tosavec::testing {
namespace {

/// The suite's tests of exactly these operators.
std::vector<TestCase> graph_tests(const std::vector<Op>& ops, uint64_t seed = 0) {
  const SuiteOptions options{.filter = {.ops = {ops.back()}, .kinds = {TestKind::Graph}}};
  std::vector<TestCase> tests;
  for (const PlannedTest& planned : plan_part(static_cast<size_t>(ops.front()), options)) {
    if (graphs::parse_graph_name(planned.name).value().ops == ops)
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

/// The executor as an outside program, which counts its launches.
class Launched : public Implementation {
 public:
  using Fault = std::function<void(const TestCase&, Outcome&)>;

  explicit Launched(Fault fault = {}) : fault_(std::move(fault)) { abilities.pack = 64; }

  [[nodiscard]] std::string name() const override { return "launched"; }
  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    ++launches;
    Outcome outcome{Executor().run(test.graph, test.inputs, {options.device})};
    if (fault_) fault_(test, outcome);
    return outcome;
  }

  mutable std::atomic<int> launches = 0;

 private:
  Fault fault_;
};

class Packing : public Program {
 protected:
  /// Of 32 valid tests, one is the only to hold a CLZ. One more is illegal.
  void SetUp() override {
    std::vector<std::string> arguments{"gen",
                                       "-o",
                                       at("suite"),
                                       "--name",
                                       "clz_5_i32",
                                       "--name",
                                       "add_ERRORIF_RankMismatch_2x3_i32"};
    for (int size = 1; size < 32; ++size)
      arguments.insert(arguments.end(), {"--name", fmt::format("sub_{}_i32", size)});
    call(0, arguments);
  }

  [[nodiscard]] std::vector<ReportEntry> not_passed(const Implementation& implementation) const {
    Report report = run_tests({{at("suite")}}, implementation, {}, {.threads = 1});
    EXPECT_EQ(report.tests.size(), 33);
    std::erase_if(report.tests, [](const ReportEntry& entry) { return entry.passed(); });
    return report.tests;
  }

  /// The place among the outputs of the result of CLZ, or -1.
  static int64_t clz_output(const TestCase& test) {
    const Block& block = test.graph.main();
    const auto clz = std::ranges::find(block.operators, Op::Clz, &Operator::op);
    if (clz == block.operators.end()) return -1;
    return std::ranges::find(block.outputs, clz->outputs[0]) - block.outputs.begin();
  }
};

TEST_F(Packing, ValidTestsShareOneLaunch) {
  const Launched right;
  EXPECT_TRUE(not_passed(right).empty());
  EXPECT_EQ(right.launches, 2);
  const Launched other;
  EXPECT_EQ(
      diff_tests({{at("suite")}}, right, other, {}, {.threads = 1}).count(Assessment::Status::Pass),
      33);
  EXPECT_EQ(other.launches, 2);
}

TEST_F(Packing, ACrashIsLaidToItsTestByHalving) {
  const Launched crashing([](const TestCase& test, Outcome& outcome) {
    if (clz_output(test) >= 0) outcome = Outcome::failed(Fault::Crashed, "signal 11");
  });
  const std::vector<ReportEntry> failures = not_passed(crashing);
  ASSERT_EQ(failures.size(), 1);
  EXPECT_EQ(failures[0].name, "clz_5_i32");
  EXPECT_LT(crashing.launches, 16);
}

TEST_F(Packing, AWrongResultFailsEvenIfItIsRightAlone) {
  for (const bool only_in_pack : {false, true}) {
    const Launched wrong([&](const TestCase& test, Outcome& outcome) {
      if (clz_output(test) >= 0 && (!only_in_pack || operator_count(test.graph) > 1))
        outcome.outputs[clz_output(test)].set_integer(0, 99);
    });
    const std::vector<ReportEntry> failures = not_passed(wrong);
    ASSERT_EQ(failures.size(), 1);
    EXPECT_TRUE(failures[0].failed());
    EXPECT_EQ(failures[0].name, "clz_5_i32");
    EXPECT_EQ(failures[0].cause.starts_with("only in a pack"), only_in_pack);
  }
}

TEST_F(Packing, AnOperatorThatIsRefusedSpoilsOnlyItsFirstPack) {
  for (int size = 1; size < 12; ++size)
    call(0, {"gen", "-o", at("suite"), "--name", fmt::format("clz_{}x2_i32", size)});
  std::atomic<int> spoilt = 0;
  const Launched lacking([&](const TestCase& test, Outcome& outcome) {
    if (clz_output(test) < 0) return;
    outcome = Outcome::unsupported("no CLZ");
    spoilt += operator_count(test.graph) > 1 ? 1 : 0;
  });
  const Report report = run_tests({{at("suite")}}, lacking, {}, {.threads = 1});
  EXPECT_EQ(report.count(Assessment::Status::Skip), 12);
  EXPECT_EQ(report.count(Assessment::Status::Pass), 32);
  // Once for each halving, down to the first that stands alone.
  EXPECT_LE(spoilt, 6);
}

TEST_F(Packing, WrongResultsOfOneCauseAreLookedIntoTogetherAndReplayedOnce) {
  call(0, {"gen", "--kind", "graph", "--op", "CLZ", "--dtype", "int32", "-o", at("graphs")});
  const Launched wrong([](const TestCase& test, Outcome& outcome) {
    const Block& block = test.graph.main();
    for (const Operator& node : block.operators) {
      for (size_t i = 0; node.op == Op::Clz && i < block.outputs.size(); ++i) {
        if (block.outputs[i] == node.outputs[0]) outcome.outputs[i].set_integer(0, 99);
      }
    }
  });
  const Report report = run_tests({{at("graphs")}}, wrong, {}, {.threads = 1});
  const auto blames_clz = [](const ReportEntry& entry) { return entry.subject.op == Op::Clz; };
  const int64_t failed = std::ranges::count_if(
      report.tests, [&](const ReportEntry& entry) { return entry.failed() && blames_clz(entry); });
  EXPECT_GT(failed, 50);
  EXPECT_LT(wrong.launches, failed / 2);
}

TEST_F(Packing, IllegalTestsJoinThePackOfOneThatKeepsThemApart) {
  struct Apart : Launched {
    [[nodiscard]] std::vector<Outcome> run_apart(std::span<const TestCase* const> tests,
                                                 const RunOptions& options) const override {
      sizes.push_back(tests.size());
      return Launched::run_apart(tests, options);
    }
    mutable std::vector<size_t> sizes;
  } apart;
  apart.abilities.keeps_tests_apart = true;
  EXPECT_TRUE(not_passed(apart).empty());
  EXPECT_EQ(apart.sizes, std::vector<size_t>{33});
  EXPECT_EQ(apart.launches, 33);
}

TEST(MlirPacks, ALineBelongsToTheTestOfItsFunction) {
  const std::string text =
      "module {\n  func.func @main_0() {\n    if {\n    }\n    x\n  }\n  global\n"
      "func.func @run_12() {\ny\n}\n}";
  using Owners = std::vector<std::optional<size_t>>;
  EXPECT_EQ(mlir_program::owners_of_lines(text), (Owners{{}, 0, 0, 0, 0, 0, {}, 12, 12, 12, {}}));
  EXPECT_EQ(mlir_program::line_of("/a b/g.mlir:5:11: error: 'tosa.add' op", "/a b/g.mlir"), 4);
  EXPECT_FALSE(mlir_program::line_of("<unknown>:0: error: see g.mlir:5", "g.mlir"));
}

TEST(MlirPacks, ATestThatIsNotLoweredIsLeftOut) {
  const mlir_program::Runnable runnable = mlir_program::make_runnable(R"(module {
  llvm.func @main_0() {
    %0 = arith.extf %1 : f8E5M2 to f16
  }
  llvm.func @run_0() {
    llvm.call @main_0() : () -> ()
  }
  llvm.func @run_1() {
  ^bb1(%2: i64):  // pred: ^bb0
    %3 = "llvm.intr.memcpy"(%2) <{isVolatile = false}> : (i64) -> ()
  }
}
)",
                                                                      2);
  EXPECT_EQ(runnable.unlowered, (std::map<size_t, std::string>{{0, "arith.extf"}}));
  EXPECT_FALSE(contains(runnable.module, "_0("));
  EXPECT_TRUE(contains(runnable.module, "llvm.call @run_1()"));
}

TEST(PeerFindings, AnOutputThatIsTwoTooShortIsReduced) {
  for (int64_t size = 3; size < 9; ++size) {
    TestCase test = one_operator(Op::Abs, {filled(DType::Int32, {size}, 1)}, DType::Int32);
    test.graph.main().values[test.graph.main().outputs[0]].shape = {size - 2};
    // It fails only while it is two too short, so that the reducer must carry the error along.
    const auto check = [](const TestCase& tried) {
      const Block& block = tried.graph.main();
      const Operator node = computing(tried).at(0);
      const int64_t lack = element_count(block.values[node.inputs[0]].shape) -
                           element_count(block.values[node.outputs[0]].shape);
      return lack == 2 ? Assessment::failure({}, "accepted", "accepted") : Assessment::pass();
    };
    EXPECT_TRUE(reduce(test, check(test), check, std::chrono::seconds(60)).finished) << size;
  }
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

}  // namespace
}  // namespace tosavec::testing
