// Packs of tests, and reports that depend on neither threads nor shards.

#include <atomic>

#include "program.h"
#include "tosavec/core/context.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/jobs/jobs.h"

namespace tosavec::testing {
namespace {

/// The executor as an outside program, which counts its launches.
class Launched : public Implementation {
 public:
  using Spoil = std::function<void(const TestCase&, Outcome&)>;

  explicit Launched(Spoil fault = {}, const Capabilities& can = {.pack = 64})
      : Implementation({"launched", can}), fault_(std::move(fault)) {}

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    ++launches;
    Outcome outcome{Executor().run(test.graph, test.inputs, {options.device})};
    if (fault_) fault_(test, outcome);
    return outcome;
  }

  mutable std::atomic<int> launches = 0;

 private:
  Spoil fault_;
};

class Packing : public Program {
 protected:
  /// Of 32 valid tests, one is the only to hold a CLZ. One more is illegal.
  void SetUp() override {
    std::vector<std::string> arguments{"gen",
                                       "-o",
                                       at("suite"),
                                       "--name",
                                       "clz_5_i32",
                                       "--name",
                                       "add_ERRORIF_RankMismatch_2x3_i32"};
    for (int size = 1; size < 32; ++size)
      arguments.insert(arguments.end(), {"--name", fmt::format("sub_{}_i32", size)});
    call(0, arguments);
  }

  [[nodiscard]] Report run_on(const char* folder, const Implementation& implementation) const {
    return run_job(Request(Job::Run, {{"path", {at(folder)}}}), {{&implementation}});
  }

  [[nodiscard]] std::vector<ReportEntry> not_passed(const Implementation& implementation) const {
    Report report = run_on("suite", implementation);
    EXPECT_EQ(report.tests.size(), 33);
    std::erase_if(report.tests, [](const ReportEntry& entry) { return entry.passed(); });
    return report.tests;
  }

  /// The place among the outputs of the result of CLZ, or -1.
  static int64_t clz_output(const TestCase& test) {
    const Block& block = test.graph.main();
    const auto clz = std::ranges::find(block.operators, Op::Clz, &Operator::op);
    if (clz == block.operators.end()) return -1;
    return std::ranges::find(block.outputs, clz->outputs[0]) - block.outputs.begin();
  }
};

TEST_F(Packing, ValidTestsShareOneLaunch) {
  const Launched right;
  EXPECT_TRUE(not_passed(right).empty());
  EXPECT_EQ(right.launches, 2);
  const Launched other;
  EXPECT_EQ(diff_job(Request(Job::Diff, {{"path", {at("suite")}}}), {{&right, &other}})
                .count(Assessment::Status::Pass),
            33);
  EXPECT_EQ(other.launches, 2);
}

TEST_F(Packing, ACrashIsLaidToItsTestByHalving) {
  const Launched crashing([](const TestCase& test, Outcome& outcome) {
    if (clz_output(test) >= 0) outcome = Outcome::failed(Fault::Crashed, "signal 11");
  });
  const std::vector<ReportEntry> failures = not_passed(crashing);
  ASSERT_EQ(failures.size(), 1);
  EXPECT_EQ(failures[0].name, "clz_5_i32");
  EXPECT_LT(crashing.launches, 16);
}

TEST_F(Packing, AWrongResultFailsEvenIfItIsRightAlone) {
  for (const bool only_in_pack : {false, true}) {
    const Launched wrong([&](const TestCase& test, Outcome& outcome) {
      if (clz_output(test) >= 0 && (!only_in_pack || operator_count(test.graph) > 1))
        outcome.outputs[clz_output(test)].set_integer(0, 99);
    });
    const std::vector<ReportEntry> failures = not_passed(wrong);
    ASSERT_EQ(failures.size(), 1);
    EXPECT_TRUE(failures[0].failed());
    EXPECT_EQ(failures[0].name, "clz_5_i32");
    EXPECT_EQ(failures[0].cause.only_in_pack, only_in_pack);
  }
}

TEST_F(Packing, AnOperatorThatIsRefusedSpoilsOnlyItsFirstPack) {
  for (int size = 1; size < 12; ++size)
    call(0, {"gen", "-o", at("suite"), "--name", fmt::format("clz_{}x2_i32", size)});
  std::atomic<int> spoilt = 0;
  const Launched lacking([&](const TestCase& test, Outcome& outcome) {
    if (clz_output(test) < 0) return;
    outcome = Outcome::unsupported("no CLZ");
    spoilt += operator_count(test.graph) > 1 ? 1 : 0;
  });
  const Report report = run_on("suite", lacking);
  EXPECT_EQ(report.count(Assessment::Status::Skip), 12);
  EXPECT_EQ(report.count(Assessment::Status::Pass), 32);
  // Once for each halving, down to the first that stands alone.
  EXPECT_LE(spoilt, 6);
}

TEST_F(Packing, WrongResultsOfOneCauseAreLookedIntoTogetherAndReplayedOnceOnAPeer) {
  call(0, {"gen", "--kind", "graph", "--op", "CLZ", "--dtype", "int32", "-o", at("graphs")});
  const Launched wrong(
      [](const TestCase& test, Outcome& outcome) {
        const Block& block = test.graph.main();
        for (const Operator& node : block.operators) {
          for (size_t i = 0; node.op == Op::Clz && i < block.outputs.size(); ++i) {
            if (block.outputs[i] == node.outputs[0]) outcome.outputs[i].set_integer(0, 99);
          }
        }
      },
      {.is_peer = true, .pack = 64});
  const Report report = run_on("graphs", wrong);
  const auto blames_clz = [](const ReportEntry& entry) { return entry.subject.op == Op::Clz; };
  const int64_t failed = std::ranges::count_if(
      report.tests, [&](const ReportEntry& entry) { return entry.failed() && blames_clz(entry); });
  EXPECT_GT(failed, 50);
  EXPECT_LT(wrong.launches, failed / 2);
}

TEST_F(Packing, IllegalTestsJoinThePackOfOneThatKeepsThemApart) {
  struct Apart : Launched {
    Apart() : Launched({}, {.pack = 64, .keeps_tests_apart = true}) {}
    [[nodiscard]] Answers run_pack(Pack tests, const Device& device) const override {
      sizes.push_back(tests.size());
      Answers answers;
      for (const TestCase* test : tests) answers.emplace_back(run(*test, {device}));
      return answers;
    }
    mutable std::vector<size_t> sizes;
  } apart;

  EXPECT_TRUE(not_passed(apart).empty());
  EXPECT_EQ(apart.sizes, std::vector<size_t>{33});
  EXPECT_EQ(apart.launches, 33);
}

TEST_F(Packing, AReportDependsOnNeitherThreadsNorShards) {
  // It is right alone, and wrong in a graph of over three outputs.
  const Launched crowded(
      [](const TestCase& /*test*/, Outcome& outcome) {
        if (outcome.outputs.size() > 3) outcome.outputs.back().set_integer(0, 99);
      },
      {.pack = 4});
  const auto report_with = [&](int threads, const std::string& shard) {
    const Request request(Job::Run, {{"path", {at("suite")}}, {"shard", {shard}}});
    return to_json_text(
        in_context({.threads = threads}, [&] { return run_job(request, {{&crowded}}); }));
  };
  const std::string whole = report_with(1, "1/1");
  EXPECT_GT(parse_json(whole)["failed"], 5);
  for (const int threads : {2, 3, 7}) EXPECT_EQ(report_with(threads, "1/1"), whole);
  for (const int count : {2, 3, 5}) {
    std::vector<Path> files;
    for (int index = 1; index <= count; ++index) {
      const std::string shard = fmt::format("{}/{}", index, count);
      replace_file(files.emplace_back(at(shard)), report_with(index, shard));
    }
    EXPECT_EQ(to_json_text(merge_reports(files)), whole);
  }
}

TEST_F(Packing, GraphsAreMergedOnlyWhenAsked) {
  const std::string counting =
      script("echo >>'" + at("launches") + "'; exec '" SIMULATOR "' \"$@\"");
  call(0, {"run", at("suite"), "--impl", counting});
  EXPECT_EQ(read_file(at("launches")).size(), 33);
  call(0, {"run", at("suite"), "--impl", counting, "--pack", "64"});
  EXPECT_EQ(read_file(at("launches")).size(), 35);
}

/// Runs the command that a report gives for a failure.
ProcessResult replay(const Json& entry, const std::vector<std::string>& environment = {}) {
  const std::string command = entry.at("replay");
  return run_process({"sh", "-c", shell_word(TOSAVEC_PROGRAM) + command.substr(command.find(' '))},
                     std::chrono::seconds(300), environment);
}

TEST_F(Packing, AFailureInAPackRecordsItAndReplays) {
  const std::string crowded = script(
      "'" SIMULATOR "' \"$@\" || exit; set -- \"$2\"/*.npy; [ $# -lt 4 ] || cp \"$1\" \"$2\"");
  for (const char* copy : {"a", "b", "c", "d"})
    call(0,
         {"gen", "--name", "abs_9_i32", "--seed", std::to_string(*copy), "-o", at("four/") + copy});
  const Json report = report_of(1, {"run", at("four"), "--impl", crowded, "--pack", "4"});
  const Json& failure = report["tests"][1];
  EXPECT_EQ(failure["pack"].size(), 4) << report;
  EXPECT_TRUE(contains(replay(failure).output, "3 passed, 1 failed"));
}

TEST_F(Program, AFailureThatNeedsTheTestBeforeNamesItAndReplays) {
  call(0, {"gen", "--name", "bitwise_not_3_i8", "--name", "bitwise_not_4_i16", "--name",
           "bitwise_not_5_i8", "--name", "bitwise_not_6_i8", "-o", at("suite")});
  const Json report = report_of(1, {"run", at("suite"), "--impl", kFaulty}, {"FAULT=stale"});
  EXPECT_EQ(report["failed"], 1);
  EXPECT_TRUE(contains(report["tests"][2]["reason"], "fails after bitwise_not_4_i16"));
  EXPECT_TRUE(contains(replay(report["tests"][2], {"FAULT=stale"}).output, "1 passed, 1 failed"));
}

TEST_F(Program, RepeatShowsAResultThatChanges) {
  call(0, {"gen", "--name", "bitwise_not_3_i8", "-o", at("suite")});
  call(0, {"run", at("suite"), "--impl", kFaulty, "--repeat", "2"}, {"FAULT=third"});
  EXPECT_TRUE(
      contains(call(1, {"run", at("suite"), "--impl", kFaulty, "--repeat", "3"}, {"FAULT=third"}),
               "run 3 of --repeat"));
}

TEST_F(Packing, TheShuffledOrderFollowsFromTheSeed) {
  const auto order = [&](const char* seed) {
    const Json report = report_of(0, {"run", at("suite"), "--shuffle", "--seed", seed});
    std::vector<std::string> names;
    for (const Json& test : report["tests"]) names.push_back(test["name"]);
    return names;
  };
  EXPECT_EQ(order("1"), order("1"));
  EXPECT_NE(order("1"), order("2"));
  EXPECT_TRUE(std::ranges::is_permutation(order("1"), order("2")));
}

}  // namespace
}  // namespace tosavec::testing
