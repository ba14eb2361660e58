// What release 0.3.0 stored still opens, and means the same.

#include "program.h"
#include "tosavec/fuzz/fuzz_input.h"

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
  run.insert(run.end(), {"--known-failures", file("shard-1.json")});
  EXPECT_EQ(report_of(0, run, {"FAULT=tail"})["failed"], 0);
}

}  // namespace
}  // namespace tosavec::testing
