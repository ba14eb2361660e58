#include <algorithm>
#include <memory>
#include <mutex>

#include "tosavec/cli/test_command.h"
#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/fuzz/process.h"
#include "tosavec/fuzz/result_files.h"

namespace tosavec::cli {
namespace {

using Status = Assessment::Status;

struct Verify {
  TestCommand tests;
  ReportOptions reports;
  Strings named_results;
  std::string results_folder;

  [[nodiscard]] Results read_named(const StoredTest& test) const {
    const Block& block = test.graph.main();
    Results results;
    for (const std::string& argument : named_results) {
      const size_t equals = argument.find('=');
      if (equals == std::string::npos)
        throw Error("--result should be NAME=FILE, not '{}'", argument);
      const Value* value = block.find_value(argument.substr(0, equals));
      if (value == nullptr) throw Error("the graph has no tensor '{}'", argument.substr(0, equals));
      const auto id = static_cast<ValueId>(value - block.values.data());
      results[id] = read_value(argument.substr(equals + 1), test.graph, id);
    }
    return results;
  }

  [[nodiscard]] Assessment verify_one(const TestCommand::Job& job) const {
    const StoredTest& test = job.test;
    const Block& block = test.graph.main();
    if (const Verdict verdict = validate(test.graph, job.device);
        !verdict.valid() || !test.expected.valid()) {
      if (test.expected.valid())
        return {Status::Fail, verdict, "the verdict is " + to_string(verdict) + ", expected valid",
                "the graph is not valid"};
      return {Status::Skip, verdict.valid() ? test.expected : verdict,
              "the test expects no results, and files cannot show a verdict",
              "no results to judge"};
    }
    if (!test.invented.empty())
      throw Error("results cannot be judged without the data of {}", join(test.invented, ", "));
    const Results results = results_folder.empty()
                                ? read_named(test)
                                : read_results(Path(results_folder) / job.results, test);
    for (const ValueId id : block.outputs) {
      if (!results.contains(id))
        return {Status::Fail,
                {},
                fmt::format("there is no result for output '{}'", block.values[id].name),
                "missing result"};
    }
    Assessment assessment = verify_results(test, results, job.device);
    if (assessment.verdict.valid()) return assessment;
    return {Status::Skip, assessment.verdict, "the test is " + to_string(assessment.verdict),
            "no results to judge"};
  }

  [[nodiscard]] ExitStatus run(bool json) const {
    reports.check();
    Strings arguments;
    for (const std::string& result : named_results)
      arguments.insert(arguments.end(), {"--result", result});
    // One test of a tree has its results further down.
    std::map<size_t, Path> folders;
    std::mutex mutex;
    Report report = tests.assess_and_note("verify", arguments, [&](const TestCommand::Job& job) {
      std::unique_lock lock(mutex);
      folders[job.index] = job.results;
      lock.unlock();
      return verify_one(job);
    });
    for (size_t i = 0; i < report.tests.size(); ++i) {
      ReportEntry& entry = report.tests[i];
      if (entry.failed() && !results_folder.empty())
        entry.replay += " --results " + shell_word((Path(results_folder) / folders[i]).string());
    }
    return reports.deliver(std::move(report), json);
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
  verify->reports.define(command);
  command.action = [verify, &command] {
    if (verify->named_results.empty() == verify->results_folder.empty())
      throw Error("give either --result NAME=FILE or --results DIR");
    return verify->run(command.json);
  };
}

}  // namespace tosavec::cli
