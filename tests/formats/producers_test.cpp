// Graph files as real exporters write them.
#include <flatbuffers/idl.h>

#include "support.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/flatbuffer/parsed_schema.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"

namespace tosavec::testing {
namespace {

using wire::Layout;

std::string with(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

std::string binary(const std::string& schema, const std::string& json) {
  const auto parser = wire::parse_schema(schema);
  EXPECT_TRUE(parser->ParseJson(json.c_str())) << parser->error_;
  return {reinterpret_cast<const char*>(parser->builder_.GetBufferPointer()),
          parser->builder_.GetSize()};
}

/// y = ABS(c), where `constant` has the other fields of c.
std::string graph_with(const std::string& constant, const std::string& abs_fields = "") {
  return R"({version: {_major: 1, _minor: 0, _patch: 0, _draft: false},
    regions: [{name: "main", blocks: [{name: "main", outputs: ["y"],
      operators: [{op: "CONST", outputs: ["c"]},
                  {op: "ABS", inputs: ["c"], outputs: ["y"], )" +
         abs_fields + R"(}],
      tensors: [{name: "c", type: "INT8", )" +
         constant + R"(},
                {name: "y", type: "INT8", shape: [2]}]}]}]})";
}

const std::string kPlain = graph_with("shape: [2], data: [1, 2]");

Numbers constant_of(const Graph& graph) { return numbers(graph.main().find_value("c")->data); }

TEST(Producers, SurplusBytesAreIgnoredWithOneWarning) {
  EXPECT_TRUE(
      parse_graph(with(kPlain, "2]}", "2, 0, 0, 0, 0, 0, 0]}"), Encoding::Text).warnings.empty());
  const std::string surplus = "data: [7, 8, 9, 9, 9, 9, 9, 9, 9, 9, 9]";
  const Graph graph = parse_graph(
      with(graph_with("shape: [2], " + surplus), "shape: [2]}", "shape: [2], " + surplus + "}"),
      Encoding::Text);
  EXPECT_EQ(constant_of(graph), (Numbers{7, 8}));
  ASSERT_EQ(graph.warnings.size(), 1);
  EXPECT_TRUE(contains(graph.warnings[0], "tensor 'c' and 1 more"));
}

TEST(Producers, DataMayFollowTheFlatBuffer) {
  const std::string json = graph_with("shape: [2], offset: 1000, size: 2");
  std::string bytes = binary(wire::schema_text(Layout::V110), json);
  EXPECT_TRUE(contains(error_of([&] { parse_graph(bytes, Encoding::Binary); }),
                       "tensors[0]: its 2 bytes at offset 1000 do not fit"));
  bytes.resize(1000);
  bytes += "\x05\xFE";
  EXPECT_EQ(constant_of(parse_graph(bytes, Encoding::Binary)), (Numbers{5, -2}));
  const std::string text = transcode_graph(bytes, Encoding::Binary, Encoding::Text);
  EXPECT_EQ(constant_of(parse_graph(text, Encoding::Text)), (Numbers{5, -2}));
  EXPECT_TRUE(contains(error_of([&] { parse_graph(json, Encoding::Text); }), "JSON cannot hold"));
}

constexpr const char* kUnversioned = R"({version: {}, regions: [{name: "main", blocks: [{
    name: "main", inputs: ["x"], outputs: ["y"],
    operators: [{op: "REVERSE", attribute_type: "AxisAttribute", attribute: {axis: 1},
                 inputs: ["x"], outputs: ["y"]}],
    tensors: [{name: "x", type: "INT8", shape: [1, 2]}, {name: "y", type: "INT8", shape: [1, 2]}]}]}]})";

TEST(Producers, ATrailingFieldIsIgnoredWithAWarning) {
  const std::string schema =
      with(wire::schema_text(Layout::V060), "axis:int32;", "axis:int32;later:int32;");
  const Graph graph = parse_graph(
      binary(schema, with(kUnversioned, "axis: 1", "axis: 1, later: 8")), Encoding::Binary);
  EXPECT_EQ(graph.version.release(), 60);
  EXPECT_EQ(graph.main().operators[0].attributes.axis, 1);
  EXPECT_EQ(graph.warnings,
            std::vector<std::string>{"fields that TOSA 0.60 lacks are ignored in AxisAttribute"});
  EXPECT_TRUE(parse_graph(binary(schema, kUnversioned), Encoding::Binary).warnings.empty());
}

TEST(Producers, AFileThatFitsNoVersionGetsTheLikeliestCause) {
  const std::string twice = with(kUnversioned, R"({name: "y")", R"({name: "x")");
  const std::string message = error_of(
      [&] { parse_graph(binary(wire::schema_text(Layout::V060), twice), Encoding::Binary); });
  EXPECT_TRUE(
      contains(message, "read as TOSA 0.60: block 'main': tensor 'x': it is declared twice"));
  const std::string misspelt = with(kUnversioned, "shape:", "shaep:");
  EXPECT_TRUE(contains(error_of([&] { parse_graph(misspelt, Encoding::Text); }), "shaep"));
}

TEST(Producers, ADraftOf1IsNeverReadInSilence) {
  const std::string draft = with(kPlain, "_draft: false", "_draft: true");
  EXPECT_TRUE(contains(parse_graph(draft, Encoding::Text).warnings.at(0), "draft"));
  // What another numbering of the operators looks like.
  EXPECT_THROW(parse_graph(with(draft, "ABS", "ADD"), Encoding::Text), Unsupported);
  EXPECT_THROW(parse_graph(with(draft, "\"ABS\",",
                                R"("ABS", attribute_type: "CeilAttribute", attribute: {},)"),
                           Encoding::Text),
               Unsupported);
  EXPECT_NO_THROW(parse_graph(with(kPlain, "ABS", "ADD"), Encoding::Text));
}

TEST(Producers, ArmsFilesOf102AreNoEarlyDraft) {
  const std::string marked = with(kPlain, "_patch: 0, _draft: false", "_patch: 2, _draft: true");
  const Graph graph = parse_graph(with(marked, "ABS", "ADD"), Encoding::Text);
  EXPECT_EQ(graph.warnings, std::vector<std::string>{});
  EXPECT_EQ(validate(graph).rule, "WrongInputList");
}

TEST(Producers, ATableOf32BitEntriesWithoutAVersionIsRefused) {
  const auto file = [](const std::string& entries) {
    return binary(wire::schema_text(Layout::V050), R"({version: {}, blocks: [{
        name: "main", inputs: ["x"], outputs: ["y"],
        operators: [{op: "TABLE", attribute_type: "TableAttribute", attribute: {table: [)" +
                                                       entries + R"(]},
                     inputs: ["x"], outputs: ["y"]}],
        tensors: [{name: "x", type: "INT8", shape: [2]}, {name: "y", type: "INT8", shape: [2]}]}]})");
  };
  EXPECT_TRUE(contains(error_of([&] { parse_graph(file("127, 0, -3, -1"), Encoding::Binary); }),
                       "from before 0.30"));
  EXPECT_NO_THROW(parse_graph(file("127, 126, -3, -4"), Encoding::Binary));
}

TEST(Producers, LocationsAndUnknownShapesAreKept) {
  Graph graph = parse_graph(kPlain, Encoding::Text);
  graph.main().operators[1].location = "{loc(\"model/abs\")";
  graph.main().values[1].ranked = false;
  graph.main().add_input("x", DType::Int8, {kUnknownSize, 3});
  for (const Encoding encoding : {Encoding::Binary, Encoding::Text}) {
    const Graph read = parse_graph(serialize_graph(graph, encoding), encoding);
    EXPECT_EQ(read.main().operators[1].location, "{loc(\"model/abs\")");
    EXPECT_FALSE(read.main().values[1].ranked);
    EXPECT_EQ(read.main().values[2].shape, (Shape{kUnknownSize, 3}));
  }
}

TEST(Producers, ADebugRecordBecomesOneLine) {
  Graph graph = parse_graph(kPlain, Encoding::Text);
  graph.main().operators[1].location = R"({"event_id": 3,
    "aten_info": {"node_name": "aten_abs_default", "operator_name": "aten.abs.default"},
    "torch_info": {
      "stack_trace": ["File \"/src/net.py\", line 9, in forward", "  return y",
                      "File \"/lib/torch/nn/modules/linear.py\", line 1, in forward"],
      "nn_module_stack": {"L__self__": ["", "Net"], "L__self__head": ["head", "Head"]}}})";
  const Graph read = parse_graph(serialize_graph(graph, Encoding::Binary), Encoding::Binary);
  EXPECT_EQ(read.main().operators[1].location,
            "aten_abs_default (aten.abs.default) in head at net.py:9");
}

TEST(Producers, LongListsInJsonAreReadLikeShortOnes) {
  Ints values(3000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int64_t>(i * 7 % 128);
  const Numbers expected(values.begin(), values.end());
  const auto read = [&](const std::string& list) {
    return parse_graph(graph_with("shape: [3000], " + list), Encoding::Text);
  };
  const std::string compact = join(values, ",");
  const std::string tall = join(values, ",\r\n");
  const std::string plain = "data: [" + compact + "]";
  for (const std::string& list :
       {plain, "\"data\" :\n[\n" + tall + ",\n]", with(plain, "[", "[/* a */ "),
        with(plain, "[0", "[0x0"), "// " + plain + "\n" + plain}) {
    EXPECT_EQ(constant_of(read(list)), expected) << list.substr(0, 20);
  }
  const Graph named =
      parse_graph(with(kPlain, "\"y\", type", "\"" + plain + "\", type"), Encoding::Text);
  EXPECT_NE(named.main().find_value(plain), nullptr);
  EXPECT_TRUE(contains(error_of([&] { read(with(plain, "[0", "[256")); }), "does not fit"));
  EXPECT_TRUE(contains(error_of([&] { read("data: [" + tall + "], oops: 1"); }), "line 3004"));
}

}  // namespace
}  // namespace tosavec::testing
