#include "tosavec/core/unknown_sizes.h"

#include "program.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/validate.h"
#include "tosavec/oracles/oracle.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec::testing {
namespace {

constexpr const char* kAddition = R"(
  func.func @f(%a: tensor<?x3xf32>, %b: tensor<11x?xf32>) -> tensor<*xf32> {
    %0 = tosa.add %a, %b : (tensor<?x3xf32>, tensor<11x?xf32>) -> tensor<*xf32>
    %s = tosa.const_shape {values = dense<[-1]> : tensor<1xindex>} : () -> !tosa.shape<1>
    %1 = tosa.reshape %0, %s : (tensor<*xf32>, !tosa.shape<1>) -> tensor<?xf32>
    %t = tosa.const_shape {values = dense<4> : tensor<1xindex>} : () -> !tosa.shape<1>
    %2 = tosa.slice %1, %t, %s : (tensor<?xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<*xf32>
    return %2 : tensor<*xf32>
  })";

TEST(UnknownSizes, FollowFromTheInputs) {
  const Graph graph = MlirFile("f", kAddition).read();
  const Graph sized = resolve_sizes(graph, {{1, 3}, {11, 3}});
  EXPECT_TRUE(validate(sized).valid());
  EXPECT_EQ(sized.main().values[sized.main().outputs[0]].shape, Shape{29});
  EXPECT_EQ(validate(resolve_sizes(graph, {{2, 3}, {11, 3}})).rule, "BroadcastShapesMismatch");
  EXPECT_TRUE(contains(error_of([&] {
                         resolve_sizes(graph, {{1, 4}, {11, 3}});
                       }),
                       "tensor 'a' should have"));
}

TEST(UnknownSizes, AreResolvedByARunAndRefusedByValidation) {
  const Graph graph = MlirFile("f", kAddition).read();
  EXPECT_THROW(validate(graph), Unsupported);
  const Tensors inputs{filled(DType::Fp32, {1, 3}, 1), filled(DType::Fp32, {11, 1}, 2)};
  EXPECT_EQ(numbers(oracle::run(graph, inputs).outputs.at(0)), Numbers(29, 3));
}

TEST(UnknownSizes, ThatDependOnDataGetNoVerdict) {
  const Graph graph =
      MlirFile("f", R"(func.func @f(%c: tensor<i1>, %a: tensor<?xi8>, %b: tensor<?xi8>) {
    %0 = tosa.cond_if %c -> (tensor<?xi8>) { tosa.yield %a : tensor<?xi8> } else { tosa.yield %b : tensor<?xi8> }
    return })")
          .read();
  EXPECT_TRUE(validate(resolve_sizes(graph, {{}, {2}, {2}})).valid());
  EXPECT_THROW(resolve_sizes(graph, {{}, {2}, {3}}), Unsupported);
}

TEST_F(Program, FindsEverySizeThatWasHidden) {
  call(0, {"gen", "--size", "smoke", "--kind", "positive", "--shard", "2/2", "-o", at("suite")});
  size_t hidden_count = 0;
  for (const TestLocation& location : find_tests({at("suite")})) {
    // The tests of the other shards are listed too.
    if (!fs::exists(location.file)) continue;
    const StoredTest test = read_test(location, {});
    const Graph hidden = hide_sizes(test.graph, Hidden::AllSizes);
    hidden_count += has_unknown_sizes(hidden) ? 1 : 0;
    std::vector<Shape> shapes;
    for (const Tensor& input : test.inputs) shapes.push_back(input.shape());
    const Graph found = resolve_sizes(hidden, shapes);
    for (size_t i = 0; i < found.blocks.size(); ++i) {
      EXPECT_TRUE(std::ranges::equal(found.blocks[i].values, test.graph.blocks[i].values, {},
                                     &Value::shape, &Value::shape))
          << test.name;
    }
  }
  EXPECT_GT(hidden_count, 150);
}

TEST_F(Program, TakesUnknownSizesFromDataOrFlags) {
  replace_file(at("f.mlir"), kAddition);
  call(0, {"convert", at("f.mlir"), at("f.tosa")});
  call(0, {"convert", at("f.tosa"), at("again.mlir")});
  EXPECT_TRUE(contains(read_file(at("again.mlir")), "tensor<?x3xf32>"));
  replace_file(at("a.npy"), serialize_npy(filled(DType::Fp32, {11, 3}, 1)));
  for (const std::string& file : {at("f.tosa"), at("again.mlir")}) {
    EXPECT_TRUE(contains(call(0, {"run", file}), "took 1 for the unknown sizes"));
    call(0, {"diff", file, "--input", at("a.npy"), "--shape", "b=11x3"});
    EXPECT_TRUE(contains(call(1, {"run", file, "--unknown-size", "2"}), "BroadcastShapesMismatch"));
  }
  EXPECT_TRUE(
      contains(call(2, {"run", at("f.mlir"), "--shape", "c=1"}), "inputs are 'a' FP32[-1, 3]"));
}

TEST_F(Program, FindsALastSizeApartFromTheOthers) {
  replace_file(at("f.mlir"), R"(func.func @f(%a: tensor<?x?xf32>) {
      %0 = tosa.abs %a : (tensor<?x?xf32>) -> tensor<3x5xf32>
      return })");
  EXPECT_TRUE(contains(call(0, {"run", at("f.mlir")}),
                       "took 3 for the unknown sizes of its inputs, and 5"));
}

TEST_F(Program, GivesAVerdictThatNoSizeOrDataCouldChange) {
  for (const auto& [input, output] : {std::pair{"?x2", "0x2"}, {"30000x30000", "30000x30000"}}) {
    replace_file(at("f.mlir"), fmt::format(R"(func.func @f(%a: tensor<{0}xf32>) {{
      %0 = tosa.abs %a : (tensor<{0}xf32>) -> tensor<{1}xf32>
      return }})",
                                           input, output));
    EXPECT_NE(report_of(1, {"run", at("f.mlir")})["tests"][0].value("verdict", "valid"), "valid")
        << input;
  }
}

TEST_F(Program, GivesNoVerdictOnSizesThatItChoseItself) {
  const auto graph_of = [&](const std::string& type) {
    replace_file(at("f.mlir"), fmt::format(R"(func.func @f(%a: tensor<?x?x2x{0}>) {{
      %0 = tosa.abs %a : (tensor<?x?x2x{0}>) -> tensor<3x5x2x{0}>
      return }})",
                                           type));
    return at("f.mlir");
  };
  const ProcessResult unsized =
      run_process({TOSAVEC_PROGRAM, "run", graph_of("f32")}, std::chrono::seconds(60));
  EXPECT_TRUE(contains(unsized.output, "0 passed, 0 failed, 1 skipped"));
  call(0, {"run", graph_of("f32"), "--shape", "a=3x5x2"});
  EXPECT_TRUE(contains(call(1, {"run", graph_of("i8")}), "WrongInputType"));
}

}  // namespace
}  // namespace tosavec::testing
