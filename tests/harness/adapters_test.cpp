// One contract for every kind of implementation: the same behaviour of a tool gets the same
// judgement. The tools are the fakes of tests/fakes.

#include <set>

#include "program.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/fuzz/campaign/worker_protocol.h"
#include "tosavec/harness/implementations/peers/vulkan_scenario.h"
#include "tosavec/harness/implementations/process/crash_site.h"

namespace tosavec::testing {
namespace {

struct Adapter {
  const char* name;
  const char* implementation;
  /// What is said of a result that cannot be read.
  const char* on_garbage = "left no usable result";
  bool gives_results = true;
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name
void PrintTo(const Adapter& adapter, std::ostream* to) { *to << adapter.name; }

constexpr const char* kLegal = "bitwise_not_3_i8";
constexpr const char* kIllegal = "bitwise_not_ERRORIF_WrongOutputType_3_i8";

class Contract : public Program, public ::testing::WithParamInterface<Adapter> {
 protected:
  void SetUp() override {
    call(0, {"gen", "--name", kLegal, "--name", kIllegal, "-o", at("suite")});
    // Copies, as the adapters look for a program's companions beside its real path.
    fs::create_directories(at("bin"));
    for (const char* tool :
         {"simulator", "server", "vela", "tosa_reference_model", "mlir-opt-22", "mlir-runner-22",
          "iree-compile", "iree-run-module", "model-converter", "vgf_dump", "scenario-runner"})
      fs::copy_file(SOURCE_FOLDER "/tests/fakes/fake_tool.sh", Path(at("bin")) / tool);
    write_answer("valid", read_tensor(folder_of(kLegal) + "/Conformance-result-0.npy"));
    write_answer("wrong", read_tensor(folder_of(kLegal) + "/input-0.npy"));
    replace_file(at("answers/garbage.npy"), "no tensor");
    replace_file(at("answers/garbage.bin"), "no tensor");
  }

  /// The test gets `status`, for a reason that holds `words`.
  void expect(const char* test, const std::string& behaviour, const std::string& status,
              const std::string& words = "") const {
    SCOPED_TRACE(std::string(test) + ", " + behaviour);

    const std::map<std::string, int> exit_statuses{{"pass", 0}, {"fail", 1}, {"skip", 3}};
    const Json report = report_of(exit_statuses.at(status),
                                  {"run", folder_of(test), "--impl", GetParam().implementation,
                                   "--timeout", behaviour == "hang" ? "1" : "60"},
                                  environment(behaviour));
    const Json& result = report.at("tests").at(0);
    EXPECT_EQ(result["status"], status) << result;
    EXPECT_TRUE(contains(result.value("reason", ""), words));
  }

  [[nodiscard]] std::vector<std::string> environment(const std::string& behaviour) const {
    return {"BEHAVIOUR=" + behaviour, "ANSWERS=" + at("answers"),
            "PATH=" + at("bin") + ":/usr/bin:/bin", "TOSAVEC_PYTHON=" + at("bin/server")};
  }

  [[nodiscard]] std::string folder_of(const char* test) const {
    return at("suite/operators/ew_unary/bitwise_not/") + test;
  }

 private:
  void write_answer(const std::string& behaviour, const Tensor& answer) const {
    replace_file(at("answers/" + behaviour + ".npy"), serialize_npy(answer));
    replace_file(at("answers/" + behaviour + ".bin"), {answer.data<char>(), answer.byte_size()});
  }
};

TEST_P(Contract, JudgesEachBehaviourOfATool) {
  expect(kLegal, "valid", "pass");

  expect(kLegal, "error", "fail", "error");
  expect(kLegal, "unsupported", "skip");
  expect(kLegal, "crash", "fail", "crashed");
  expect(kLegal, "hang", "fail", "timed out");
  // A bare status is believed only from a program that can also run a legal graph.
  const bool is_bare = find_kind(GetParam().implementation)->capabilities.answers_by_status;
  expect(kIllegal, "error", is_bare ? "skip" : "pass", is_bare ? "no legal graph" : "");
  expect(kIllegal, "valid", "fail");
  if (!GetParam().gives_results) return;
  expect(kLegal, "wrong", "fail", "element [0]");
  expect(kLegal, "garbage", "fail", GetParam().on_garbage);
}

// A plugin's results are memory of ours, so its garbage is a status that does not exist.
INSTANTIATE_TEST_SUITE_P(Adapters, Contract,
                         ::testing::Values(Adapter{"cmd", "cmd:simulator {desc} {out}"},
                                           Adapter{"serve", "serve:server"},
                                           Adapter{"python", "python:module:function"},
                                           Adapter{"vela", "vela", "", false},
                                           Adapter{"plugin", "plugin:" FAKE_PLUGIN, "12345"},
                                           Adapter{"refmodel", "refmodel"}, Adapter{"mlir", "mlir"},
                                           Adapter{"iree", "iree"}, Adapter{"vulkan", "vulkan"}));

TEST(Registry, EveryKindIsUnderContractOrBuiltIn) {
  const std::set<std::string> covered{"cmd",      "serve", "python", "vela",  "plugin",
                                      "refmodel", "mlir",  "iree",   "vulkan"};
  for (const ImplementationInfo& entry : list_implementations()) {
    const ImplementationKind& kind = *find_kind(entry.name);
    EXPECT_TRUE(kind.capabilities.observable || covered.contains(std::string(kind.word)))
        << entry.name;
  }
}

class PeerContract : public Contract {};

TEST_P(PeerContract, AReducedFailureIsReadyToFile) {
  const std::vector<std::string> wrong = environment("wrong");
  for (int again = 0; again < 2; ++again)
    call(0, {"reduce", folder_of(kLegal), "--a", GetParam().implementation, "-o", at("a finding")},
         wrong);
  const std::string report = read_file(at("a finding/report.md"));
  for (const char* words :
       {" 1.2.3\n", "tosa.bitwise_not", "## Inputs", "## Expected", "## Actual"})
    EXPECT_TRUE(contains(report, words));
  EXPECT_FALSE(contains(report, "no test"));
  EXPECT_FALSE(contains(report, fs::temp_directory_path().string() + "/"));

  const Path script = at("a finding/peer/run.sh");
  const size_t given = contents(script.parent_path()).size();
  const ProcessResult result = run_process({"sh", script}, std::chrono::seconds(60), wrong);
  EXPECT_EQ(result.code, 0) << result.output;
  EXPECT_GT(contents(script.parent_path()).size(), given);
  EXPECT_EQ(report_of(0, {"run", at("a finding")})["total"], 1);
}

TEST_P(PeerContract, OneAssertionInTwoOperatorsIsOneCause) {
  call(0, {"gen", "--name", kLegal, "--name", "clz_3_i32", "-o", at("two")});
  const std::vector<std::string> arguments{"run",    at("two"), "--impl", GetParam().implementation,
                                           "--pack", "1"};
  EXPECT_TRUE(contains(call(1, arguments, environment("assertion")),
                       "FAIL crashed at tool.cc:12 (2 tests)"));
  EXPECT_FALSE(contains(call(1, arguments, environment("crash")), "(2 tests)"));
}

TEST_P(PeerContract, OneMissingCheckInTwoTypesIsOneCause) {
  call(0, {"gen", "--name", "abs_ERRORIF_DimensionMismatch_2x3_i32", "--name",
           "abs_ERRORIF_DimensionMismatch_2x3_f32", "-o", at("two")});
  const std::string said =
      call(1, {"diff", at("two"), "--a", GetParam().implementation, "--compile-only"},
           environment("valid"));
  EXPECT_TRUE(contains(said, "accepts ABS that breaks DimensionMismatch (2 tests)"));
}

INSTANTIATE_TEST_SUITE_P(Adapters, PeerContract,
                         ::testing::Values(Adapter{"refmodel", "refmodel"}, Adapter{"mlir", "mlir"},
                                           Adapter{"iree", "iree"}, Adapter{"vulkan", "vulkan"}));

TEST(CrashSites, ComeFromAssertionsTracebacksAndStackDumps) {
  EXPECT_EQ(crash_site("loading a.tosa:1\nASSERTION AT /a b/ops.cc:120 eval(): (x)\n"),
            "ops.cc:120");
  EXPECT_EQ(
      crash_site("Traceback:\n  File \"/a.py\", line 3, in f\n  File \"/l/b.py\", line 7, in g\n"),
      "b.py:7");
  EXPECT_EQ(crash_site("running test.tosa:3\nSegmentation fault\n"), "");
  const auto dump = [](uint64_t base, uint64_t last) {
    std::string text;
    for (uint64_t frame = 0; frame < 7; ++frame)
      text +=
          fmt::format("{}  libMLIR.so 0x{:016x} f + 1\n", frame, base + (frame < 6 ? frame : last));
    return crash_site(text);
  };
  EXPECT_EQ(dump(0x7f0000001000, 0x10), dump(0x7e0000053000, 0x10));
  EXPECT_NE(dump(0x7f0000001000, 0x10), dump(0x7f0000001000, 0x20));
}

#ifdef HAS_FUZZ_TARGETS
class PeerCampaign : public Contract {};

TEST_P(PeerCampaign, VariesItsOptionsAndFindsOneCrashOnce) {
  const Json report = report_of(1,
                                {"fuzz", "--a", GetParam().implementation, "--cases", "operator",
                                 "--op", "CLZ,ABS,BITWISE_NOT", "--time", "3", "--seed", "1", "-j",
                                 "1", "--corpus", at("corpus"), "--findings", at("findings")},
                                environment("assertion"));
  ASSERT_EQ(report["findings"].size(), 1) << report;
  EXPECT_GT(report["findings"][0]["hits"], 1);
  EXPECT_TRUE(fs::exists(report["findings"][0]["path"].get<std::string>() + "/report.md"));

  std::set<std::string> names;
  const auto with = [](const char* name) {
    return WorkerSettings{Request(Job::Fuzz, {{"a", {name}}})};
  };
  const WorkerSettings settings = with(GetParam().implementation);
  for (int input = 0; input < 100; ++input) names.insert(settings.first_for(std::to_string(input)));
  EXPECT_EQ(names.size(), 1 + find_kind(GetParam().implementation)->variations.size());
  EXPECT_EQ(with("mlir:").first_for("input"), "mlir:");
}

INSTANTIATE_TEST_SUITE_P(Adapters, PeerCampaign, ::testing::Values(Adapter{"mlir", "mlir"}));
#endif

class CompilerContract : public Contract {};

TEST_P(CompilerContract, NeitherASyntaxErrorNorSilenceIsARefusal) {
  // Not every illegal graph has a text, so this one is outside the claim, and nothing has run.
  EXPECT_TRUE(contains(call(2, {"run", folder_of(kIllegal), "--impl", GetParam().implementation},
                            environment("syntax")),
                       "cannot read the graph"));
  expect(kLegal, "syntax", "fail", "cannot read the graph");
  expect(kIllegal, "silent", "fail", "gave no reason");
  expect(kLegal, "silent", "fail", "gave no reason");
  expect(kIllegal, "internal", "fail", "crashed");
}

TEST_P(CompilerContract, TheFirstErrorCountsHoweverMuchFollows) {
  expect(kLegal, "wordy", "skip", "failed to legalize");
}

TEST_P(CompilerContract, OneComplaintAboutTwoLegalGraphsIsOneCause) {
  call(0, {"gen", "--name", kLegal, "--name", "clz_3_i32", "-o", at("two")});
  EXPECT_TRUE(
      contains(call(1, {"run", at("two"), "--impl", GetParam().implementation, "--pack", "1"},
                    environment("error")),
               "FAIL refuses a legal graph: 'tosa.bitwise_not' op requires the same shape "
               "for all operands and results (2 tests)"));
}

INSTANTIATE_TEST_SUITE_P(Adapters, CompilerContract,
                         ::testing::Values(Adapter{"mlir", "mlir"}, Adapter{"iree", "iree"}));

TEST(Scenarios, AnInputKeepsItsFileWhereAnEarlierOneIsDropped) {
  const Json scenario = filled_scenario(parse_json(R"({
    "commands": [{"dispatch_graph": {"bindings": [{"id": 1, "resource_ref": "input_0_ref"},
                                                  {"id": 2, "resource_ref": "output_0_ref"}]}}],
    "resources": [{"graph": {"src": "graph.vgf", "uid": "graph"}},
                  {"tensor": {"src": "TEMPLATE_PATH_TENSOR_INPUT_0", "uid": "input_0_ref"}},
                  {"tensor": {"dst": "TEMPLATE_PATH_TENSOR_OUTPUT_0", "uid": "output_0_ref"}}]})"));
  EXPECT_EQ(scenario["resources"][0]["graph"]["src"], "graph.vgf");
  EXPECT_EQ(scenario["resources"][1]["tensor"]["src"], "input-1.npy");
  EXPECT_EQ(scenario["resources"][2]["tensor"]["dst"], "output-0.npy");
}

class ScenarioContract : public Contract {};

TEST_P(ScenarioContract, GraphsShareALaunchAndGoAloneIfThatFails) {
  for (const char* copy : {"a", "b", "c"}) {
    fs::create_directories(at("copies"));
    fs::copy(folder_of(kLegal), Path(at("copies")) / copy);
  }
  const auto launches = [&](const char* behaviour) {
    fs::remove(at("answers/launches"));
    const std::vector<std::string> arguments{"run", at("copies"), "--impl", "vulkan", "-j", "1"};
    EXPECT_EQ(report_of(0, arguments, environment(behaviour))["passed"], 3);
    return std::ranges::count(read_file(at("answers/launches")), '\n');
  };
  EXPECT_EQ(launches("valid"), 1);
  EXPECT_GT(launches("lonely"), 3);
}

TEST_P(ScenarioContract, AnOutputThatIsCalledUnsignedCountsByItsBits) {
  const Tensor right = read_tensor(at("answers/valid.npy"));
  ASSERT_LT(std::min({right.number(0), right.number(1), right.number(2)}), 0);
  replace_file(at("answers/unsigned.npy"), serialize_npy(right.reinterpreted(DType::UInt8)));
  expect(kLegal, "unsigned", "pass");
}

TEST_P(ScenarioContract, ALackOfVariablesIsNoRefusal) {
  expect(kLegal, "stateless", "skip", "it has no variables");
}

INSTANTIATE_TEST_SUITE_P(Adapters, ScenarioContract,
                         ::testing::Values(Adapter{"vulkan", "vulkan"}));

class PassContract : public Contract {};

TEST_P(PassContract, APassMustLeaveTheGraphLegal) {
  expect(kLegal, "valid", "pass");
  expect(kLegal, "spoiling", "fail", "is not legal");
}

TEST_P(PassContract, ARefusalInAPackIsLaidToItsTestWithoutHalving) {
  std::vector<std::string> arguments{"gen", "-o", at("many"), "--name", "clz_3_i32"};
  for (int size = 1; size < 32; ++size)
    arguments.insert(arguments.end(),
                     {"--name", fmt::format("{}_{}_i32", size < 9 ? "abs" : "sub", size)});
  call(0, arguments);
  const std::string said =
      call(1, {"run", at("many"), "--impl", GetParam().implementation, "--compile-only", "-j", "1"},
           environment("blaming"));
  EXPECT_TRUE(contains(said, "clz_3_i32"));
  EXPECT_TRUE(contains(said, "31 passed, 1 failed"));
  // Halving down to one of 32 would take five more packs, each with several launches.
  EXPECT_LT(std::ranges::count(read_file(at("answers/launches")), '\n'), 12);
}

INSTANTIATE_TEST_SUITE_P(Adapters, PassContract,
                         ::testing::Values(Adapter{"mlir", "mlir:canonicalize"}));

}  // namespace
}  // namespace tosavec::testing
