#include "program.h"
#include "tosavec/core/validate.h"
#include "tosavec/fuzz/cases/fuzz_input.h"
#include "tosavec/generator/cases.h"
#include "tosavec/generator/draft/case_name.h"
#include "tosavec/generator/suite/budget.h"
#include "tosavec/harness/schedule/test_filter.h"

namespace tosavec::testing {
namespace {

using Names = std::set<std::string>;

constexpr const char* kConfig = R"({
  "ops": ["CONV2D", "CAST", "MATMUL", "ADD"], "profiles": ["int"], "max_kernel": 3, "max_rank": 4,
  "types": {"CAST": ["i8,i32", "int16", "bool"]}, "constant_operands": ["weight", "matmul.b"]})";

class Devices : public Program {
 protected:
  [[nodiscard]] DeviceDescription device(const std::string& config) const {
    replace_file(at("device.json"), config);
    return describe_device({.config = at("device.json")});
  }

  static Names passed(const Json& report) {
    Names names;
    for (const Json& test : report["tests"]) {
      if (test["status"] == "pass") names.insert(test["name"].get<std::string>());
    }
    return names;
  }

  static Names listed(std::vector<std::string> options) {
    options.insert(options.begin(), {"gen", "--dry-run", "--size", "smoke"});
    Names names;
    const Json report = report_of(0, options);
    for (const Json& path : report["tests"])
      names.insert(Path(path.get<std::string>()).filename().string());
    return names;
  }
};

/// Says by hand what kConfig says.
void expect_within_config(const Graph& graph) {
  for_each_operator(graph, {}, [&](const OpView& view) {
    const Op op = view.node.op;
    const TypeRow* row = find_type_row(view);
    if (is_constant(view.node)) return;
    ASSERT_TRUE(op == Op::Conv2d || op == Op::Cast || op == Op::Matmul || op == Op::Add);
    if (row == nullptr) return;
    EXPECT_LE(view.rank(), 4);
    EXPECT_TRUE(std::ranges::none_of(row->types, is_float));
    EXPECT_TRUE(op == Op::Cast || op == Op::Add || view.is_constant(1));
    EXPECT_TRUE(op != Op::Cast || Names({"i8,i32", "i16,b", "b,i16"}).contains(to_string(*row)));
  });
}

TEST_F(Devices, GenKeepsWithinAConfigAndRunClaimsAllOfIt) {
  SuiteOptions options{.size = SuiteSize::Smoke, .device = device(kConfig)};
  narrow_to(options.device, options.limits, options.filter);
  std::set<Op> ops;
  for (const PlannedTest& planned : plan_budget(options, {})) {
    const TestCase test = generate_case(planned.name, {}).test;
    SCOPED_TRACE(planned.name);
    expect_within_config(test.graph);
    EXPECT_EQ(lack_for(options.device, test), Lack());
    if (test.expected.valid()) ops.insert(parse_case_name(planned.name).op);
  }
  EXPECT_EQ(ops, options.device.ops);
}

TEST_F(Devices, TheFuzzerKeepsWithinAConfig) {
  FuzzScope scope{.version = Version{}, .large_odds = 10, .device = device(kConfig)};
  scope.ops = scope.device.ops;
  Random random(1);
  std::string bytes;
  for (int draw = 0; draw < 40; ++draw) {
    bytes = mutate_in_scope(bytes, 1 << 16, scope, random, [](std::span<uint8_t>) {});
    const std::optional<TestCase> test = decode_fuzz_input(bytes);
    ASSERT_FALSE(bytes.empty());
    if (test) expect_within_config(test->graph);
  }
}

TEST_F(Devices, TheFuzzerKeepsToTheirTypesInIllegalGraphsToo) {
  const DeviceDescription integers = device(R"({"profiles": ["int"], "extensions": []})");
  for (const auto& [name, within] : {std::pair{"const_2_i8", true}, {"const_2_bf16", false}}) {
    Graph graph = generate_case(name, {}).test.graph;
    graph.main().operators[0].outputs.clear();
    EXPECT_EQ(is_wholly_within(integers, graph), within) << name;
  }
}

TEST_F(Devices, SayWhatTheyLack) {
  const DeviceDescription described = device(kConfig);
  for (const auto& [name, lack] :
       {std::pair{"sub_2_i32", "lacks SUB"},
        {"add_2_i32_chain1", "lacks BITWISE_NOT"},
        {"add_2_f32", "lacks one of tosa-pro-fp"},
        {"cast_2_i32_outi8", "lacks CAST i32,i8"},
        {"add_1x1x1x1x2_i32", "past the device's MaxRank"},
        {"conv2d_1x1_1x2x2x2_i8xi8_acci32_st11_pad0000_dilat11_lclbnd0_bI", "constant weight"}})
    EXPECT_TRUE(contains(lack_for(described, generate_case(name, {}).test).value_or(""), lack));
}

TEST_F(Devices, AWrongConfigNamesItsFault) {
  for (const auto& [config, message] :
       {std::pair{R"({"types": {"ADD": ["int8"]}})", "'types': ADD: none of its type rows"},
        {R"({"types": {"CAST": ["i8,i8"]}})", "no type row 'i8,i8'"},
        {R"({"types": ["ADD"]})", "must be an object"},
        {R"({"constant_operands": ["weights"]})", "no operator has an input 'weights'"},
        {R"({"constant_operands": ["ADD.b"]})", "input1, input2"}}) {
    const std::string error = error_of([&, config = config] { static_cast<void>(device(config)); });
    EXPECT_TRUE(contains(error, "device.json") && contains(error, message)) << error;
  }
}

TEST_F(Devices, AWrongDeviceIsRefusedBesideOtherFilters) {
  replace_file(at("device.json"), "{");
  const auto error_with = [&](const std::string& flag, const std::string& value) {
    return call(2, {"gen", "--dry-run", "--op", "ADD", "--kind", "positive", flag, value});
  };
  EXPECT_TRUE(contains(error_with("--config", at("device.json")), "device.json"));
  EXPECT_TRUE(contains(error_with("--dtype", "int5"), "int5"));
}

TEST_F(Devices, RunTakesTheTestsThatGenWouldWrite) {
  const std::string ops = "ARGMAX,MUL,COND_IF";
  call(0, {"gen", "--size", "smoke", "--op", ops, "-o", at("suite")});
  for (const auto& [flag, value] :
       {std::pair{"--dtype", "int8"}, {"--dtype", "int32"}, {"--kind", "errorif"}}) {
    EXPECT_EQ(passed(report_of(0, {"run", at("suite"), flag, value})),
              listed({"--op", ops, flag, value}))
        << value;
  }
  const Json report = report_of(0, {"diff", at("suite"), "--op", "MUL"});
  EXPECT_EQ(passed(report), listed({"--op", "MUL"}));
  EXPECT_EQ(report["skipped"], 0);
  EXPECT_TRUE(contains(call(2, {"run", at("suite"), "--op", "ADD"}), "nothing to run"));
}

TEST_F(Devices, ReduceKeepsWithinAConfig) {
  static_cast<void>(device(R"({"ops": ["SUB"]})"));
  const std::vector<std::string> reduce{"reduce", make_test(),      "-o",        at("small"),
                                        "--a",    script("exit 2"), "--timeout", "7"};
  EXPECT_TRUE(contains(report_of(0, reduce)["replay"], "--timeout 7"));
  std::vector<std::string> outside = reduce;
  outside.insert(outside.end(), {"--config", at("device.json")});
  EXPECT_TRUE(contains(call(2, outside), "the device lacks ADD"));
}

TEST_F(Program, ABudgetIsAPrefixThatRunFollows) {
  const auto budget = [&](const char* count) {
    return report_of(0, {"gen", "--op", "ABS,CLZ,ERF", "--budget", count, "--dry-run"})["tests"];
  };
  const Json few = budget("3");
  const Json more = budget("12");
  ASSERT_EQ(more.size(), 12);
  EXPECT_EQ(few, Json(more.begin(), more.begin() + 3));
  std::set<Path> operators;
  for (const Json& path : few) operators.insert(Path(path.get<std::string>()).parent_path());
  EXPECT_EQ(operators.size(), 3);

  call(0, {"gen", "--op", "ABS,CLZ,ERF", "--budget", "12", "-o", at("suite")});
  const Json run = report_of(0, {"run", at("suite")})["tests"];
  ASSERT_EQ(run.size(), 12);
  for (size_t i = 0; i < run.size(); ++i)
    EXPECT_EQ(run[i]["path"], at("suite/") + more[i].get<std::string>());
}

}  // namespace
}  // namespace tosavec::testing
