#include <cmath>

#include "support.h"
#include "tosavec/core/formats/description.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/formats/versions/change_version.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/cases.h"
#include "tosavec/harness/jobs/test_conversion.h"
#include "tosavec/harness/judge/compare.h"

namespace tosavec::testing {
namespace {

using enum DType;

constexpr const char* kOldGraph = R"({
  version: {_major: 0, _minor: 50, _patch: 0, _draft: false},
  blocks: [{name: "main",
    operators: [{op: "CLAMP", attribute_type: "ClampAttribute", attribute: {min_fp: 0.0000001, max_fp: 6.0}, inputs: ["x"], outputs: ["y"]}],
    tensors: [{name: "x", shape: [2], type: "FP32", data: []}, {name: "y", shape: [2], type: "FP32"}],
    inputs: ["x"], outputs: ["y"]}]
})";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string canonical(const std::string& text) {
  return transcode_graph(text, Encoding::Text, Encoding::Text);
}

std::string refusal(const std::string& text) {
  return error_of([&] { parse_graph(text, Encoding::Text); });
}

TEST(GraphFiles, TextAndBinaryLoseNothing) {
  const std::string text = canonical(kOldGraph);
  EXPECT_TRUE(contains(text, "min_fp: 1e-07,"));
  EXPECT_TRUE(contains(text, "max_fp: 6.0\n"));
  EXPECT_TRUE(contains(text, "data: [\n\n"));
  EXPECT_EQ(transcode_graph(transcode_graph(text, Encoding::Text, Encoding::Binary),
                            Encoding::Binary, Encoding::Text),
            text);
}

TEST(GraphFiles, AreReadAsPeopleSaveThem) {
  const std::string text = kOldGraph;
  for (const std::string& variant :
       {"\xEF\xBB\xBF" + text, replaced(text, "\n", "\r\n"), replaced(text, "shape:", "\"shape\":"),
        replaced(text, "\"FP32\"", "8"), replaced(text, "\"FP32\"", "FP32"),
        replaced(text, R"(op: "CLAMP", attribute_type: "ClampAttribute",)", "")
            .insert(text.find("op: "), R"(attribute_type: "ClampAttribute", op: "CLAMP",)")}) {
    EXPECT_EQ(canonical(variant), canonical(text)) << variant;
  }
}

TEST(GraphFiles, ErrorsNameThePlaceAndTheCause) {
  EXPECT_TRUE(
      contains(refusal(replaced(kOldGraph, "shape: [2], type", "shape: [2] type")), "line 5"));
  EXPECT_TRUE(contains(refusal(replaced(kOldGraph, "data: []", "data: [1, 2]")),
                       "tensor 'x': FP32[2] takes 8 bytes but its data has 2"));
  EXPECT_TRUE(
      contains(refusal(replaced(kOldGraph, "name: \"y\"", "name: \"x\"")), "declared twice"));
  EXPECT_TRUE(
      contains(refusal(replaced(kOldGraph, "_minor: 50", "_minor: 90")), "0.90 is not supported"));
}

TEST(GraphFiles, NoTruncationIsReadAsAnotherGraph) {
  const std::string bytes =
      serialize_graph(generate_case("rescale_2x3_i8_outi8", {}).test.graph, Encoding::Binary);
  for (size_t size = 0; size < bytes.size(); ++size) {
    try {
      // Only the padding at the end can go unnoticed.
      EXPECT_EQ(
          serialize_graph(parse_graph(bytes.substr(0, size), Encoding::Binary), Encoding::Binary),
          bytes);
      EXPECT_GE(size + 8, bytes.size());
    } catch (const Error& error) {
      EXPECT_STRNE(error.what(), "");
    }
  }
}

TEST(GraphFiles, AMissingVersionIsInferredOrAskedFor) {
  const std::string bare =
      replaced(kOldGraph, "_major: 0, _minor: 50, _patch: 0, _draft: false", "");
  EXPECT_EQ(parse_graph(bare, Encoding::Text).version.release(), 50);
  EXPECT_EQ(parse_graph(replaced(bare, "FP32", "FLOAT"), Encoding::Text).version.release(), 40);
  EXPECT_EQ(parse_graph(bare, Encoding::Text, Version{0, 41}).version.release(), 41);
  EXPECT_TRUE(contains(refusal(replaced(bare, "min_fp", "least")), "--spec"));
}

TEST(GraphFiles, ZeroPointsInTheirOldestPlaceAreRead) {
  const TestCase test{.graph = parse_graph(R"({version: {}, blocks: [{name: "main",
      operators: [{op: "NEGATE", inputs: ["x"], outputs: ["y"], quant_info_type: "UnaryQuantInfo", quant_info: {input_zp: 3, output_zp: 10}}],
      tensors: [{name: "x", shape: [1], type: "INT8"}, {name: "y", shape: [1], type: "INT8"}], inputs: ["x"], outputs: ["y"]}]})",
                                           Encoding::Text),
                      .inputs = {list(Int8, {5})}};
  expect_result(test, {8});
}

TEST(GraphFiles, ASubgraphMayReadTensorsOfItsCaller) {
  TestCase test = generate_case("while_loop_2_i32_iter3", {}).test;
  Block& main = test.graph.main();
  main.add_input("outer", Int32, {2});
  test.inputs = {filled(Int32, {}, 3), list(Int32, {0, 0}), list(Int32, {10, 20}),
                 list(Int32, {1, -2})};
  main.add_constant("step", filled(Int32, {}, 2));
  Block& body = test.graph.blocks.back();
  for (Operator& node : body.operators) {
    if (node.op == Op::Add) node.inputs[1] = body.add_value({.name = "outer", .declared = false});
    if (node.op == Op::Sub) node.inputs[1] = body.add_value({.name = "step", .declared = false});
  }
  test.graph = parse_graph(serialize_graph(test.graph, Encoding::Binary), Encoding::Binary);
  expect_result(test, {12, 16}, 2);
}

TEST(GraphFiles, AnInfiniteIntegerBoundSaturates) {
  const Graph graph =
      one_operator(Op::Clamp, {list(Int8, {1})}, Int8, {.min_val = -HUGE_VAL}, {0, 70}).graph;
  EXPECT_TRUE(contains(serialize_graph(graph, Encoding::Text), "min_int: -2147483648"));
}

TEST(GraphFiles, PackInt4AndInt48) {
  Graph graph;
  graph.main().outputs = {graph.main().add_constant("a", list(Int4, {-1, 2, -7})),
                          graph.main().add_constant("b", list(Int48, {-2}))};
  std::string text = serialize_graph(graph, Encoding::Text);
  const Graph read = parse_graph(text, Encoding::Text);
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
  EXPECT_TRUE(contains(text, "data:[47,9]"));
  EXPECT_TRUE(contains(text, "data:[254,255,255,255,255,255]"));
  EXPECT_EQ(numbers(read.main().values[0].data), (Numbers{-1, 2, -7}));
  EXPECT_EQ(numbers(read.main().values[1].data), Numbers{-2});
}

TEST(Versions, AnUpgradeKeepsTheResults) {
  for (const char* name : {"fully_connected_3x5_i8xi4_acci32", "rescale_7_u8_outi16_sc1_dr0_pc1",
                           "pad_2x3_bf16_pad1021", "softmax_3x9_qu8"}) {
    const TestCase old = generate_case(name, {{0, 70}}).test;
    const TestCase upgraded = change_version(old, {});
    EXPECT_EQ(upgraded.graph.version, Version{});
    expect_result(upgraded, numbers(upgraded.expected_outputs[0]));
  }
}

TEST(Versions, NameWhatTheyCannotExpress) {
  const auto refused = [](const char* name, const Version& from, const Version& to) {
    return error_of([&] { change_version(generate_case(name, {from}).test, to); });
  };
  EXPECT_TRUE(contains(refused("cos_3_f32", {}, {0, 80}), "TOSA 0.80 cannot express this COS"));
  EXPECT_TRUE(contains(refused("maximum_3_f32_modeI", {}, {0, 70}), "nan_mode"));
  EXPECT_TRUE(contains(refused("negate_3_i8_dyn", {}, {0, 70}), "must be a constant"));
  EXPECT_TRUE(contains(refused("dim_3x4_i8_axis1", {0, 80}, {}), "DIM"));
  EXPECT_TRUE(contains(refused("logical_left_shift_64_i8_is", {0, 70}, {}), "ShiftOutOfRange"));
}

std::string npy(const std::string& descr, const std::string& order, const std::string& data,
                char version = 1) {
  const std::string header =
      "{'descr': '" + descr + "', 'fortran_order': " + order + ", 'shape': (2, 2), }\n";
  std::string bytes = std::string("\x93NUMPY") + version + '\0' + static_cast<char>(header.size()) +
                      std::string(version == 1 ? 1 : 3, '\0');
  return bytes + header + data;
}

TEST(TensorFiles, EveryFormOfNpyGivesTheSameTensor) {
  using namespace std::string_literals;
  const Graph graph = one_operator(Op::BitwiseNot, {filled(Int8, {2, 2}, 0)}, Int8).graph;
  const auto read = [&](const std::string& bytes) {
    return numbers(from_file_type(parse_npy(bytes), graph, 0));
  };
  for (const std::string& bytes :
       {npy("|i1", "False", "\1\2\3\xFF"), npy("|i1", "True", "\1\3\2\xFF", 2),
        npy(">i2", "False", "\0\1\0\2\0\3\xFF\xFF"s, 3)}) {
    EXPECT_EQ(read(bytes), (Numbers{1, 2, 3, -1}));
  }
  EXPECT_TRUE(contains(error_of([&] { read(npy("|u1", "False", "\1\2\3\xFF")); }),
                       "tensor 'in0' should be INT8[2, 2] but the file holds uint8[2, 2], whose "
                       "element [1, 1] is 255"));
  EXPECT_TRUE(contains(error_of([&] { read(npy("|i1", "False", "\1\2\3")); }), "3 bytes of data"));
  EXPECT_TRUE(contains(error_of([&] {
                         read(serialize_npy(list(Int8, {1, 2, 3, 4})));
                       }),
                       "holds int8[4]"));
}

TEST(TensorFiles, JsonKeepsSpecialValues) {
  const Tensor values = tensor(Bf16, {2, 3}, {NAN, HUGE_VAL, -HUGE_VAL, -0.0, 0x1p-133, 1.5});
  EXPECT_TRUE(same_values(parse_json_tensor(serialize_json_tensor(values)), values));
  EXPECT_EQ(numbers(parse_json_tensor(R"({"data": [-3.0, 4], "type": "int8"})")), (Numbers{-3, 4}));
  EXPECT_TRUE(contains(error_of([] { parse_json_tensor(R"({"type": "int8", "data": [0.5]})"); }),
                       "element [0] is 0.5"));
  EXPECT_TRUE(contains(
      error_of([] { parse_json_tensor(R"({"type": "int8", "data": [[1, 2], [3]]})"); }), "ragged"));
  EXPECT_TRUE(contains(error_of([] { parse_json_tensor(R"({"type": "int8", "data": [1, 200]})"); }),
                       "element [1] is 200"));
  EXPECT_TRUE(contains(error_of([] { parse_json_tensor(std::string(100000, '[')); }),
                       "nested more than 64"));
}

TEST(Descriptions, ErrorsNameTheKey) {
  EXPECT_TRUE(contains(
      error_of([] { parse_description(R"({"tosa_file": "a", "ifm_name": "x"})"); }), "'ifm_name'"));
  EXPECT_TRUE(
      contains(error_of([] { parse_description(R"({"tosa_file": "a", "ofm_name": ["x"]})"); }),
               "'ofm_file' has 0"));
  EXPECT_EQ(parse_description("\xEF\xBB\xBF{\"tosa_file\": \"a b\"}\r\n").tosa_file, "a b");
}

}  // namespace
}  // namespace tosavec::testing
