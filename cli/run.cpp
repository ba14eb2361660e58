#include <memory>

#include "tosavec/cli/test_command.h"
#include "tosavec/core/error.h"
#include "tosavec/core/validate.h"
#include "tosavec/fuzz/compare.h"
#include "tosavec/fuzz/result_files.h"
#include "tosavec/fuzz/stop.h"

namespace tosavec::cli {
namespace {

struct Run {
  TestCommand tests;
  ReportOptions reports;
  std::string implementation_name = "executor";
  std::string output;
  uint64_t timeout = 60;
  bool dump_intermediates = false;
  bool verdict_only = false;
  bool in_process = false;

  [[nodiscard]] Assessment run_one(const Implementation& implementation,
                                   const TestCommand::Job& job) const {
    const StoredTest& test = job.test;
    Results intermediates;
    RunOptions options{job.device};
    if (dump_intermediates) options.observe = collect_results(test.graph, intermediates);
    const Outcome outcome = implementation.run(test, options);
    if (!output.empty() && !outcome.outputs.empty())
      write_results(Path(output) / job.results, test, outcome, intermediates);
    if (!test.invented.empty() && test.expected.valid() &&
        outcome.verdict.kind == Verdict::Kind::Unpredictable &&
        validate(test.graph, job.device).valid()) {
      return {Assessment::Status::Skip, outcome.verdict,
              "the inputs that were made up leave it " + to_string(outcome.verdict),
              "needs its own inputs"};
    }
    return verdict_only ? assess_verdict(test.expected, implementation, outcome)
                        : assess(test, implementation, outcome, job.device);
  }

  [[nodiscard]] ExitStatus run(bool json) const {
    const auto implementation = make_implementation(
        implementation_name, {seconds_option("--timeout", timeout), !in_process});
    reports.check();
    if (!implementation->is_built_in() && !in_process) stop_gently_on_signals();
    if (dump_intermediates && output.empty()) throw Error("--dump-intermediates needs -o DIR");
    if (dump_intermediates && !implementation->is_built_in())
      throw Error("--dump-intermediates needs the executor or the oracle");
    return reports.deliver(tests.assess_and_note("run", {"--impl", implementation_name},
                                                 [&](const TestCommand::Job& job) {
                                                   return run_one(*implementation, job);
                                                 }),
                           json);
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
  command.option("--timeout", run->timeout, "Seconds that an external program has for one test");
  command.flag("--in-process", run->in_process,
               "Call a plugin directly, for speed or a debugger: its crash then ends the run");
  run->reports.define(command);
  command.action = [run, &command] { return run->run(command.json); };
}

}  // namespace tosavec::cli
