#include "tosavec/core/graphs/graph_state.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/export/c_log.h"
#include "tosavec/harness/jobs/jobs.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/graph/stored_bounds.h"
#include "tosavec/harness/judge/steps.h"
#include "tosavec/harness/judge/verify.h"
#include "tosavec/oracles/oracle.h"
#include "tosavec/testcase/identity.h"
#include "tosavec/testcase/result_files.h"

namespace tosavec {
namespace {

/// A result without a name is that of the first output that no other is given for.
Results read_given_results(const StoredTest& test, const Request& request) {
  const Block& block = test.graph.main();
  std::vector<GivenInput> given;
  for (const std::string& argument : request.list("result"))
    given.push_back(parse_given(argument, "--result"));
  std::ranges::stable_sort(given, {}, [](const GivenInput& own) { return own.name.empty(); });
  Results results;
  for (const GivenInput& own : given) {
    const auto free =
        std::ranges::find_if(block.outputs, [&](ValueId id) { return !results.contains(id); });
    if (own.name.empty() && free == block.outputs.end())
      throw Error("--result: no output is left for {}; the graph's outputs are {}",
                  own.file.string(), list_values(block, block.outputs));
    const ValueId id = own.name.empty() ? *free : value_named(block, own.name);
    if (results.contains(id)) throw Error("--result: '{}' is given twice", own.name);
    results[id] = read_result(own.file, test.graph, id);
  }
  return results;
}

/// Puts the oracle's state where the results show none. True if it may differ from the real one.
bool fill_in_state(const StoredTest& test, const Device& device, Results& results) {
  const Block& block = test.graph.main();
  Tensors truth;
  bool is_inexact = false;
  for (const auto& [place, variable] : shown_variables(block)) {
    if (results.contains(block.outputs[place])) continue;
    if (truth.empty()) truth = oracle::run(test.graph, test.inputs, {device}).outputs;
    if (truth.empty()) break;
    results[block.outputs[place]] = truth[place];
    is_inexact |= is_float(variable->type);
  }
  return is_inexact;
}

/// Judges the results of one test, step by step.
class Verification {
 public:
  Verification(const TestJob& job, const Request& request, std::span<const Outcome> held,
               BoundsFile* file)
      : job_(job), request_(request), held_(held), file_(file) {}

  Assessment judge() {
    const size_t steps = job_.test.steps.count;
    if (!held_.empty() && held_.size() != steps)
      throw Error("the test has {} steps, but the outputs of {} were given", steps, held_.size());
    if (steps > 1 && request_.has("result"))
      throw Error("the results of several steps are in a folder: give --results DIR");
    const JudgeStep each = [this](Step& step) { return judge_step(step); };
    return answered(judge_steps(job_.test, each), {});
  }

 private:
  Judging<Assessment> judge_step(Step& step) {
    const bool starts_from_guess = is_state_guessed_;
    Assessment assessment;
    try {
      assessment = assess(step, as_step_of(job_.test, step.test));
    } catch (const UnusableResult& error) {
      co_return Assessment::because({.symptom = Symptom::NoAnswer, .fault = Fault::NoResult},
                                    error.what());
    }
    if (starts_from_guess && assessment.failed() && assessment.tier)
      co_return Assessment::cannot_decide(
          "its state is not shown",
          "on the oracle's state it is wrong, and its own is not among the results: " +
              assessment.reason);
    co_return assessment;
  }

  Assessment assess(Step& step, const StoredTest& test) {
    const Device& device = job_.device;
    const bool has_folder = request_.has("results");
    const Path folder = step_folder(request_.text("results") / job_.results, step.number);
    std::optional<Outcome> outcome;
    if (!held_.empty()) outcome = held_[step.number];
    if (has_folder) outcome = read_verdict_file(folder);
    if (request_.has("verdict")) outcome = parse_outcome(request_.text("verdict"));
    // Without a verdict, outputs stand for "valid".
    if (!outcome && !test.expected.valid() && has_folder && !has_output_files(folder, test))
      return Assessment::skip(Symptom::Lost, "no results to judge",
                              "the test expects no results, and no verdict was given");
    if (test.expected.valid() && !validate(test.graph, device).valid() &&
        outcome.value_or(Outcome()).is_valid()) {
      // What is illegal may lie in a branch that is not taken.
      if (const Verdict truth = oracle::run(test.graph, test.inputs, {device}).verdict;
          !truth.valid())
        return Assessment::failure({}, "the graph is not valid",
                                   "the verdict is " + to_string(truth) + ", expected valid",
                                   truth);
    }
    const auto read = [&] {
      if (!test.invented.empty())
        throw Error("results cannot be judged without the data of {}", join(test.invented, ", "));
      Results results = !held_.empty() ? results_of(test.graph, outcome->outputs)
                        : has_folder   ? read_results(folder, test)
                                       : read_given_results(test, request_);
      if (job_.test.steps.count > 1) is_state_guessed_ = fill_in_state(test, device, results);
      for (const ValueId id : test.graph.main().outputs) {
        if (results.contains(id)) step.outputs.push_back(results.at(id));
      }
      return results;
    };
    JudgeOptions options = judge_options(request_);
    const std::string digest = file_ != nullptr ? digest_of(test, device.level) : "";
    StoredBounds bounds;
    if (file_ != nullptr) options.bounds = &(bounds = file_->find(digest, test.graph));
    Assessment assessment =
        judge_reported(test, outcome.value_or(Outcome()), read, device, options);
    if (file_ != nullptr) file_->keep(digest, bounds);
    return assessment;
  }

  const TestJob& job_;
  const Request& request_;
  std::span<const Outcome> held_;
  BoundsFile* file_;
  bool is_state_guessed_ = false;
};

void check_sources(const Request& request) {
  const std::array given{request.has("result") || request.has("verdict"), request.has("results"),
                         request.has("log")};
  if (std::ranges::count(given, true) != 1)
    throw Error("give either --result FILE or --results DIR, or --verdict or --log");
  for (const char* key : {"atol", "rtol", "layers", "bounds", "steps"}) {
    if (request.has("log") && request.has(key))
      throw Error("{} does not go with --log: the board has judged the results",
                  request.spelled(key));
  }
}

}  // namespace

Report verify_job(const Request& request, const HeldTests& held,
                  std::span<const Outcome> outcomes) {
  if (outcomes.empty()) check_sources(request);
  if (request.has("log")) return verify_logs(request);
  std::optional<BoundsFile> file;
  if (request.has("bounds")) file.emplace(request.text("bounds"), TOSAVEC_VERSION);
  const auto judge = [&](const TestJob& job) {
    return Verification(job, request, outcomes, file ? &*file : nullptr).judge();
  };
  Report report = judge_tests(request, Scheduler({}), without_runs(judge), held);
  if (file) file->save();
  return report;
}

}  // namespace tosavec
