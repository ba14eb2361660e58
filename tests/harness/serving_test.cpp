#include <sys/stat.h>

#include "program.h"

namespace tosavec::testing {
namespace {

/// Tests of ABS on 2 to 6 elements, and a served shell script that runs them in the simulator.
class Serving : public Program {
 protected:
  void SetUp() override {
    std::vector<std::string> arguments{"gen", "-o", at("suite")};
    for (int size = 2; size <= 6; ++size)
      arguments.insert(arguments.end(), {"--name", fmt::format("abs_{}_i32", size)});
    call(0, arguments);
  }

  /// `at_start` runs once; `before` and `after` for each test, around the answer. They may use
  /// $size and $copy.
  [[nodiscard]] std::string served(const std::string& at_start, const std::string& before = "",
                                   const std::string& after = "") const {
    replace_file(at("server"), fmt::format(R"sh(cd "$(dirname "$0")"; copy=$1
echo "$copy" >> starts
echo 'Simulator 1.0 {{"a banner"}}'
{}
while read -r line; do
  desc=$(echo "$line" | cut -d'"' -f4); out=$(echo "$line" | cut -d'"' -f8)
  size=$(grep -ao '([2-6],)' "${{desc%/*}}/input-0.npy" | tr -cd 0-9)
  echo "$size" >> sizes
  {}
  '{}' "$desc" "$out"
  echo "{{\"status\": $?}}"
  {}
done
echo "$copy" >> ends
)sh",
                                           at_start, before, SIMULATOR, after));
    return "serve:sh '" + at("server") + "' {copy}";
  }

  /// Sorted, without line ends.
  [[nodiscard]] std::string noted(const std::string& file) const {
    std::string text = read_file(at(file));
    std::erase(text, '\n');
    std::ranges::sort(text);
    return text;
  }
};

TEST_F(Serving, StartsOnceAndDoesNotCountTheStartAgainstATest) {
  const Json report =
      report_of(0, {"run", at("suite"), "--impl", served("sleep 1.3"), "--timeout", "1", "-j2"});
  EXPECT_EQ(report["passed"], 5);
  EXPECT_EQ(noted("starts"), "0");
  EXPECT_EQ(noted("ends"), "0");
}

TEST_F(Serving, BlamesACrashOrHangOnItsOwnTestAndRestarts) {
  const std::string faults = R"([ $size = 3 ] && kill -SEGV $$; [ $size = 5 ] && sleep 100)";
  const Json report =
      report_of(1, {"run", at("suite"), "--impl", served("", faults), "--timeout", "2", "-j1"});
  EXPECT_EQ(report["passed"], 3);
  EXPECT_TRUE(contains(report["tests"][1]["reason"], "signal 11"));
  EXPECT_TRUE(contains(report["tests"][3]["reason"], "timed out"));
  EXPECT_TRUE(contains(report["tests"][3]["replay"], "--timeout 2"));
  EXPECT_EQ(noted("sizes"), "23456");
  EXPECT_LE(noted("starts").size(), 3);
}

TEST_F(Serving, BlamesNoTestForAnEndBetweenTwo) {
  EXPECT_EQ(report_of(0, {"run", at("suite"), "--impl", served("", "", "exit 1")})["passed"], 5);
  EXPECT_EQ(noted("starts"), "00000");
}

TEST_F(Serving, RunsMoreCopiesThanThreads) {
  // None answers until all three have a test.
  const std::string meet = R"(until [ $(wc -l < sizes) -ge 3 ]; do sleep 0.02; done)";
  call(0, {"run", at("suite"), "--impl", served("", meet), "--copies", "3", "-j1"});
  EXPECT_EQ(noted("starts"), "012");
}

TEST_F(Serving, GivesUpOnAProgramThatCannotStart) {
  const std::string said =
      call(2, {"run", at("suite"), "--impl", served("echo no licence >&2; exit 9")});
  EXPECT_TRUE(contains(said, "did not start") && contains(said, "no licence"));
}

TEST_F(Serving, ShowsAnAnswerThatItCannotRead) {
  const std::string server = served("", R"(echo "{'status': 2}"; continue)");
  EXPECT_TRUE(contains(call(1, {"run", at("suite/operators/ew_unary/abs/abs_2_i32"), "--impl",
                                server, "--timeout", "1"}),
                       "{'status': 2}"));
}

TEST_F(Serving, ResumesWithTheTestsThatAreLeft) {
  const std::string server = served("", R"([ $size = 3 ] && echo '{"status": 2}' && continue)");
  const std::vector<std::string> run{"run",  at("suite"), "--impl",
                                     server, "--resume",  at("journal")};
  const Json whole = report_of(1, run);
  EXPECT_FALSE(contains(whole["tests"][1]["replay"], "--resume"));
  // As if it had been killed while it wrote its last line.
  fs::resize_file(at("journal"), fs::file_size(at("journal")) - 9);
  EXPECT_EQ(report_of(1, run), whole);
  EXPECT_EQ(noted("sizes").size(), 6);
  EXPECT_EQ(report_of(1, run), whole);
  EXPECT_EQ(noted("sizes").size(), 6);

  EXPECT_TRUE(contains(call(2, {"run", at("suite"), "--resume", at("journal")}), "those options"));
  const std::string script = read_file(at("server"));
  call(2, {"run", at("suite"), "--resume", at("server")});
  EXPECT_EQ(read_file(at("server")), script);
}

TEST_F(Program, CompileOnlyJudgesVerdictsAndCrashes) {
  const std::string test = make_test();
  call(1, {"run", test, "--impl", script("exit 0")});
  for (const auto& [subcommand, flag] : {std::pair{"run", "--impl"}, {"diff", "--a"}}) {
    const auto compile = [&, subcommand = subcommand, flag = flag](int status, const char* body) {
      return call(status, {subcommand, test, flag, script(body), "--compile-only"});
    };
    compile(0, "exit 0");
    EXPECT_TRUE(contains(compile(1, "exit 2"), "error instead of valid"));
    EXPECT_TRUE(contains(compile(1, "kill -ABRT $$"), "signal 6"));
  }
  call(0, {"gen", "--op", "ADD", "--kind", "errorif", "--size", "smoke", "-o", at("illegal")});
  EXPECT_EQ(
      report_of(1, {"run", at("illegal"), "--impl", script("exit 0"), "--compile-only"})["passed"],
      0);
}

TEST_F(Program, TellsVelasRefusalsApart) {
  const std::string legal = make_test();
  call(0, {"gen", "--op", "ADD", "--kind", "errorif", "--size", "smoke", "-o", at("illegal")});
  const auto vela = [&](int status, const std::string& tests, const std::string& body) {
    replace_file(at("bin/vela"), "#!/bin/sh\n" + body);
    chmod(at("bin/vela").c_str(), S_IRWXU);
    return report_of(status, {"run", tests, "--impl", "vela"}, {"PATH=" + at("bin")});
  };
  const std::string refuse = "echo 'RuntimeError: could not run on NPU'; exit 1";
  EXPECT_EQ(vela(0, legal, "exit 0")["passed"], 1);
  EXPECT_EQ(vela(3, legal, refuse)["skipped"], 1);
  EXPECT_EQ(vela(1, legal, "echo ' - ERROR_IF(x)'; exit 1")["failed"], 1);
  EXPECT_EQ(vela(1, legal, "kill -SEGV $$")["failed"], 1);
  EXPECT_EQ(vela(0, at("illegal"), refuse)["skipped"], 0);
  EXPECT_EQ(vela(1, at("illegal"), "exit 0")["passed"], 0);
}

TEST_F(Program, StartsVelaOnceForAPack) {
  call(0, {"gen", "--name", "abs_3_i32", "--name", "abs_4_i32", "--name", "abs_5_i32", "--name",
           "abs_6_i32", "--name", "abs_7_i32", "-o", at("five")});
  replace_file(at("modules/ethosu/vela/vela.py"), R"(
import os, time
def main(arguments):
    index = os.path.basename(os.path.dirname(arguments[-1]))
    if index == "1": raise RuntimeError("could not run on NPU")
    if index == "2": os.abort()
    if index == "3": time.sleep(100)
)");
  // Alone, each test passes.
  replace_file(at("bin/vela"), "#!/bin/sh\necho >>\"$0.launches\"\n");
  chmod(at("bin/vela").c_str(), S_IRWXU);
  fs::create_symlink("/usr/bin/python3", at("bin/python3"));
  const Json report =
      report_of(1, {"run", at("five"), "--impl", "vela", "--timeout", "2", "-j", "1"},
                {"PATH=" + at("bin"), "PYTHONPATH=" + at("modules")});
  EXPECT_EQ(report["passed"], 2);
  EXPECT_TRUE(contains(report["tests"][1]["reason"], "RuntimeError: could not run on NPU"));
  EXPECT_TRUE(contains(report["tests"][2]["reason"], "It passes alone"));
  // The one that crashed, and the one that hung.
  EXPECT_EQ(read_file(at("bin/vela.launches")), "\n\n");
}

}  // namespace
}  // namespace tosavec::testing
