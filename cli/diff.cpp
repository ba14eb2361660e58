#include <memory>

#include "tosavec/cli/against_flags.h"
#include "tosavec/cli/implementation_flags.h"
#include "tosavec/cli/judge_flags.h"
#include "tosavec/cli/test_command.h"
#include "tosavec/harness/run_tests.h"

namespace tosavec::cli {
namespace {

struct Diff {
  TestCommand tests;
  AgainstFlags against;
  JudgeFlags judge;
  ReportOptions reports;
  std::string a = "executor";
  std::string b = "oracle";
  ImplementationFlags implementations;
};

}  // namespace

void define_diff(Command& command) {
  const auto options = std::make_shared<Diff>();
  command.describe("Run two implementations and say which is wrong where they differ.",
                   "tosavec diff suite --a refmodel --b executor");
  options->tests.define(command);
  command.option("--a", options->a, "One implementation: see `list impls`");
  command.option("--b", options->b, "The other");
  options->against.define(command);
  options->judge.define(command);
  options->implementations.define(command);
  options->tests.define_resume(command);
  options->reports.define(command);
  command.action = [options, &command] {
    options->reports.check();
    const ImplementationOptions settings = options->implementations.options();
    const auto a = make_implementation(options->a, settings);
    const auto b = make_implementation(options->b, settings);
    const std::optional<SecondGraph> second = options->against.second_graph(command);
    const Strings replay = command.deciding_options(
        second ? Strings{"--a", options->a} : Strings{"--a", options->a, "--b", options->b});
    const TestSelection tests = options->tests.resumed_selection("diff", replay);
    const JudgeOptions judge = options->judge.options(command, settings.timeout);
    Report report = second ? diff_graphs(tests, *second, *a, judge, command.context)
                           : diff_tests(tests, *a, *b, judge, command.context);
    add_replays(report, "diff", replay);
    return options->reports.deliver(std::move(report), command.json);
  };
}

}  // namespace tosavec::cli
