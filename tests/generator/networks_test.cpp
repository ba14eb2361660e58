#include <cmath>
#include <cstdlib>
#include <map>

#include "network_builder.h"
#include "planted_faults.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/data/made_inputs.h"
#include "tosavec/generator/network/layer_groups.h"
#include "tosavec/harness/implementations/process/process.h"
#include "tosavec/harness/jobs/inspect_graph.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/suites/network_suite.h"

namespace tosavec::testing {
namespace {

using enum DType;
using Strings = std::vector<std::string>;

Tensor drawn(DType type, const Shape& shape, uint64_t seed) {
  Tensor data(type, shape);
  Random random(seed);
  for (int64_t i = 0; i < data.size(); ++i)
    data.set_number(i, static_cast<double>(random.between(-40, 40)));
  return data;
}

ValueId append_rescale(Graph& graph, ValueId input, DType type, int shift) {
  const DType from = graph.main().values[input].type;
  const auto constant = [&](DType own, double number) {
    return append_constant(graph, list(own, {number}));
  };
  return append(graph, Op::Rescale,
                {input, constant(Int32, 1234567891), constant(Int8, shift),
                 constant(from, from == Int8 ? -5 : 0), constant(type, type == Int8 ? -5 : 0)},
                type, {.rounding_mode = RoundingMode::Double, .scale32 = true});
}

ValueId append_convolution(Graph& graph, ValueId input, int64_t pad, uint64_t seed) {
  const ValueId sums =
      append(graph, Op::Conv2d,
             {input, append_constant(graph, drawn(Int8, {4, 3, 3, 4}, seed)),
              append_constant(graph, drawn(Int32, {4}, seed)),
              append_constant(graph, list(Int8, {-5})), append_constant(graph, list(Int8, {0}))},
             Int32, {.stride = {1, 1}, .pad = Ints(4, pad), .dilation = {1, 1}, .acc_type = Int32});
  return append(graph, Op::Clamp, {append_rescale(graph, sums, Int8, 37)}, Int8,
                {.min_val = -5, .max_val = 127});
}

/// A residual block in INT8: its two RESCALEs to INT8 and its two CLAMPs are alike.
TestCase residual_block() {
  Graph graph;
  const ValueId input = graph.main().add_input("x", Int8, {1, 6, 6, 4});
  const ValueId first = append_convolution(graph, input, 1, 1);
  const ValueId padded =
      append(graph, Op::Pad,
             {first, append_constant(graph, shape_tensor({0, 0, 1, 1, 1, 1, 0, 0})),
              append_constant(graph, list(Int8, {-5}))},
             Int8);
  const ValueId second = append_convolution(graph, padded, 0, 2);
  const ValueId sum = append(
      graph, Op::Add,
      {append_rescale(graph, second, Int32, 11), append_rescale(graph, input, Int32, 12)}, Int32);
  append_rescale(graph, sum, Int8, 50);
  return {.name = "block", .graph = graph, .inputs = {drawn(Int8, {1, 6, 6, 4}, 3)}};
}

Strings listed(const TestCase& network, const TestFilter& filter = {}, Shard shard = {}) {
  SuiteRequest request;
  request.plan.filter = filter;
  request.shard = shard;
  return write_network_suite(network, request).paths;
}

std::vector<StoredTest> suite_of(const TestCase& network) {
  const TemporaryFolder folder;
  SuiteRequest request;
  request.folder = folder.path();
  request.graph_encoding = Encoding::Binary;
  const SuiteResult result = write_network_suite(network, request);
  EXPECT_EQ(result.wrong, Strings{});
  EXPECT_EQ(result.notes, Strings{});
  std::vector<StoredTest> tests;
  for (const TestLocation& location : find_tests({folder.path()}))
    tests.push_back(read_test(location, {}));
  EXPECT_EQ(tests.size(), result.written);
  return tests;
}

bool suite_catches(const std::vector<StoredTest>& suite, const OpView& layer, Planted fault) {
  const FaultyDevice device(layer, fault);
  return std::ranges::any_of(suite, [&](const StoredTest& test) {
    bool has_layer = false;
    for_each_operator(test.graph, {},
                      [&](const OpView& view) { has_layer |= is_same_layer(layer, view); });
    return has_layer && assess(test, device).failed();
  });
}

/// Plants each fault in each layer that can have it, in turn. Returns how many of each kind.
Ints expect_all_faults_caught(const TestCase& network) {
  const std::vector<StoredTest> suite = suite_of(network);
  Ints planted(3);
  for_each_operator(network.graph, {}, [&](const OpView& layer) {
    for (const Planted fault : {Planted::Padding, Planted::Rounding, Planted::ZeroPoint}) {
      if (!is_layer(layer.node) || !can_have(layer, fault)) continue;
      ++planted[static_cast<size_t>(fault)];
      EXPECT_TRUE(suite_catches(suite, layer, fault))
          << network.name << ": fault " << static_cast<int>(fault) << " in " << describe(layer);
    }
  });
  return planted;
}

/// TOSAVEC_NETWORKS may name a folder of further networks.
TEST(NetworkSuites, CatchAFaultInAnyOneLayer) {
  EXPECT_EQ(expect_all_faults_caught(residual_block()), (Ints{2, 5, 7}));
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread sets a variable
  const char* folder = std::getenv("TOSAVEC_NETWORKS");
  if (folder == nullptr) return;
  for (const TestLocation& location : find_tests({folder})) {
    const StoredTest network = read_test(location, {.make_data = make_missing_data});
    fmt::print("{}: faults planted in padding, rounding and zero points: {}\n", network.name,
               join(expect_all_faults_caught(network), ", "));
  }
}

TEST(NetworkSuites, HaveEachDistinctLayerAndEachFusion) {
  Strings expected;
  for (const std::string group :
       {"fused/conv2d_rescale_clamp_pad_n000-003_1x6x6x4_i8",
        "fused/pad_conv2d_rescale_clamp_rescale_add_rescale_n003-010_1x6x6x4_i8",
        "fused/rescale_clamp_rescale_rescale_add_rescale_n005-010_1x6x6x4_i32",
        "layers/add/add_n009_1x6x6x4_i32", "layers/clamp/clamp_n002_1x6x6x4_i8",
        "layers/conv2d/conv2d_n000_1x6x6x4_i8", "layers/conv2d/conv2d_n004_1x8x8x4_i8",
        "layers/pad/pad_n003_1x6x6x4_i8", "layers/rescale/rescale_n001_1x6x6x4_i32",
        "layers/rescale/rescale_n007_1x6x6x4_i8", "layers/rescale/rescale_n008_1x6x6x4_i8",
        "layers/rescale/rescale_n010_1x6x6x4_i32"}) {
    expected.push_back(group + "_extreme");
    expected.push_back(group + "_ordinary");
  }
  EXPECT_EQ(listed(residual_block()), expected);
}

TEST(NetworkSuites, ExtremeDataReachesTheEndsThatAreValid) {
  std::map<std::string, Ints> data;
  for (const StoredTest& test : suite_of(residual_block()))
    data[Path(test.name).filename()] = test.inputs[0].integers();
  EXPECT_EQ(data.at("conv2d_n000_1x6x6x4_i8_ordinary"), residual_block().inputs[0].integers());
  EXPECT_EQ(std::ranges::min(data.at("conv2d_n000_1x6x6x4_i8_extreme")), -128);
  EXPECT_EQ(std::ranges::max(data.at("conv2d_n000_1x6x6x4_i8_extreme")), 127);
  EXPECT_EQ(std::ranges::min(data.at("add_n009_1x6x6x4_i32_extreme")), -(1 << 30));
}

TEST(NetworkSuites, ExtremeDataGivesAConvolutionItsLargestSum) {
  Graph graph;
  const auto constant = [&](const Tensor& data) { return append_constant(graph, data); };
  const Tensor weights = drawn(Fp32, {1, 1, 1, 1000}, 4);
  append(graph, Op::Conv2d,
         {graph.main().add_input("x", Fp32, {1, 1, 1, 1000}), constant(weights),
          constant(list(Fp32, {0})), constant(list(Fp32, {0})), constant(list(Fp32, {0}))},
         Fp32, {.stride = {1, 1}, .pad = Ints(4, 0), .dilation = {1, 1}, .acc_type = Fp32});
  const TestCase network{.graph = graph, .inputs = {filled(Fp32, {1, 1, 1, 1000}, 2)}};
  double largest = 0;
  for (const double weight : numbers(weights)) largest += 2 * std::abs(weight);
  const StoredTest extreme = suite_of(network).at(0);
  EXPECT_EQ(std::abs(extreme.expected_outputs.at(0).number(0)), largest);
}

TEST(NetworkSuites, FiltersAndShardsOnlySelect) {
  const TestCase network = residual_block();
  const Strings all = listed(network);
  Strings joined = listed(network, {}, {1, 2});
  EXPECT_LT(joined.size(), all.size());
  for (const std::string& path : listed(network, {}, {2, 2})) joined.push_back(path);
  std::ranges::sort(joined);
  EXPECT_EQ(joined, all);
  Strings with_pad = all;
  std::erase_if(with_pad,
                [](const std::string& path) { return path.find("pad_") == std::string::npos; });
  EXPECT_EQ(listed(network, {.ops = {Op::Pad}}), with_pad);
  EXPECT_TRUE(contains(error_of([&] { listed(network, {.dtypes = {Fp32}}); }), "no layer passes"));
}

TEST(NetworkSuites, ReachIntoBranchesThatAreNotTaken) {
  const TestCase network = generate_case("cond_if_binary_2x3_i32_cond1", {}).test;
  EXPECT_EQ(
      listed(network),
      (Strings{"layers/add/add_n000_2x3_i32_extreme", "layers/add/add_n000_2x3_i32_ordinary",
               "layers/sub/sub_n001_2x3_i32_extreme", "layers/sub/sub_n001_2x3_i32_ordinary"}));
}

TEST(Inspecting, TellsWhatAGraphHasAndNeeds) {
  const Json report = inspect_graph(residual_block().graph);
  EXPECT_EQ(report["version"], "1.0");
  EXPECT_EQ(report["inputs"],
            parse_json(R"([{"name": "x", "type": "INT8", "shape": [1, 6, 6, 4]}])"));
  EXPECT_EQ(report["operators"]["RESCALE"], 5);
  EXPECT_EQ(report["profiles"], Json(Strings{"tosa-pro-int"}));
  EXPECT_EQ(report["extensions"], Json(Strings{"tosa-ext-doubleround"}));
  EXPECT_EQ(report["level"], "8K");
  EXPECT_EQ(report["verdict"], "valid");
}

TEST(Inspecting, TellsOfLevelsErrorsAndUnknownShapes) {
  Graph graph;
  append(graph, Op::Abs, {graph.main().add_input("x", Fp32, Shape(7, 1))}, Fp32);
  EXPECT_EQ(inspect_graph(graph)["level"], "none");
  graph.main().values.back().type = Int32;
  EXPECT_EQ(inspect_graph(graph)["verdict"], "error");
  graph.main().values.front().ranked = false;
  EXPECT_TRUE(inspect_graph(graph)["inputs"][0]["shape"].is_null());
  EXPECT_TRUE(inspect_graph(graph)["verdict"].is_null());
}

}  // namespace
}  // namespace tosavec::testing
