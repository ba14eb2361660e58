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

}  // namespace
}  // namespace tosavec::testing
