// What run, verify and diff hand over, and merge.

#include <pugixml.hpp>

#include "program.h"
#include "tosavec/harness/reports/report.h"

namespace tosavec::testing {
namespace {

class Reports : public Program {
 protected:
  void SetUp() override {
    call(0,
         {"gen", "--op", "BITWISE_NOT", "--size", "smoke", "--name", "bitwise_not_17_i8", "--name",
          "bitwise_not_2x9_i16", "--name", "bitwise_not_3_i8", "--name", kName, "-o", at("suite")});
  }

  /// Two tests fail, one passes and one is skipped.
  [[nodiscard]] std::string run(int status, std::vector<std::string> arguments,
                                const std::string& fault = "tail") const {
    arguments.insert(arguments.begin(), {"run", at("suite"), "--impl", kFaulty});
    return call(status, arguments, {"FAULT=" + fault});
  }

  /// Returns the report's file.
  [[nodiscard]] std::string run_shard(const std::string& shard,
                                      const std::string& seed = "0") const {
    const ProcessResult result = run_process({TOSAVEC_PROGRAM, "run", at("suite"), "--impl",
                                              kFaulty, "--shard", shard, "--seed", seed, "--json"},
                                             std::chrono::seconds(300), {"FAULT=tail"});
    std::string file = at("reports") + "/" + shard + "-" + seed + ".json";
    replace_file(file, result.output);
    return file;
  }
};

TEST_F(Reports, MergedShardsEqualOneRun) {
  std::vector<std::string> merge{"merge", "--json"};
  for (const char* shard : {"5/5", "1/5", "2/5", "3/5", "4/5"}) merge.push_back(run_shard(shard));
  EXPECT_EQ(call(1, merge), run(1, {"--json"}));

  merge.back() = merge[2];
  EXPECT_TRUE(contains(call(2, merge), "shard 5/5 is repeated"));
  merge.back() = run_shard("4/5", "1");
  EXPECT_TRUE(contains(call(2, merge), "different runs"));
  merge.back() = at("suite/manifest.json");
  EXPECT_TRUE(contains(call(2, merge), "manifest.json: this is no report"));
  merge.pop_back();
  EXPECT_TRUE(contains(call(2, merge), "shard 4/5 is missing"));
}

TEST_F(Reports, ShardsOfOtherDataOrAnotherConfigAreNotMerged) {
  const std::string first = run_shard("1/2");
  call(0, {"gen", "--name", kName, "--seed", "1", "-o", at("suite")});
  EXPECT_TRUE(contains(call(2, {"merge", first, run_shard("2/2")}), "different runs"));

  for (const auto& [shard, config] : {std::pair{"1/2", "{}"}, {"2/2", R"({"ops": ["ADD"]})"}}) {
    replace_file(at("config.json"), config);
    replace_file(at(shard), call(0, {"run", at("suite"), "--config", at("config.json"), "--shard",
                                     shard, "--json"}));
  }
  EXPECT_TRUE(contains(call(2, {"merge", at("1/2"), at("2/2")}), "different runs"));
}

TEST_F(Reports, KnownFailuresAreSkipsUntilSomethingNewBreaks) {
  write_file(at("known.txt"),
             "\xEF\xBB\xBF"
             "bitwise_not_17_i8  # the tail\r\n\r\n");
  EXPECT_TRUE(
      contains(run(1, {"--known-failures", at("known.txt")}), "1 passed, 1 failed, 2 skipped"));
  EXPECT_TRUE(contains(run(3, {"--known-failures", at("known.txt")}, "none"),
                       "bitwise_not_17_i8: a known failure, which now passes"));
  write_file(at("known.txt"), "bitwise_not_*");
  EXPECT_TRUE(contains(run(0, {"--known-failures", at("known.txt"), "--op", "BITWISE_NOT"}),
                       "1 passed, 0 failed, 2 skipped"));

  write_file(at("known.json"), run(1, {"--json"}));
  EXPECT_TRUE(
      contains(run(0, {"--known-failures", at("known.json"), "--allow-skips"}), "0 failed"));
  // One wrong element excuses no more than that.
  EXPECT_TRUE(contains(run(1, {"--known-failures", at("known.json")}, "unset"), "3 failed"));
  EXPECT_TRUE(contains(run(1, {"--known-failures", at("known.json")}, "tail,crash"), "2 failed"));
}

TEST_F(Reports, JunitAndHtmlHoldEachFailure) {
  EXPECT_TRUE(
      contains(run(1, {"--junit", at("report.xml"), "--html", at("report.html")}), "2 failed"));
  pugi::xml_document junit;
  ASSERT_TRUE(junit.load_file(at("report.xml").c_str()));
  EXPECT_EQ(
      junit.select_nodes("/testsuites/testsuite[@tests=4][@failures=2]/testcase/failure").size(),
      2U);
  pugi::xml_document page;
  ASSERT_TRUE(page.load_file(at("report.html").c_str()));
  EXPECT_TRUE(contains(read_file(at("report.html")), "faulty_plugin"));
  EXPECT_TRUE(contains(read_file(at("report.html")), TOSAVEC_VERSION));
  EXPECT_EQ(page.select_nodes("//td[@class='fail']/a").size(), 2U);
  EXPECT_EQ(page.select_nodes("//svg/path[@d='M8 1H9v1H8z']").size(), 1U);
  const std::string replay = page.select_node("//pre").node().text().get();
  ASSERT_TRUE(replay.starts_with("tosavec run "));
  EXPECT_TRUE(contains(run_process({"sh", "-c", shell_word(TOSAVEC_PROGRAM) + replay.substr(7)},
                                   std::chrono::seconds(300), {"FAULT=tail"})
                           .output,
                       "0 passed, 1 failed"));
}

TEST(Markup, TextStaysText) {
  const std::string hostile = "</code>\"><script>&amp;]]>\x01\xFF\xEF\xBF\xBF";
  const Report report{.tests = {{Assessment::failure({Op::Add}, hostile, hostile),
                                 hostile,
                                 hostile,
                                 {Op::Add},
                                 "",
                                 hostile,
                                 {hostile},
                                 hostile}}};
  for (const std::string& text : {to_html(report), to_junit(report)}) {
    pugi::xml_document document;
    ASSERT_TRUE(document.load_string(text.c_str()));
    EXPECT_TRUE(document.select_nodes("//script").empty());
    EXPECT_FALSE(contains(text, "\xEF\xBF\xBF"));
    EXPECT_EQ(text.find_first_of("\x01\xFF"), std::string::npos);
    EXPECT_TRUE(contains(document.select_node("//code | //failure").node().text().get(),
                         "</code>\"><script>&amp;]]>"));
  }
}

}  // namespace
}  // namespace tosavec::testing
