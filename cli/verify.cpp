#include <algorithm>
#include <array>

#include "tosavec/cli/judge_flags.h"
#include "tosavec/cli/test_command.h"
#include "tosavec/core/error.h"
#include "tosavec/harness/export/c_log.h"
#include "tosavec/harness/implementations/process.h"
#include "tosavec/harness/verify_tests.h"

namespace tosavec::cli {
namespace {

struct Verify {
  TestCommand tests;
  JudgeFlags judge;
  uint64_t timeout = 60;
  ReportOptions reports;
  Strings named_results;
  std::string results_folder;
  std::string verdict;
  Strings logs;

  [[nodiscard]] ResultSource source() const {
    ResultSource given{.folder = results_folder, .verdict = verdict};
    for (const std::string& argument : named_results) {
      const size_t equals = argument.find('=');
      if (equals == std::string::npos)
        throw Error("--result should be NAME=FILE, not '{}'", argument);
      given.files[argument.substr(0, equals)] = argument.substr(equals + 1);
    }
    return given;
  }

  [[nodiscard]] ExitStatus run(const Command& command) const {
    reports.check();
    const Strings given = command.deciding_options({});
    for (const char* name : {"--atol", "--rtol", "--layers"}) {
      if (!logs.empty() && std::ranges::count(given, name) > 0)
        throw Error("{} does not go with --log: the board has judged the results", name);
    }
    Report report =
        logs.empty() ? verify_tests(tests.selection(), source(),
                                    judge.options(command, seconds_option("--timeout", timeout)),
                                    command.context)
                     : verify_logs(tests.selection(), {logs.begin(), logs.end()}, command.context);
    add_replays(report, "verify", command.deciding_options({}, {"--results"}));
    for (ReportEntry& entry : report.tests) {
      // One test of a tree has its results further down.
      if (!entry.replay.empty() && !results_folder.empty())
        entry.replay += " --results " + shell_word((results_folder / entry.results).string());
    }
    return reports.deliver(std::move(report), command.json);
  }
};

}  // namespace

void define_verify(Command& command) {
  const auto verify = std::make_shared<Verify>();
  command.describe("Judge results made elsewhere, as the specification says.",
                   "tosavec verify my_test --result result-0=npu_output.npy");
  verify->tests.define(command);
  command.option("--result", verify->named_results,
                 "NAME=FILE: an output or intermediate tensor of one test");
  command.option("--results", verify->results_folder,
                 "A folder of results, laid out as `run -o` writes it");
  command.option("--verdict", verify->verdict,
                 "What was said of one test: valid, error, unpredictable, unsupported or crashed");
  command.option("--log", verify->logs, "What the runner of an exported C suite wrote");
  verify->judge.define(command);
  command.option("--timeout", verify->timeout, "Seconds for judging one test, if this is given");
  verify->reports.define(command);
  command.action = [verify, &command] {
    const bool for_one_test = !verify->named_results.empty() || !verify->verdict.empty();
    const std::array given{for_one_test, !verify->results_folder.empty(), !verify->logs.empty()};
    if (std::ranges::count(given, true) != 1)
      throw Error("give either --result NAME=FILE or --results DIR, or --verdict or --log");
    return verify->run(command);
  };
}

}  // namespace tosavec::cli
