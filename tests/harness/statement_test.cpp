// The verdict on each profile and extension that a device claims.

#include "program.h"

namespace tosavec::testing {
namespace {

class Statement : public Program {
 protected:
  void SetUp() override {
    replace_file(at("device.json"), R"({"extensions": ["fft"]})");
    call(0, {"gen", "--size", "smoke", "--kind", "positive", "--config", at("device.json"), "-o",
             at("suite")});
  }

  /// The verdicts on the integer profile, the floating-point one and FFT.
  [[nodiscard]] std::string verdicts(int status, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"run", at("suite"), "--extension", "fft"});
    report_ = report_of(status, arguments);
    std::string text;
    for (const Json& own : report_["statement"]) text += own["verdict"].get<std::string>() + " ";
    return text;
  }

  /// The executor as a program, but for one operator, on which it ends with `status`.
  [[nodiscard]] std::string device(const std::string& op, int status) const {
    return script(fmt::format(
        R"(grep -q '"{}"' "${{1%/*}}/outline.json" && exit {}; exec '{}' refmodel --test_desc "$1" --output_dir "$2")",
        op, status, TOSAVEC_PROGRAM));
  }

  Json report_;
};

TEST_F(Statement, AWholeSuitePassesAndAPartOfOneIsIncomplete) {
  EXPECT_EQ(verdicts(0, {}), "passed passed passed ");
  EXPECT_EQ(report_["run"]["tests"]["origins"], (Json{{"tosavec", report_["total"]}}));
  EXPECT_EQ(verdicts(0, {"--op", "ADD,FFT2D,RFFT2D"}), "incomplete incomplete passed ");
  EXPECT_EQ(verdicts(0, {"--verdict-only"}), "incomplete incomplete incomplete ");
  EXPECT_EQ(verdicts(0, {"--atol", "1e9"}), "incomplete incomplete incomplete ");
}

TEST_F(Statement, ARefusedExtensionIsIncompleteAndAWrongOneFails) {
  EXPECT_EQ(verdicts(3, {"--impl", device("FFT2D", 77), "--tensor-format", "bin"}),
            "passed passed incomplete ");
  EXPECT_EQ(verdicts(1, {"--impl", device("FFT2D", 9), "--tensor-format", "bin", "--op", "FFT2D"}),
            "incomplete incomplete failed ");
}

TEST_F(Statement, ALostTestLeavesEveryVerdictOpen) {
  fs::remove_all(at("suite/operators/ew_unary/clz"));
  EXPECT_EQ(verdicts(3, {}), "incomplete incomplete incomplete ");
}

TEST_F(Statement, AWaiverIsShownWithItsReason) {
  call(0, {"gen", "--name", "bitwise_not_17_i8", "--name", "bitwise_not_3_i8", "-o", at("two")});
  write_file(at("known.txt"), "bitwise_not_17_i8  # erratum 12");
  const Json report = report_of(0,
                                {"run", at("two"), "--impl", kFaulty, "--known-failures",
                                 at("known.txt"), "--html", at("page.html")},
                                {"FAULT=tail"});
  EXPECT_EQ(report["statement"][0]["waived"], 1);
  EXPECT_EQ(report["tests"][0]["waiver"], "erratum 12");
  EXPECT_TRUE(contains(read_file(at("page.html")), "<td>erratum 12</td>"));
  EXPECT_FALSE(contains(read_file(at("page.html")), "<td class=\"pass\""));
}

}  // namespace
}  // namespace tosavec::testing
