#include "program.h"
#include "support.h"

namespace tosavec::testing {
namespace {

TEST_F(Program, InspectsAFolderOrItsGraph) {
  const std::string test = make_test();
  const Json report = report_of(0, {"inspect", test});
  EXPECT_EQ(report["operators"], parse_json(R"({"ADD": 1})"));
  EXPECT_EQ(report_of(0, {"inspect", test + "/test.json"}), report);
  const std::string text = call(0, {"inspect", test});
  EXPECT_TRUE(contains(text, ": INT32[2, 3]\n"));
  EXPECT_TRUE(contains(text, "tosa-pro-int or tosa-pro-fp\n"));
  EXPECT_TRUE(contains(call(2, {"inspect", at("missing.tosa")}), "missing.tosa"));
}

TEST_F(Program, WritesASuiteFromAGraph) {
  const std::string test = make_test();
  EXPECT_EQ(report_of(0, {"gen", "--from", test, "-o", at("layers")})["written"], 2);
  EXPECT_TRUE(fs::exists(at("layers/layers/add/add_n000_2x3_i32_extreme/test.tosa")));
  EXPECT_EQ(report_of(0, {"run", at("layers"), "--impl", "oracle"})["passed"], 2);
  EXPECT_EQ(report_of(0, {"gen", "--from", test, "-o", at("layers")})["unchanged"], 2);
  EXPECT_EQ(report_of(0, {"gen", "--from", test, "-o", at("layers"), "--seed", "1"})["written"], 2);
  EXPECT_TRUE(contains(call(2, {"gen", "--from", test, "--spec", "0.80", "--dry-run"}), "convert"));
}

TEST_F(Program, ASuiteFromAGraphKeepsToTheDevice) {
  const std::string test = make_test();
  const auto gen = [&](int status, const std::string& config) {
    replace_file(at("device.json"), config);
    return call(status, {"gen", "--from", test, "--config", at("device.json"), "--dry-run"});
  };
  EXPECT_TRUE(contains(gen(0, R"({"max_elements": 6})"), "add_n000"));
  EXPECT_TRUE(contains(gen(2, R"({"max_elements": 5})"), "no layer passes"));
  EXPECT_TRUE(contains(gen(2, R"({"ops": ["SUB"]})"), "no layer passes"));
}

TEST_F(Program, ASuiteFromAGraphKeepsPatternsWholeAndEachWeightOnce) {
  const auto suite_of = [&](const std::string& name) {
    call(0, {"gen", "--name", name, "-o", at(name)});
    call(0, {"gen", "--from", at(name), "-o", at(name + "-suite")});
    call(0, {"run", at(name + "-suite")});
    return call(0, {"gen", "--from", at(name), "--dry-run"});
  };
  const std::string attention = suite_of("model_attention-add_f32_3x5x38");
  EXPECT_TRUE(contains(attention, "fused/softmax_n002-009_"));
  EXPECT_TRUE(contains(attention, "fused/attention_n000-010_"));
  EXPECT_TRUE(contains(suite_of("model_layernorm-root_f32_3x5x38"), "fused/norm_n000-010_"));

  const std::string name = "model_convnorm-folded_f32_1x4x64";
  suite_of(name);
  const auto weights = contents(at(name + "-suite/weights"));
  ASSERT_EQ(weights.size(), 1);
  for (const auto& [file, bytes] : contents(at(name + "-suite/layers")))
    EXPECT_LT(bytes.size(), 1 << 14) << file;
  call(0, {"convert", at(name + "-suite"), at("whole"), "--spec", "1.0"});
  fs::remove_all(at(name + "-suite/weights"));
  call(0, {"run", at("whole")});
  EXPECT_TRUE(contains(call(2, {"run", at(name + "-suite")}), "has no data"));
}

TEST_F(Program, ResultsGoByPositionToo) {
  const std::string test = make_test();
  const std::string right = test + "/Conformance-result-0.npy";
  call(0, {"verify", test, "--result", right});
  call(1, {"verify", test, "--result", test + "/input-0.npy"});
  EXPECT_TRUE(contains(call(2, {"verify", test, "--result", right, "--result", right}),
                       "no output is left"));
}

TEST_F(Program, ATwinShowsWhereAccuracyIsLost) {
  const auto network = [&](const std::string& type) {
    std::string text = R"(func.func @main(%x: tensor<512xT>) -> tensor<512xT> {
  %big = "tosa.const"() {values = dense<1024.0> : tensor<1xT>} : () -> tensor<1xT>
  %a = tosa.tanh %x : (tensor<512xT>) -> tensor<512xT>
  %b = tosa.add %a, %big : (tensor<512xT>, tensor<1xT>) -> tensor<512xT>
  %c = tosa.sub %b, %big : (tensor<512xT>, tensor<1xT>) -> tensor<512xT>
  %d = tosa.abs %c : (tensor<512xT>) -> tensor<512xT>
  return %d : tensor<512xT>
})";
    substitute(text, "T", type);
    replace_file(at(type + ".mlir"), text);
    return at(type + ".mlir");
  };
  for (const auto& [first, second] : {std::pair{"f32", "f16"}, {"f16", "f32"}}) {
    const Json layers = report_of(0, {"diff", network(first), "--layers", "--against",
                                      network(second)})["tests"][0]["layers"];
    ASSERT_EQ(layers.size(), 4);
    EXPECT_EQ(layers[2]["operator"], "SUB f16");
    EXPECT_GT(layers[2]["lost_db"], 50);
    EXPECT_LT(layers[2]["snr_db"], 20);
    EXPECT_LT(layers[3]["lost_db"], 1);
  }
}

TEST_F(Program, ConstantsThatBreakARequireAreNotLaidToMadeUpData) {
  replace_file(at("g.mlir"), R"(func.func @main(%t: tensor<1x5x2xf32>) -> tensor<1x2x2xf32> {
  %i = "tosa.const"() {values = dense<[[4, 5]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  %y = tosa.gather %t, %i : (tensor<1x5x2xf32>, tensor<1x2xi32>) -> tensor<1x2x2xf32>
  return %y : tensor<1x2x2xf32>
})");
  EXPECT_EQ(report_of(1, {"run", at("g.mlir")})["tests"][0]["verdict"], "unpredictable");
}

}  // namespace
}  // namespace tosavec::testing
