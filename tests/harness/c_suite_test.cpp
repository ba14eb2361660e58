#include "program.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/export/c_test.h"
#include "tosavec/harness/export/stored_ranges.h"
#include "tosavec/testcase/manifest.h"

namespace tosavec::testing {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

TEST(StoredRanges, AreRoundedInwards) {
  const auto ends = [](DType type, oracle::Range range) {
    const StoredRanges stored = store_ranges({range}, type);
    return Numbers{stored.low.number(0), stored.high.number(0)};
  };
  // FP8E4M3 has 1, 1.125, 1.25 and so on, up to 448, and no infinity.
  EXPECT_EQ(ends(DType::Fp8E4M3, {1.01, 1.37}), (Numbers{1.125, 1.25}));
  EXPECT_EQ(ends(DType::Fp8E4M3, {-1.37, -1.01}), (Numbers{-1.25, -1.125}));
  EXPECT_EQ(ends(DType::Fp8E4M3, {-kInfinity, 1000}), (Numbers{-448, 448}));
  EXPECT_EQ(ends(DType::Fp16, {65000, 1e9}), (Numbers{65024, 65504}));
  EXPECT_EQ(ends(DType::Fp16, {1e9, kInfinity}), (Numbers{kInfinity, kInfinity}));
  EXPECT_EQ(ends(DType::Fp32, {-1e-60, 1e-60}), (Numbers{0, 0}));
  EXPECT_EQ(ends(DType::Int8, {-2.5, kInfinity}), (Numbers{-2, 127}));
  for (const oracle::Range& empty : {oracle::Range{1.01, 1.1}, {500, 600}, {.nan = true}}) {
    const Numbers stored = ends(DType::Fp8E4M3, empty);
    EXPECT_GT(stored[0], stored[1]);
  }
}

TEST(CTests, AreKnownByTheirExpectationsAndLevelToo) {
  const TestCase test = one_operator(Op::Abs, {list(DType::Int32, {-5})}, DType::Int32);
  std::vector<TestCase> others(4, test);
  others[0].expected = {Verdict::Kind::Unpredictable};
  others[1].expected_outputs = {list(DType::Int32, {5})};
  others[2].bounds.ulps = 3;
  others[3].inputs = {list(DType::Int32, {5})};
  for (const TestCase& other : others) EXPECT_NE(c_test_id(other, {}), c_test_id(test, {}));
  EXPECT_NE(c_test_id(test, {kLevel8K}), c_test_id(test, {kLevelNone}));
}

class CSuites : public Program {
 protected:
  void generate(const std::vector<std::string>& names) const {
    std::vector<std::string> arguments{"gen", "-o", at("suite")};
    for (const std::string& name : names) arguments.insert(arguments.end(), {"--name", name});
    call(0, arguments);
  }

  /// Links a part with a plugin, and returns the program.
  [[nodiscard]] std::string build(const std::string& part, const std::string& plugin,
                                  const std::string& wrapper = "") const {
    replace_file(at("main.c"), fmt::format(R"(#include <stdio.h>
#include "tosavec_runner.h"
static void write_text(const char* text) {{ fputs(text, stdout); fflush(stdout); }}
static int run_graph(const void* file, size_t size, const tosavec_call* call) {{
  const int status = tosavec_get_plugin()->run_graph(file, size, call);
  {}
  return status;
}}
int main(void) {{
  tosavec_plugin plugin = *tosavec_get_plugin();
  if (plugin.run_graph != NULL) plugin.run_graph = run_graph;
  return tosavec_run_tests(&plugin, write_text, 0) > 0;
}}
)",
                                           wrapper));
    const ProcessResult compiled = run_process(
        {"cc", "-std=c99", "-pedantic-errors", "-Wall", "-Wextra", "-Werror", "-I", at("c"),
         at("main.c"), at("c/tosavec_runner.c"), at("c/" + part), plugin, "-o", at("board")},
        std::chrono::seconds(300));
    EXPECT_EQ(compiled.code, 0) << compiled.output;
    return at("board");
  }

  /// Runs the program, and returns what verify makes of its log.
  [[nodiscard]] Json verify(int status, const std::string& program,
                            const std::string& fault = "") const {
    const ProcessResult run = run_process({program}, std::chrono::seconds(300), {"FAULT=" + fault});
    EXPECT_EQ(run.code != 0, status == 1) << run.output;
    // As a terminal program would save it.
    std::string log = "booting\r\n";
    for (const std::string& line : split(run.output, '\n')) log += "[0.1] " + line + "\r\n";
    replace_file(at("log"), log);
    return report_of(status, {"verify", at("suite"), "--log", at("log")});
  }
};

TEST_F(CSuites, JudgeWholeGraphsByTheirRanges) {
  generate({"exp_2x9_f32", "tanh_33_bf16_fs", "cast_40_f32_outf8e4m3_fs",
            "while_loop_0_f32_iter5_nest2_cC", "clamp_9_f16_fs",
            "add_ERRORIF_RankMismatch_2x3_i32"});
  call(0, {"export", at("suite"), "--format", "c", "-o", at("c")});
  // An error of one step is within EXP's bound, and one of 99 is not.
  const auto with_error = [&](int steps) {
    return build("part-001.c", GRAPH_PLUGIN,
                 fmt::format("if (status == 0 && call->outputs->elements == 18) "
                             "((uint32_t*)call->outputs->data)[10] += {};",
                             steps));
  };
  // Two tests of special values are within their ranges, but hang on the sign of a zero too.
  const Json near = verify(3, with_error(1));
  EXPECT_EQ(near["passed"], 4);
  EXPECT_EQ(near["undecided"], 2);
  EXPECT_FALSE(contains(near.dump(), "beyond the exported range"));
  const Json report = verify(1, with_error(99));
  EXPECT_EQ(report["failed"], 1);
  EXPECT_TRUE(contains(report.dump(), "result 'result-0': element [1, 1] is"));
}

TEST_F(CSuites, FailABoardThatWritesNothing) {
  // The right results are the bytes that the runner fills other tensors with.
  const TestCase unset =
      one_operator(Op::BitwiseNot, {filled(DType::Int8, {2}, 0x5A)}, DType::Int8);
  write_test_folder(at("suite/unset"), test_files(unset), Json::object());
  call(0, {"export", at("suite"), "-o", at("c")});
  replace_file(at("dead.c"), R"(#include "tosavec_runner.h"
static int run(const void* file, size_t size, const tosavec_call* call) {
  (void)file, (void)size, (void)call;
  return TOSAVEC_VALID;
}
const tosavec_plugin* tosavec_get_plugin(void) {
  static tosavec_plugin plugin;
  plugin.run_graph = run;
  return &plugin;
}
)");
  EXPECT_EQ(verify(1, build("part-001.c", at("dead.c")))["failed"], 1);
}

TEST_F(CSuites, ReportWhatKernelsGetWrongAndWhereTheyCrash) {
  generate({"bitwise_not_17_i16", "bitwise_not_2_i32_chain2", "bitwise_not_3_i8", kName});
  call(0, {"export", at("suite"), "-o", at("c")});
  const std::string program = build("part-001.c", FAULTY_PLUGIN);
  const Json right = verify(3, program);
  EXPECT_EQ(right["passed"], 3);
  EXPECT_EQ(right["skipped"], 1);
  const Json tail = verify(1, program, "tail");
  EXPECT_EQ(tail["failed"], 1);
  EXPECT_TRUE(contains(tail["tests"][1]["reason"], "element [16] is"));
  EXPECT_EQ(verify(1, program, "unset")["failed"], 3);
  const Json crash = verify(1, program, "crash");
  EXPECT_EQ(crash["failed"], 1);
  EXPECT_TRUE(contains(crash["tests"][3]["reason"], "never ended"));

  // Other data under the same names.
  call(0, {"gen", "--name", "bitwise_not_17_i16", "--seed", "1", "-o", at("other")});
  EXPECT_TRUE(contains(call(1, {"verify", at("other"), "--log", at("log")}), "no log has"));
  EXPECT_TRUE(contains(call(2, {"verify", at("suite"), "--log", at("main.c")}), "no line from"));
}

TEST_F(CSuites, LeaveOutAGraphWhoseVerdictIsOpen) {
  const std::string name = "cond_if_binary_ERRORIF_MaxNesting_5_i32_cond1_nest7";
  generate({name, kName});
  EXPECT_EQ(report_of(0, {"export", at("suite"), "-o", at("c")})["exported"], 2);
  // Now the branch that nests too deeply is not taken.
  const Path condition = at("suite/operators/control_flow/cond_if_binary/" + name + "/input-0.npy");
  const double other = 1 - read_tensor(condition).number(0);
  write_file(condition, serialize_npy(tensor(DType::Bool, {}, {other})));
  EXPECT_TRUE(contains(call(0, {"export", at("suite"), "-o", at("c")}),
                       "1 left out: it may rightly be either refused or run"));
}

TEST_F(CSuites, AreSplitToFit) {
  generate({"abs_500_i32", "abs_501_i32", "abs_5000_i32"});
  const Json report = report_of(0, {"export", at("suite"), "--max-bytes", "9000", "-o", at("c")});
  EXPECT_EQ(report["exported"], 2);
  EXPECT_EQ(report["parts"], Json({"part-001.c", "part-002.c"}));

  call(0, {"export", at("suite"), "-o", at("c")});
  EXPECT_FALSE(fs::exists(at("c/part-002.c")));
  write_file(at("c/part-001.c"), "mine");
  EXPECT_TRUE(contains(call(2, {"export", at("suite"), "-o", at("c")}), "will not overwrite"));
  call(2, {"export", at("suite"), "--max-bytes", "100", "-o", at("none")});
  EXPECT_FALSE(fs::exists(at("none")));
}

TEST_F(CSuites, ABoardsPassDoesNotVouchForTheSignOfAZero) {
  for (const auto& [input, status] : {std::pair{2.0, 0}, {0.0, 3}}) {
    const TestCase test = one_operator(Op::Abs, {list(DType::Fp32, {-1, -input})}, DType::Fp32);
    write_test_folder(at("test"), test_files(test), Json::object());
    call(0, {"export", at("test"), "-o", at("c")});
    const std::string source = read_file(at("c/part-001.c"));
    replace_file(at("log"),
                 "tosavec " + source.substr(source.find(" test_") + 6, 16) + " pass status 0; \n");
    call(status, {"verify", at("test"), "--log", at("log")});
  }
}

}  // namespace
}  // namespace tosavec::testing
