// Nothing passes unchecked, whichever subcommand is asked.

#include <csignal>
#include <future>

#include "program.h"
#include "tosavec/core/context.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/validate.h"
#include "tosavec/executor/executor.h"
#include "tosavec/generator/cases.h"
#include "tosavec/generator/data/vacuous.h"
#include "tosavec/generator/suite/plan.h"
#include "tosavec/harness/jobs/jobs.h"
#include "tosavec/harness/suites/write_suite.h"
#include "tosavec/testcase/manifest.h"

namespace tosavec::testing {
namespace {

using enum DType;

class FalsePasses : public Program {
 protected:
  [[nodiscard]] std::string stored(const std::string& name, const TestCase& test) const {
    write_test_folder(at(name), test_files(test), Json::object());
    return at(name);
  }

  /// A valid test and an illegal one.
  [[nodiscard]] std::string two_tests() const {
    call(0,
         {"gen", "--name", kName, "--name", "add_ERRORIF_RankMismatch_2x3_i32", "-o", at("suite")});
    return at("suite");
  }
};

TEST_F(FalsePasses, OneSkipWithinTheClaimIsNoSuccess) {
  call(0, {"gen", "--name", kName, "--name", "add_2x3_f32", "-o", at("suite")});
  const std::string integers =
      script("grep -q '<f4' \"${1%/*}\"/*.npy && exit 77; exec '" SIMULATOR "' \"$@\"");
  for (const char* subcommand : {"run", "diff"}) {
    const Json report = report_of(3, {subcommand, at("suite"), "--impl", integers});
    EXPECT_EQ(report["passed"], 1);
    EXPECT_FALSE(report["tests"][0].contains("verdict")) << report;
    call(0, {subcommand, at("suite"), "--impl", integers, "--allow-skips"});
    call(1, {subcommand, at("suite"), "--impl", integers, "--strict"});
    call(0, {subcommand, at("suite"), "--impl", integers, "--profile", "int", "--strict"});
  }
  call(2, {"run", at("suite"), "--dtype", "int8"});
}

TEST_F(FalsePasses, AProgramThatRunsNothingPassesNoIllegalTest) {
  const std::string illegal =
      two_tests() + "/operators/ew_binary/add/add_ERRORIF_RankMismatch_2x3_i32";
  EXPECT_EQ(report_of(3, {"run", illegal, "--impl", script("exit 2")})["passed"], 0);
  call(0, {"run", illegal, "--impl", "cmd:" SIMULATOR " {desc} {out}"});
}

TEST_F(FalsePasses, ATracebackIsNotLaidToDataThatWasMadeUp) {
  replace_file(at("graph.json"), read_file(make_test() + "/test.json"));
  EXPECT_TRUE(contains(
      call(1, {"run", at("graph.json"), "--impl", script("echo Traceback; exit 1")}), "Traceback"));
}

TEST_F(FalsePasses, OutputsOfAnIllegalGraphFail) {
  call(0, {"run", two_tests(), "-o", at("out")});
  const Path folders = at("out/operators/ew_binary/add");
  fs::remove(folders / "add_ERRORIF_RankMismatch_2x3_i32/verdict.txt");
  fs::copy(folders / kName / "result-0.npy", folders / "add_ERRORIF_RankMismatch_2x3_i32");
  call(1, {"verify", at("suite"), "--results", at("out")});
}

TEST_F(FalsePasses, AWarningIsShownHoweverManyComeBefore) {
  for (int i = 0; i < 12; ++i)
    replace_file(
        at(fmt::format("nets/a{}.mlir", i)),
        fmt::format(
            "func.func @f(%x{0}: tensor<2xi8>) -> tensor<2xi8> {{ return %x{0} : tensor<2xi8> }}",
            i));
  replace_file(at("nets/z.mlir"), R"(func.func @f() -> tensor<2xf32> {
%0 = "tosa.const"() <{values = dense_resource<__elided__> : tensor<2xf32>}> : () -> tensor<2xf32>
return %0 : tensor<2xf32> })");
  EXPECT_TRUE(contains(call(0, {"run", at("nets")}), "leaves out"));
}

TEST_F(FalsePasses, StoredResultsOfOtherInputsDoNotPass) {
  const std::string test = make_test();
  const std::string stale =
      script("cp '" + test + "/Conformance-result-0.npy' \"$2/result-0.npy\"");
  call(0, {"run", test, "--impl", stale});
  write_file(test + "/input-0.npy", serialize_npy(filled(Int32, {2, 3}, 0)));
  call(1, {"run", test, "--impl", stale});
  fs::remove(test + "/manifest.json");
  call(1, {"run", test, "--impl", stale});
}

TEST_F(FalsePasses, AnEarlierRunsOutputsAreGone) {
  const std::string test = make_test();
  call(0, {"run", test, "-o", at("out")});
  call(0, {"verify", test, "--results", at("out")});
  call(1, {"run", test, "-o", at("out"), "--impl", script("exit 0")});
  EXPECT_FALSE(fs::exists(at("out/result-0.npy")));
  call(1, {"verify", test, "--results", at("out")});
}

TEST_F(FalsePasses, TwoTestsCannotShareTheirResultsFolder) {
  fs::copy(two_tests(), at("twin"), fs::copy_options::recursive);
  call(0, {"run", at("suite"), at("twin")});
  EXPECT_TRUE(
      contains(call(2, {"run", at("suite"), at("twin"), "-o", at("out")}), "in one folder"));
  EXPECT_FALSE(fs::exists(at("out")));
  EXPECT_TRUE(contains(call(2, {"verify", at("suite"), at("twin"), "--results", at("out")}),
                       "in one folder"));
}

TEST_F(FalsePasses, AGarbageFileIsAWrongResult) {
  const std::string test = make_test();
  replace_file(at("out/result-0.npy"), "garbage");
  EXPECT_TRUE(contains(call(1, {"verify", test, "--results", at("out")}), "not a .npy file"));
  call(1, {"verify", test, "--result", "result-0=" + at("out/result-0.npy")});
  call(2, {"verify", test, "--result", "result-0=" + at("missing.npy")});
}

SuiteRequest smoke_of(Op op, const Path& folder) {
  return {.plan = {.size = SuiteSize::Smoke, .filter = {.ops = {op}}},
          .folder = folder,
          .run_record = {{"op", info(op).name}},
          .executor = Executor()};
}

TEST_F(FalsePasses, ASuiteThatWasNotFinishedIsRefused) {
  std::atomic<size_t> written = 0;
  const Context stopping{.threads = 1,
                         .should_stop = [&] { return written > 1; },
                         .progress = [&](size_t done, size_t /*total*/) { written = done; }};
  EXPECT_THROW(run_in_context(stopping, [&] { write_suite(smoke_of(Op::Add, at("suite"))); }),
               Stopped);
  EXPECT_TRUE(contains(call(2, {"run", at("suite")}), "is unfinished"));
  call(2, {"diff", at("suite/operators")});
  call(2, {"convert", at("suite"), at("converted"), "--spec", "0.80"});
  write_suite(smoke_of(Op::Sub, at("suite")));
  call(2, {"run", at("suite")});
  write_suite(smoke_of(Op::Add, at("suite")));
  call(0, {"run", at("suite")});
}

TEST(FalseFailures, ATestThatNestsTooDeeplyReachesThatDepth) {
  const SuiteOptions options{.size = SuiteSize::Full, .filter = {.kinds = {TestKind::ErrorIf}}};
  for (const Op op : {Op::CondIf, Op::WhileLoop}) {
    int count = 0;
    for (const PlannedTest& planned : plan_part(static_cast<size_t>(op), options)) {
      if (!contains(planned.name, "MaxNesting")) continue;
      const TestCase test = generate_case(planned.name, {}).test;
      EXPECT_TRUE(std::ranges::all_of(test.inputs, &Tensor::operator bool)) << planned.name;
      expect_verdict(test, Verdict::Kind::Error, rule::kMaxNesting);
      ++count;
    }
    EXPECT_GT(count, 0);
  }
}

TEST_F(FalsePasses, OverlappingGensShareAFolder) {
  const auto gen = [&](const std::string& folder, const char* seed) {
    call(0, {"gen", "--op", "ADD,ABS,SUB", "--size", "smoke", "--seed", seed, "-o", at(folder)});
  };
  for (const char* seed : {"1", "2"}) {
    gen("alone", seed);
    std::vector<std::future<void>> others;
    for (int i = 0; i < 3; ++i)
      others.push_back(std::async(std::launch::async, gen, "shared", seed));
    others.clear();
    EXPECT_TRUE(contents(at("shared")) == contents(at("alone")));
  }
}

TEST_F(FalsePasses, AnInterruptedRunWritesItsReport) {
  const std::string interrupting = script("kill -TERM $PPID; sleep 60");
  // One at a time, as a second signal ends the run at once.
  const Json report = report_of(
      130, {"run", two_tests(), "-j", "1", "--impl", interrupting, "--junit", at("j.xml")});
  EXPECT_EQ(report["passed"], 0);
  EXPECT_EQ(report["tests"][1]["interrupted"], true);
  EXPECT_TRUE(contains(read_file(at("j.xml")), "interrupted"));
}

TEST_F(FalsePasses, AStopReachesIntoTheOracle) {
  const Tensor image = filled(Fp32, {1, 512, 512}, 1);
  const std::string test = stored("fft", one_operator(Op::Fft2d, {image, image}, Fp32));
  std::atomic<int> asked = 0;
  const Context context{.should_stop = [&] { return ++asked > 20; }};
  const Request request(Job::Run, {{"path", {test}}, {"impl", {"oracle"}}});
  EXPECT_EQ(status_of(in_context(context, [&] { return run_job(request); })), kInterrupted);
}

TEST_F(FalsePasses, ALongTensorNameIsAFileNameToo) {
  TestCase test = one_operator(Op::Abs, {list(Int32, {-5})}, Int32);
  test.expected_outputs = {list(Int32, {5})};
  for (Value& value : test.graph.main().values) value.name = std::string(320, '/') + value.name;
  call(0, {"run", stored("long", test), "-o", at("out"), "--dump-intermediates"});
  call(0, {"verify", at("long"), "--results", at("out")});
  call(0, {"run", at("long"), "--impl", "cmd:" SIMULATOR " {desc} {out}"});
}

TEST_F(FalsePasses, TheReportsShowErrorsAndLayers) {
  call(0, {"gen", "--name", "exp_2x9_f32", "-o", at("suite")});
  EXPECT_TRUE(contains(call(0, {"run", at("suite"), "--layers", "--html", at("page.html")}),
                       "largest error"));
  EXPECT_TRUE(contains(read_file(at("page.html")), "Signal to noise"));
  const Json test = report_of(0, {"diff", at("suite"), "--layers"})["tests"][0];
  EXPECT_EQ(test["layers"][0]["operator"], "EXP f32");
  EXPECT_GT(test["layers"][0]["snr_db"], 120);
  EXPECT_EQ(test["layers"][0]["largest_error"], test["largest_error"]);
  EXPECT_TRUE(
      contains(call(2, {"run", at("suite"), "--rtol", "1,5"}), "--rtol should be a number"));
}

TEST(Suites, NoTestOfSpecialValuesAcceptsAnything) {
  const auto is_vacuous = [](const TestCase& test) {
    bool any = false;
    const auto observe = [&](const OpView& /*view*/, const OpCall& call) {
      any |= accepts_anything(call);
    };
    EXPECT_TRUE(Executor().run(test.graph, test.inputs, {{}, {}, observe}).verdict.valid());
    return any;
  };
  EXPECT_TRUE(is_vacuous(one_operator(Op::ReduceSum, {list(Fp16, {60000, -60000})}, Fp16)));
  for (const Op op : {Op::ReduceSum, Op::Matmul, Op::DepthwiseConv2d}) {
    for (const PlannedTest& planned :
         plan_part(static_cast<size_t>(op), {.filter = {.kinds = {TestKind::Positive}}})) {
      if (planned.name.find("_fs") == std::string::npos) continue;
      EXPECT_FALSE(is_vacuous(generate_case(planned.name, {}).test)) << planned.name;
    }
  }
}

TEST(Suites, EachOperandIsAlsoAConstantWithAllElementsEqual) {
  const std::vector<PlannedTest> tests = plan_part(static_cast<size_t>(Op::Add), {});
  for (const char* word : {"_aS", "_bS"}) {
    const auto says = [&](const PlannedTest& test) {
      return test.name.find(word) != std::string::npos;
    };
    EXPECT_EQ(std::ranges::count_if(tests, says), case_rows(Op::Add, kRelease1).size()) << word;
  }
}

TEST(Suites, NoTestLeavesItsProfile) {
  for (const Features profile : {feature::kInt, feature::kFp}) {
    const SuiteOptions options{.filter = {.features = profile, .kinds = {TestKind::Positive}}};
    size_t tests = 0;
    for (const Op op : {Op::Greater, Op::Argmax}) {
      for (const PlannedTest& planned : plan_part(static_cast<size_t>(op), options)) {
        EXPECT_TRUE(
            validate(generate_case(planned.name, {}).test.graph, {kLevel8K, profile}).valid())
            << planned.name;
        ++tests;
      }
    }
    EXPECT_GT(tests, 20);
  }
}

}  // namespace
}  // namespace tosavec::testing
