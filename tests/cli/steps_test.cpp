// Graphs that are called several times.

#include "program.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/jobs/jobs.h"

namespace tosavec::testing {
namespace {

constexpr const char* kCache =
    R"(func.func @main(%x: tensor<1xi32>, %cache: tensor<3xi32>) -> (tensor<1xi32>, tensor<3xi32>) {
  %one = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %two = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %old = tosa.slice %cache, %one, %two : (tensor<3xi32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xi32>
  %new = tosa.concat %old, %x {axis = 0 : i32} : (tensor<2xi32>, tensor<1xi32>) -> tensor<3xi32>
  %sum = tosa.reduce_sum %new {axis = 0 : i32} : (tensor<3xi32>) -> tensor<1xi32>
  return %sum, %new : tensor<1xi32>, tensor<3xi32>
})";
constexpr const char* kStateful = "state_sub-abs_f32-f32-f32";

class SeveralSteps : public Program {
 protected:
  void save(const std::string& name, const Numbers& values) const {
    replace_file(at(name), serialize_npy(list(DType::Int32, values)));
  }

  /// A test folder whose token is 1, then 10, and then stays.
  [[nodiscard]] std::string decoder() const {
    replace_file(at("test/test.mlir"), kCache);
    replace_file(
        at("test/desc.json"),
        R"({"tosa_file": "test.mlir", "ifm_name": ["x", "cache"], "ifm_file": ["x.npy", "cache.npy"]})");
    replace_file(at("test/steps.json"), R"({"steps": 3, "carry": ["result-1=cache"]})");
    save("test/x.npy", {1});
    save("test/cache.npy", {0, 0, 0});
    save("test/step-2/x.npy", {10});
    return at("test");
  }

  [[nodiscard]] std::string stateful() const {
    call(0, {"gen", "--name", kStateful, "-o", at("suite")});
    return at("suite/graphs/state/sub/") + kStateful;
  }
};

TEST_F(SeveralSteps, OutputsFeedTheNextStep) {
  call(0, {"run", decoder(), "-o", at("out")});
  EXPECT_EQ(numbers(read_tensor(at("out/step-3/result-1.npy"))), (Numbers{1, 10, 10}));
  call(0, {"verify", at("test"), "--results", at("out")});
  save("out/step-2/result-1.npy", {1, 10, 0});
  EXPECT_TRUE(contains(call(1, {"verify", at("test"), "--results", at("out")}), "step 2 of 3: "));
  fs::remove_all(at("out/step-2"));
  EXPECT_TRUE(contains(call(1, {"verify", at("test"), "--results", at("out")}),
                       "step 2 of 3: there is no result"));

  call(0, {"run", at("test"), "--steps", "2", "--carry", "1=1", "--carry", "0=x", "-o", at("fed")});
  EXPECT_EQ(numbers(read_tensor(at("fed/step-2/result-1.npy"))), (Numbers{0, 1, 1}));
}

TEST_F(SeveralSteps, MistakesAreNamed) {
  const std::string test = decoder();
  EXPECT_TRUE(
      contains(call(2, {"run", test, "--carry", "0=cache"}), "does not fit the input 'cache'"));
  EXPECT_TRUE(contains(call(2, {"run", test, "--carry", "sum=x"}), "should be OUTPUT=INPUT"));
  EXPECT_TRUE(
      contains(call(2, {"run", test, "--steps", "1", "--carry", "1=1"}), "--carry needs --steps"));
  EXPECT_TRUE(contains(call(2, {"export", test, "-o", at("board")}), "several steps"));
  save("test/step-3/token.npy", {2});
  EXPECT_TRUE(contains(call(2, {"run", test}), "token.npy: this is the file of no input"));
}

TEST_F(SeveralSteps, AFaultOfALaterStepIsNamedAndReduced) {
  // It goes wrong once its cache is full.
  const std::string device =
      script("'" TOSAVEC_PROGRAM
             "' run \"$1\" -o \"$2\" >/dev/null || exit 2\n"
             "tail -c 12 \"${1%/*}/cache.npy\" | od -An -td4 | grep -q '0 *1 *10' || exit 0\n"
             "cp \"${1%/*}/cache.npy\" \"$2/result-1.npy\"");
  const std::string test = decoder();
  call(0, {"diff", test, "--a", device, "--steps", "2"});
  EXPECT_TRUE(contains(call(1, {"diff", test, "--a", device}), "step 3 of 3: "));
  call(0, {"reduce", test, "--a", device, "-o", at("small")});
  EXPECT_FALSE(fs::exists(at("small/steps.json")));
  call(1, {"diff", at("small"), "--a", device});
}

TEST_F(SeveralSteps, VariablesAreKeptByEveryKindOfImplementation) {
  const std::string test = stateful();
  for (const char* implementation :
       {"executor", "plugin:" GRAPH_PLUGIN, "cmd:" SIMULATOR " {desc} {out}"})
    EXPECT_EQ(report_of(0, {"diff", test, "--a", implementation})["tests"][0]["reason"],
              "in each of 3 steps");
  call(0, {"run", test, "-o", at("out")});
  EXPECT_FALSE(
      identical(read_tensor(at("out/result-0.npy")), read_tensor(at("out/step-2/result-0.npy"))));
  call(0, {"verify", test, "--results", at("out")});
  // Without its state, a wrong result may follow from a state that conforms.
  fs::remove(at("out/state-of-state.npy"));
  fs::remove(at("out/variable-state.npy"));
  fs::copy_file(at("out/result-0.npy"), at("out/step-2/result-0.npy"),
                fs::copy_options::overwrite_existing);
  call(3, {"verify", test, "--results", at("out"), "--steps", "2"});
}

TEST_F(SeveralSteps, AWriteThatIsDroppedFailsItsOwnStep) {
  class Forgetful : public Implementation {
   public:
    Forgetful() : Implementation({"forgetful"}) {}
    [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
      Graph graph = test.graph;
      std::erase_if(graph.main().operators,
                    [](const Operator& node) { return node.op == Op::VariableWrite; });
      return {Executor().run(graph, test.inputs, options)};
    }
  };
  const Forgetful forgetful;
  const Request request(Job::Run, {{"path", {stateful()}}});
  const ReportEntry entry = run_job(request, {{&forgetful}}).tests.at(0);
  EXPECT_TRUE(entry.failed());
  EXPECT_TRUE(contains(entry.reason, "step 1 of 3: "));
}

}  // namespace
}  // namespace tosavec::testing
