#include <algorithm>

#include "program.h"

namespace tosavec::testing {
namespace {

class CoverageCommand : public Program {
 protected:
  /// Also leaves the report in coverage.json.
  [[nodiscard]] Json coverage(std::vector<std::string> options) const {
    options.insert(options.begin(), {"coverage", at("suite")});
    const Json report = report_of(0, options);
    replace_file(at("coverage.json"), to_text(report));
    return report["versions"]["1.0"];
  }
};

TEST_F(CoverageCommand, CountsWithinTheClaim) {
  call(0, {"gen", "--op", "ADD", "--size", "smoke", "--profile", "int", "-o", at("suite")});
  const Json rows = coverage({"--op", "ADD"})["type row"];
  EXPECT_EQ(rows["reached"], 1);
  EXPECT_EQ(rows["total"], 4);
  const Json claimed = coverage({"--op", "ADD", "--profile", "int"});
  EXPECT_EQ(claimed["type row"]["total"], 1);
  EXPECT_FALSE(contains(claimed.dump(), "reals"));
  EXPECT_TRUE(contains(claimed["size"]["missed"].dump(), "integers, axis -1 past 256"));
}

TEST_F(CoverageCommand, CountsOnlyWhatPassedAndNeverFailed) {
  call(0, {"gen", "--name", "abs_3_i32", "--name", "abs_3_f32", "-o", at("suite")});
  const auto save_run = [&](const char* file, int status, std::vector<std::string> options) {
    options.insert(options.begin(), {"run", at("suite")});
    replace_file(at(file), to_text(report_of(status, options)));
  };
  save_run("integers.json", 0, {"--dtype", "int32"});
  save_run("reals.json", 0, {"--dtype", "fp32"});
  save_run("crash.json", 1, {"--dtype", "fp32", "--impl", script("kill -SEGV $$")});
  std::vector<std::string> options{"--op", "ABS"};
  for (const auto& [file, rows] :
       {std::pair{"integers.json", 1}, {"reals.json", 2}, {"crash.json", 1}}) {
    options.insert(options.end(), {"--report", at(file)});
    EXPECT_EQ(coverage(options)["type row"]["reached"], rows) << file;
  }
  // Other data under the same names has not passed.
  call(0, {"gen", "--name", "abs_3_i32", "--name", "abs_3_f32", "--seed", "1", "-o", at("suite")});
  EXPECT_EQ(coverage(options)["type row"]["reached"], 0);
}

TEST_F(CoverageCommand, OneRoundOfClosingFillsEveryBin) {
  replace_file(at("device.json"), R"({"profiles": ["int"], "extensions": [], "max_kernel": 7,
      "max_dimension": 500, "ops": ["MAX_POOL2D", "RESCALE", "MATMUL"]})");
  static_cast<void>(make_test());
  call(0, {"gen", "--name", "matmul_1x2x2_i8", "-o", at("suite")});
  const std::vector<std::string> claim{"--config", at("device.json")};
  const Json before = coverage(claim);
  call(0, {"gen", "--close", at("coverage.json"), "-o", at("suite")});
  const Json after = coverage(claim);
  for (const char* kind :
       {"type row", "size", "size cross", "attribute", "data", "ERROR_IF", "adjacent pair"}) {
    EXPECT_FALSE(before[kind]["missed"].empty()) << kind;
    EXPECT_EQ(after[kind]["missed"], Json::array()) << kind;
  }
  replace_file(at("coverage.json"), "[]");
  EXPECT_TRUE(contains(call(2, {"gen", "--close", at("coverage.json"), "--dry-run"}),
                       "coverage.json: this is not what `coverage --json` prints"));
}

}  // namespace
}  // namespace tosavec::testing
