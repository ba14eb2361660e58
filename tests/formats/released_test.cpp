// What each release stored still opens, and means the same.

#include "program.h"
#include "tosavec/fuzz/cases/fuzz_input.h"

namespace tosavec::testing {
namespace {

class Released : public Program {
 protected:
  static std::string file(const std::string& name) {
    return SOURCE_FOLDER "/tests/released/0.3.0/" + name;
  }
};

TEST_F(Released, SuitesAndFindingsPass) {
  const Json report = report_of(0, {"run", file("suite"), file("suite-0.70"), file("finding")});
  EXPECT_EQ(report["total"], 8);
  EXPECT_EQ(report["passed"], 8);
}

TEST_F(Released, AFindingStillShowsItsFault) {
  EXPECT_TRUE(contains(call(1, {"diff", file("finding"), "--a", kFaulty}, {"FAULT=tail"}), "[16]"));
}

TEST_F(Released, ACorpusDecodesAndRuns) {
  std::vector<std::string> arguments{"diff"};
  for (const fs::directory_entry& entry : fs::directory_iterator(file("corpus"))) {
    EXPECT_TRUE(decode_fuzz_input(read_file(entry.path()))) << entry;
    arguments.push_back(entry.path());
  }
  EXPECT_EQ(report_of(0, arguments)["passed"], 3);
}

TEST_F(Released, ShardReportsMerge) {
  const Json report = report_of(1, {"merge", file("shard-1.json"), file("shard-2.json")});
  EXPECT_EQ(report["total"], 5);
  EXPECT_EQ(report["failed"], 1);
  EXPECT_EQ(report["skipped"], 4);
}

TEST_F(Released, AReportNamesKnownFailures) {
  std::vector<std::string> run{"run", file("suite"), "--impl", kFaulty};
  EXPECT_EQ(report_of(1, run, {"FAULT=tail"})["failed"], 1);
  run.insert(run.end(), {"--known-failures", file("shard-1.json"), "--allow-skips"});
  EXPECT_EQ(report_of(0, run, {"FAULT=tail"})["failed"], 0);
}

TEST_F(Released, AllOfTheNextReleaseOpensToo) {
  const auto next = [](const std::string& name) { return file("../0.7.0/" + name); };
  EXPECT_EQ(report_of(0, {"run", next("suite"), next("suite-hex"), next("suite-1.1"),
                          next("finding")})["passed"],
            7);
  EXPECT_EQ(report_of(0, {"verify", next("suite"), "--results", next("results")})["passed"], 3);
  call(1, {"diff", next("finding"), "--a", kFaulty}, {"FAULT=tail"});
  replace_file(at("whole.json"),
               to_text(report_of(1, {"merge", next("shard-1.json"), next("shard-2.json")})));
  const Json again =
      report_of(3, {"run", next("suite"), "--impl", kFaulty, "--known-failures", at("whole.json")},
                {"FAULT=tail"});
  EXPECT_EQ(again["tests"][1]["known"], true) << again;
}

}  // namespace
}  // namespace tosavec::testing
