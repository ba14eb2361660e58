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
#include "tosavec/harness/run_tests.h"
#include "tosavec/harness/write_suite.h"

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

TEST_F(FalsePasses, SkippingEveryValidTestIsNoSuccess) {
  EXPECT_TRUE(contains(call(2, {"run", two_tests(), "--impl", script("exit 77")}), "0 passed"));
  // Only the first call is of the valid test.
  const std::string refusing =
      script("[ -e '" + at("seen") + "' ] && exit 2; touch '" + at("seen") + "'; exit 77");
  EXPECT_TRUE(contains(call(2, {"run", two_tests(), "--impl", refusing, "-j", "1"}), "1 passed"));
}

TEST_F(FalsePasses, StrictMakesASkipAFailure) {
  call(0, {"gen", "--name", kName, "--name", "add_2x3_f32", "-o", at("suite")});
  call(0, {"run", at("suite"), "--profile", "int"});
  const Json report = report_of(1, {"run", at("suite"), "--profile", "int", "--strict"});
  EXPECT_EQ(report["failed"], 1);
  EXPECT_EQ(report["skipped"], 0);
  call(1, {"diff", at("suite"), "--profile", "int", "--strict"});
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
  EXPECT_THROW(write_suite(smoke_of(Op::Add, at("suite")), stopping), Stopped);
  EXPECT_TRUE(contains(call(2, {"run", at("suite")}), "has not finished"));
  call(2, {"diff", at("suite/operators")});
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
  EXPECT_TRUE(run_tests({.paths = {test}}, *built_ins()[0], {}, context).tests[0].interrupted);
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
