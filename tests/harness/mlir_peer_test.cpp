// The text that `mlir` gets, and the real mlir-opt-22.

#include "program.h"
#include "tosavec/harness/implementations/peers/mlir_diagnostics.h"
#include "tosavec/harness/implementations/peers/mlir_program.h"

namespace tosavec::testing {
namespace {

TEST(MlirPacks, ALineBelongsToTheTestOfItsFunction) {
  const std::string text =
      "module {\n  func.func @main_0() {\n    if {\n    }\n    x\n  }\n  global\n"
      "func.func @run_12() {\ny\n}\n}";
  using Owners = std::vector<std::optional<size_t>>;
  EXPECT_EQ(mlir_program::owners_of_lines(text), (Owners{{}, 0, 0, 0, 0, 0, {}, 12, 12, 12, {}}));
  const Diagnostic diagnostic =
      parse_diagnostic("/a b/g.mlir:5:11: error: 'tosa.add' op is bad").value();
  EXPECT_EQ(diagnostic.file, "/a b/g.mlir");
  EXPECT_EQ(diagnostic.line, 5);
  EXPECT_EQ(diagnostic.operation, "tosa.add");
  EXPECT_EQ(parse_diagnostic("<unknown>:0: error: see g.mlir:5").value().line, 0);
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

using RealMlir = Program;

TEST_F(RealMlir, APackGivesWhatEachTestGivesAlone) {
  call(0, {"gen", "--op", "ADD,CLZ,REDUCE_MAX", "--size", "smoke", "--kind", "positive,errorif",
           "-o", at("suite")});
  const auto statuses = [&](const char* pack) {
    const ProcessResult result =
        run_process({"sh", "-c", R"("$0" run "$1" --impl mlir --pack "$2" --json >"$3")",
                     TOSAVEC_PROGRAM, at("suite"), pack, at("report.json")},
                    std::chrono::seconds(600));
    EXPECT_NE(result.code, 2) << result.output;
    const Json report = parse_json(read_file(at("report.json")));
    EXPECT_GT(report["passed"], 10);
    std::map<std::string, std::string> all;
    for (const Json& test : report["tests"]) all[test["name"]] = test["status"];
    return all;
  };
  EXPECT_EQ(statuses("0"), statuses("1"));
}

TEST_F(RealMlir, EachListedDefectStillShows) {
  const std::string list = read_file(SOURCE_FOLDER "/docs/defects.md");
  int count = 0;
  for (const fs::directory_entry& test :
       fs::directory_iterator(SOURCE_FOLDER "/corpus/peers/mlir")) {
    SCOPED_TRACE(test.path());
    const size_t start = list.find("peers/mlir/" + test.path().filename().string() + ")");
    ASSERT_NE(start, std::string::npos);
    const std::string row = list.substr(start, list.find('\n', start) - start);
    // A row names the passes that it needs, as `canonicalize`.
    std::string passes;
    for (const char* pass : {"constants", "dynamic", "canonicalize", "cse",
                             "tosa-reduce-transposes", "tosa-layerwise-constant-fold"}) {
      if (contains(row, fmt::format("`{}`", pass))) passes += fmt::format("{} ", pass);
    }
    call(1, {"diff", test.path(), "--a", "mlir:" + passes});
    ++count;
  }
  EXPECT_GT(count, 30);
}

TEST_F(RealMlir, OurOwnTargetOrFlagIsNotBlamedOnIt) {
  call(0, {"gen", "--spec", "1.1", "--name", "add_2x3_i64", "-o", at("wide")});
  call(0, {"run", at("wide"), "--impl", "mlir"});
  EXPECT_TRUE(
      contains(call(2, {"run", make_test(), "--impl", "mlir:no-such-pass"}), "no-such-pass"));
}

TEST_F(RealMlir, ItLeavesNoFileBehind) {
  fs::create_directories(at("tmp"));
  call(0, {"run", make_test(), "--impl", "mlir"}, {"TMPDIR=" + at("tmp")});
  EXPECT_TRUE(fs::is_empty(at("tmp")));
}

}  // namespace
}  // namespace tosavec::testing
