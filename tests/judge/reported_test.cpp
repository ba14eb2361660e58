// What the judge has found reaches the user, on each way that results come in.

#include "program.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/reports/report.h"
#include "tosavec/testcase/manifest.h"
#include "transformer.h"
#include "variants.h"

namespace tosavec::testing {
namespace {

/// Its operators can be observed, and give zeros.
class DeadKernels : public Implementation {
 public:
  DeadKernels() : Implementation({"dead", {.observable = true}}) {}

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const auto compute = [](const OpView& /*view*/, const OpCall& call) {
      call.out[0] = Tensor::zeros(call.out[0].type(), call.out[0].shape());
    };
    return {interpret(test.graph, test.inputs, compute, options)};
  }
};

/// Zeros lie within its bound.
TestCase wide_linear_layer() {
  LayerStack stack(DType::Fp16, {1, 1, 768});
  return stack.ending_in(stack.linear(stack.input()));
}

TEST(Reported, AnObservedOperatorWithoutEvidenceLeavesItsTestUndecided) {
  EXPECT_TRUE(assess(wide_linear_layer(), DeadKernels()).undecided());
}

TEST(Reported, ALayerOnWiderOperandsIsMarkedAndExplained) {
  const Layer layer{.name = "y", .measured = true, .exact = false, .has_other_operands = true};
  EXPECT_TRUE(contains(to_table({layer}), " wider "));
  EXPECT_TRUE(contains(to_table({layer}), "\nwider: it conforms"));
}

using ReportedByTheCommand = Program;

TEST_F(ReportedByTheCommand, APassGivesItsTierAndWhatWouldHaveBeenCaught) {
  const TestCase test = transformer(DType::Fp32, 4, 16, 2);
  write_test_folder(at("test"), test_files(test), Json::object());
  replace_file(at("y.npy"), serialize_npy(scaled_outputs(test, 1 + 1e-6)[0]));
  const Block& block = test.graph.main();
  const std::vector<std::string> command{"verify", at("test"), "--result",
                                         block.values[block.outputs[0]].name + "=" + at("y.npy")};
  EXPECT_TRUE(contains(call(0, command), "(spread); an output that is off by about"));
  const double caught = report_of(0, command)["tests"][0]["caught_error"];
  EXPECT_GT(caught, 1e-6);
  EXPECT_LT(caught, 1e-3);
}

TEST_F(ReportedByTheCommand, ABoardFailsOnlyOnAValueThatTheJudgeFails) {
  write_test_folder(at("test"), test_files(wide_linear_layer()), Json::object());
  call(0, {"export", at("test"), "-o", at("c")});
  const std::string source = read_file(at("c/part-001.c"));
  const std::string id = source.substr(source.find("&test_") + 6, 16);
  const auto expect_status = [&](int status, double value) {
    replace_file(at("log"),
                 fmt::format("tosavec {} FAIL status 0 output 0 wrong 1 first 0 bits {:016x}; \n",
                             id, encode_float(DType::Fp16, value)));
    call(status, {"verify", at("test"), "--log", at("log")});
  };
  expect_status(3, 8);
  expect_status(1, 1000);
}

}  // namespace
}  // namespace tosavec::testing
