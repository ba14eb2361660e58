// One contract for every kind of implementation: the same behaviour of a tool gets the same
// judgement. The tools are the fakes of tests/fakes.

#include "program.h"
#include "tosavec/core/formats/tensor_file.h"

namespace tosavec::testing {
namespace {

struct Adapter {
  const char* name;
  const char* implementation;
  /// What is said of a result that cannot be read.
  const char* on_garbage = "left no usable result";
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
    for (const char* tool : {"simulator", "tosa_reference_model", "mlir-opt-22", "mlir-runner-22",
                             "iree-compile", "iree-run-module"})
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
    // Where the only test is skipped, nothing has run.
    const std::map<std::string, int> exit_statuses{{"pass", 0}, {"fail", 1}, {"skip", 2}};
    const Json report = report_of(exit_statuses.at(status),
                                  {"run", folder_of(test), "--impl", GetParam().implementation,
                                   "--timeout", behaviour == "hang" ? "1" : "60"},
                                  {"BEHAVIOUR=" + behaviour, "ANSWERS=" + at("answers"),
                                   "PATH=" + at("bin") + ":/usr/bin:/bin"});
    const Json& result = report.at("tests").at(0);
    EXPECT_EQ(result["status"], status) << result;
    EXPECT_TRUE(contains(result.value("reason", ""), words));
  }

 private:
  [[nodiscard]] std::string folder_of(const char* test) const {
    return at("suite/operators/ew_unary/bitwise_not/") + test;
  }

  void write_answer(const std::string& behaviour, const Tensor& answer) const {
    replace_file(at("answers/" + behaviour + ".npy"), serialize_npy(answer));
    replace_file(at("answers/" + behaviour + ".bin"), {answer.data<char>(), answer.byte_size()});
  }
};

TEST_P(Contract, JudgesEachBehaviourOfATool) {
  expect(kLegal, "valid", "pass");
  expect(kLegal, "wrong", "fail", "element [0]");
  expect(kLegal, "error", "fail", "error");
  expect(kLegal, "unsupported", "skip");
  expect(kLegal, "crash", "fail", "crashed");
  expect(kLegal, "hang", "fail", "timed out");
  expect(kLegal, "garbage", "fail", GetParam().on_garbage);
  expect(kIllegal, "error", "pass");
  expect(kIllegal, "valid", "fail");
}

// A plugin's results are memory of ours, so its garbage is a status that does not exist.
INSTANTIATE_TEST_SUITE_P(Adapters, Contract,
                         ::testing::Values(Adapter{"cmd", "cmd:simulator {desc} {out}"},
                                           Adapter{"plugin", "plugin:" FAKE_PLUGIN, "12345"},
                                           Adapter{"refmodel", "refmodel"}, Adapter{"mlir", "mlir"},
                                           Adapter{"iree", "iree"}));

class CompilerContract : public Contract {};

TEST_P(CompilerContract, NeitherASyntaxErrorNorSilenceIsARefusal) {
  expect(kIllegal, "syntax", "skip", "cannot read the graph");
  expect(kLegal, "syntax", "fail", "cannot read the graph");
  expect(kIllegal, "silent", "fail", "gave no reason");
  expect(kLegal, "silent", "fail", "gave no reason");
}

INSTANTIATE_TEST_SUITE_P(Adapters, CompilerContract,
                         ::testing::Values(Adapter{"mlir", "mlir"}, Adapter{"iree", "iree"}));

class PassContract : public Contract {};

TEST_P(PassContract, APassMustLeaveTheGraphLegal) {
  expect(kLegal, "valid", "pass");
  expect(kLegal, "spoiling", "fail", "is not legal");
}

INSTANTIATE_TEST_SUITE_P(Adapters, PassContract,
                         ::testing::Values(Adapter{"mlir", "mlir:canonicalize"}));

}  // namespace
}  // namespace tosavec::testing
