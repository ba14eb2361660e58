#include "tosavec/executor/executor.h"
#include "tosavec/harness/implementations/process/process.h"
#include "tosavec/harness/jobs/bug_report.h"
#include "tosavec/harness/jobs/jobs.h"
#include "tosavec/harness/schedule/test_filter.h"
#include "tosavec/testcase/manifest.h"
#include "tosavec/testcase/mlir_files.h"

namespace tosavec {
namespace {

StoredTest read_only_test(const Request& request) {
  const ReadOptions read = read_options(request);
  const std::string path = request.text("path");
  const std::string output = request.text("output");
  const std::vector<TestLocation> locations =
      with_each_sample(find_tests({path}, read.function), read);
  if (locations.size() != 1)
    throw Error("{}: reduce takes one test, and {} were found", path, locations.size());
  if (is_description(locations[0].file) && std::filesystem::exists(output) &&
      std::filesystem::equivalent(output,
                                  std::filesystem::absolute(locations[0].file).parent_path()))
    throw Error("{}: this is the test's own folder, which reduce leaves as it is", output);
  return read_test(locations[0], read);
}

}  // namespace

ReduceResult reduce_job(const Request& request, const Held& held) {
  const std::chrono::seconds budget(request.number("time"));
  const DeviceDescription claim = claim_of(request);
  const Opened opened(request, held);
  const std::vector<Side>& sides = opened.scheduler().sides();
  const StoredTest test = held.tests.empty() ? read_only_test(request) : *held.tests.front();
  const Device device = device_for(test, request, {});
  JudgeOptions judging = judge_options(request);
  // A slow first check must not outlast --time either.
  judging.time_limit = std::min(judging.time_limit.value_or(budget), budget);
  TestCase failed_step = test;
  judging.failed_step = &failed_step;
  const Check check = [&](const TestCase& candidate) {
    if (const Lack lack = lack_for(claim, candidate))
      return Assessment::skip(Symptom::Unclaimed, *lack);
    return opened.scheduler().diff(candidate, device, judging);
  };

  const std::string place = held.tests.empty() ? request.text("path") : test.name;
  Assessment failure = Assessment::cannot_decide("", "one run takes longer than --time");
  try {
    run_with_time_limit(budget, [&] { failure = with_place(place, [&] { return check(test); }); });
  } catch (const TimedOut&) {
    check_stop();
  }
  if (!failure.failed()) {
    throw Error("nothing to reduce: {} and {} do not differ on {}{}", sides[0].name, sides[1].name,
                place, failure.passed() ? "" : " (" + failure.reason + ")");
  }
  const Executor executor;
  ReduceResult result{
      reduce(failed_step, failure, check, budget, device,
             [&](const OpView& /*view*/, const OpCall& call) { executor.compute(call); }),
      test.graph};
  if (!request.has("output")) return result;

  const Reduction& reduction = result.reduction;
  result.replay = diff_command(request.text("output"), sides[0].name, sides[1].name, request);
  Files beside = test.is_mlir ? mlir_files(reduction.test) : Files();
  if (!stop_requested())
    beside.merge(
        bug_report(reduction.test, reduction.failure, implementation_options(request), device));
  write_reduction(request.text("output"), reduction, result.replay, device.level, beside);
  return result;
}

std::string diff_command(const Path& test, const std::string& a, const std::string& b,
                         const Request& request) {
  return "tosavec diff" + shell_words(request.for_job(Job::Diff, Option::Effect::Decides)
                                          .set("path", {test})
                                          .set("a", {a})
                                          .set("b", {b})
                                          .words());
}

void write_reduction(const Path& folder, const Reduction& reduction, const std::string& replay,
                     const Level& level, const Files& more, bool flaky) {
  // JSON is for reading, and takes twenty times the room of a large constant.
  constexpr size_t kMostBytesAsJson = 1 << 16;
  size_t bytes = 0;
  for (const Block& block : reduction.test.graph.blocks) {
    for (const Value& value : block.values) bytes += value.data.byte_size();
  }
  Files files = test_files(
      reduction.test,
      {.graph = bytes > kMostBytesAsJson ? Encoding::Binary : Encoding::Text, .level = level});
  files.insert(more.begin(), more.end());
  write_test_folder(folder, files,
                    {{"finding", reduction.failure.reason},
                     {"replay", replay},
                     {"reduced", reduction.finished},
                     {"flaky", flaky}});
}

}  // namespace tosavec
