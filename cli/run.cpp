#include <memory>

#include "tosavec/cli/implementation_flags.h"
#include "tosavec/cli/judge_flags.h"
#include "tosavec/cli/test_command.h"
#include "tosavec/harness/run_tests.h"

namespace tosavec::cli {
namespace {

struct Run {
  TestCommand tests;
  JudgeFlags judge;
  ReportOptions reports;
  std::string implementation_name = "executor";
  std::string output;
  ImplementationFlags implementations;
  bool dump_intermediates = false;
  bool verdict_only = false;
  bool in_process = false;

  [[nodiscard]] ExitStatus run(const Command& command) const {
    ImplementationOptions options = implementations.options();
    options.isolate_plugins = !in_process;
    const auto implementation = make_implementation(implementation_name, options);
    reports.check();
    const RunSettings settings{output, dump_intermediates, verdict_only, options.tensor_format,
                               judge.options(command, options.timeout)};
    const Strings replay = command.deciding_options({"--impl", implementation_name});
    Report report = run_tests(tests.resumed_selection("run", replay), *implementation, settings,
                              command.context);
    add_replays(report, "run", replay);
    return reports.deliver(std::move(report), command.json);
  }
};

}  // namespace

void define_run(Command& command) {
  const auto run = std::make_shared<Run>();
  command.describe("Run tests and judge them against their expectations.",
                   "tosavec run suite --impl oracle");
  run->tests.define(command);
  command.option("--impl", run->implementation_name, "What runs them: see `list impls`");
  command.option("-o,--output", run->output, "Write the outputs under this folder");
  command.flag("--dump-intermediates", run->dump_intermediates,
               "Write every tensor that the entry block computes, too");
  command.flag("--verdict-only", run->verdict_only, "Do not judge the values of the results");
  run->implementations.define(command);
  run->tests.define_resume(command);
  run->judge.define(command);
  command.flag("--in-process", run->in_process,
               "Call a plugin directly, for speed or a debugger: its crash then ends the run");
  run->reports.define(command);
  command.action = [run, &command] { return run->run(command); };
}

}  // namespace tosavec::cli
