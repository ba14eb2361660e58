#include <fmt/core.h>

#include <algorithm>

#include "tosavec/cli/command.h"
#include "tosavec/cli/device_flags.h"
#include "tosavec/cli/implementation_flags.h"
#include "tosavec/cli/read_flags.h"
#include "tosavec/core/context.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/graph_edits.h"
#include "tosavec/executor/executor.h"
#include "tosavec/fuzz/findings.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/reports/bug_report.h"
#include "tosavec/harness/reports/report.h"
#include "tosavec/harness/test_filter.h"
#include "tosavec/testcase/mlir_files.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec::cli {
namespace {

Json size_of(const Graph& graph) {
  int64_t largest = 0;
  for (const Block& block : graph.blocks) {
    for (const Value& value : block.values)
      largest = std::max(largest, value.type == DType::ShapeValue ? 0 : element_count(value.shape));
  }
  return {{"operators", operator_count(graph)}, {"elements", largest}};
}

struct Reduce {
  std::string path;
  std::string output;
  std::string a = "executor";
  std::string b = "oracle";
  ReadFlags read;
  DeviceFlags device_flags;
  ImplementationFlags implementations;
  uint64_t seconds = 120;

  [[nodiscard]] ExitStatus run(const Command& command) const {
    const std::chrono::seconds budget = seconds_option("--time", seconds);
    const ImplementationOptions settings = implementations.options();
    const DeviceDescription claimed = device_flags.description();
    const auto first = make_implementation(a, settings);
    const auto second = make_implementation(b, settings);
    const std::vector<TestLocation> locations = find_tests({path}, read.options().function);
    if (locations.size() != 1)
      throw Error("{}: reduce takes one test, and {} were found", path, locations.size());
    if (std::filesystem::exists(output) &&
        std::filesystem::equivalent(output,
                                    std::filesystem::absolute(locations[0].file).parent_path()))
      throw Error("{}: this is the test's own folder, which reduce leaves as it is", output);
    const StoredTest test = read_test(locations[0], read.options());
    const Device device{read.level().value_or(test.level.value_or(kLevel8K))};

    // A slow first check must not outlast --time either.
    const JudgeOptions judging{
        .time_limit = command.was_given("--timeout") ? std::min(settings.timeout, budget) : budget};
    const Check check = [&](const TestCase& candidate) {
      if (const Lack lack = lack_for(claimed, candidate)) return Assessment::skip(*lack, *lack);
      return diff(candidate, *first, *second, device, judging);
    };
    const Assessment failure = with_place(path, [&] { return check(test); });
    if (!failure.failed())
      throw Error("nothing to reduce: {} and {} do not differ on {}{}", a, b, path,
                  failure.passed() ? "" : " (" + failure.reason + ")");
    const Executor executor;
    const Reduction reduction =
        reduce(test, failure, check, budget, device,
               [&](const OpView& /*view*/, const OpCall& call) { executor.compute(call); });
    const std::string replay = diff_command(
        output, a, b,
        command.deciding_options({}, {"--a", "--b", "--time", "--seed", "--spec", "--input",
                                      "--function", "--shape", "--unknown-size"}));
    Files beside = test.is_mlir ? mlir_files(reduction.test) : Files();
    if (!stop_requested())
      beside.merge(bug_report(reduction.test, reduction.failure, settings, device));
    write_reduction(output, reduction, replay, device.level, beside);

    const Json before = size_of(test.graph);
    const Json after = size_of(reduction.test.graph);
    if (command.json) {
      fmt::print("{}", to_text({{"path", output},
                                {"reason", reduction.failure.reason},
                                {"replay", replay},
                                {"before", before},
                                {"after", after},
                                {"attempts", reduction.attempts},
                                {"finished", reduction.finished}}));
    } else {
      fmt::print(
          "{}\noperators: {} to {}; elements of the largest tensor: {} to {}; {} attempts{}\n  "
          "{}\n",
          printable(reduction.failure.reason), before["operators"].dump(),
          after["operators"].dump(), before["elements"].dump(), after["elements"].dump(),
          reduction.attempts, reduction.finished ? "" : ", cut short", replay);
    }
    return kSuccess;
  }
};

}  // namespace

void define_reduce(Command& command) {
  const auto reduce = std::make_shared<Reduce>();
  command.describe("Shrink a test on which two implementations differ, keeping its failure.",
                   "tosavec reduce suite/my_test -o small --a mlir");
  command.option("TEST", reduce->path, "A test folder, a desc.json or a graph file",
                 Command::Need::Required);
  command.option("-o,--output", reduce->output, "The folder of the reduced test",
                 Command::Need::Required);
  command.option("--a", reduce->a, "One implementation: see `list impls`");
  command.option("--b", reduce->b, "The other");
  command.option("--time", reduce->seconds, "Seconds after which to take the smallest so far");
  reduce->implementations.define(command);
  reduce->device_flags.define(command);
  reduce->read.define(command);
  command.action = [reduce, &command] { return reduce->run(command); };
}

}  // namespace tosavec::cli
