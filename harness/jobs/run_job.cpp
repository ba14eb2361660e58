// `run` and `diff`.

#include "tosavec/core/operators/table.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/cases.h"
#include "tosavec/generator/suite/plan.h"
#include "tosavec/harness/implementations/process/process.h"
#include "tosavec/harness/jobs/diff_graphs.h"
#include "tosavec/harness/jobs/jobs.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/steps.h"
#include "tosavec/oracles/oracle.h"
#include "tosavec/testcase/result_files.h"

namespace tosavec {
namespace {

Implementations open_all(const Request& request, const Held& held,
                         std::vector<std::unique_ptr<Implementation>>& own) {
  if (!held.implementations.empty()) return held.implementations;
  using Keys = std::vector<std::string>;
  Implementations opened;
  for (const std::string& key : request.job() == Job::Run || request.job() == Job::Sweep
                                    ? Keys{"impl"}
                                : request.has("against") ? Keys{"a"}
                                                         : Keys{"a", "b"})
    opened.push_back(
        own.emplace_back(make_implementation(request.text(key), implementation_options(request)))
            .get());
  return opened;
}

/// The verdict, if the data that we made up breaks a REQUIRE. Only the oracle's word for that
/// counts, and not where the graph's constants break it whatever the inputs are.
std::optional<Verdict> fault_of_made_up_inputs(const TestJob& job, const TestCase& test,
                                               const Outcome& outcome) {
  if (job.test.invented.empty() || !test.expected.valid() ||
      (outcome.status != Outcome::Status::Failed &&
       outcome.verdict.kind != Verdict::Kind::Unpredictable) ||
      !validate(test.graph, job.device).valid())
    return std::nullopt;
  bool is_by_constants = false;
  RunOptions options{job.device};
  options.observe_refusal = [&](const OpView& view, const OpCall& /*call*/) {
    // The REQUIREs of these are on their indices alone.
    const bool is_indexed = info(view.node.op).family == Family::ScatterGather;
    is_by_constants = true;
    for (size_t i = 0; i < view.node.inputs.size(); ++i)
      is_by_constants &= view.is_constant(i) || (is_indexed && i != 1);
  };
  Verdict truth = oracle::run(test.graph, test.inputs, options).verdict;
  return truth.valid() || is_by_constants ? std::nullopt : std::optional(std::move(truth));
}

Judging<Assessment> run_step(Step& step, const TestJob& job, const Side& side,
                             const Request& request, const JudgeOptions& options) {
  const TestCase& test = step.test;
  // What a failure in a pack gave stays there.
  const bool writes = request.has("output") && !job.is_again;
  const Path folder =
      writes ? step_folder(request.text("output") / job.results, step.number) : Path();
  Results intermediates;
  NeedRun run{0, test, {job.device}};
  if (request.has("dump_intermediates"))
    run.options.observe = collect_results(test.graph, intermediates);
  for (size_t later = 0; writes && step.number == 0 && later < job.test.steps.count; ++later)
    remove_results(step_folder(folder, later));
  const Outcome outcome = co_await run;
  step.outputs = outcome.outputs;
  if (writes)
    write_results(folder, as_step_of(job.test, test), outcome, intermediates,
                  parse_tensor_format(request.text("tensor_format")));
  const std::optional<Verdict> fault =
      side.capabilities.compiles_only ? std::nullopt : fault_of_made_up_inputs(job, test, outcome);
  if (fault)
    co_return Assessment::skip(Symptom::Unsupported, "needs its own inputs",
                               "the inputs that were made up leave it " + to_string(*fault));
  if (request.has("verdict_only"))
    co_return judge_verdict(test, test.expected, side.capabilities, outcome, job.device);
  const Trial trial{test, 0, side, job.device, options};
  co_return co_await judge_outcome(trial, outcome);
}

Judging<Assessment> run_one(const TestJob& job, const Side& side, const Request& request,
                            const JudgeOptions& options) {
  const JudgeStep judge = [&](Step& step) { return run_step(step, job, side, request, options); };
  co_return co_await judge_steps(job.test, judge);
}

/// What the program makes of legal tests of the operator, until it does not turn one down.
Outcome try_legal_tests(const Implementation& program, Op op, const Version& version,
                        const DeviceDescription& claim) {
  SuiteOptions options{version, SuiteSize::Smoke, {}, {.kinds = {TestKind::Positive}}, claim};
  narrow_to(claim, options.limits, options.filter);
  options.filter.ops = {op};
  Outcome outcome = Outcome::unsupported("there is no legal test to try");
  for (const PlannedTest& planned : plan_part(static_cast<size_t>(op), options)) {
    outcome = program.run(generate_case(planned.name, {version}).test, {});
    if (outcome.status != Outcome::Status::Unsupported) break;
  }
  return outcome;
}

/// A script that is missing ends with the status of a refusal. So a refusal passes only if the
/// program has run a legal graph: one of the report's, or else one that is tried now.
void doubt_refusals(Report& report, const Implementation& program, const DeviceDescription& claim) {
  const auto ran_legal_graph = [&](const ReportEntry& entry) {
    const Cause& cause = entry.cause;
    const bool gave_results = cause.symptom == Symptom::WrongResult &&
                              (cause.culprit.empty() || cause.culprit == program.name());
    return gave_results || (entry.passed() && entry.verdict.valid());
  };
  if (!program.capabilities().answers_by_status ||
      std::ranges::any_of(report.tests, ran_legal_graph))
    return;
  constexpr size_t kMostOperatorsTried = 4;
  std::set<Op> tried;
  Outcome last;
  for (const ReportEntry& entry : report.tests) {
    const Op op = entry.subject.op.value_or(Op::Identity);
    if (!entry.passed() || tried.size() == kMostOperatorsTried || !tried.insert(op).second)
      continue;
    try {
      last = try_legal_tests(program, op, entry.version, claim);
    } catch (const Stopped&) {
      last = Outcome::unsupported("interrupted");
    }
    if (last.is_valid()) return;
  }
  constexpr const char* kUnproven = "it has run no legal graph, so its refusals show nothing";
  for (ReportEntry& entry : report.tests) {
    if (entry.passed())
      static_cast<Assessment&>(entry) =
          Assessment::skip(Symptom::Unsupported, kUnproven,
                           fmt::format("{}. Of a legal one it said: {}{}", kUnproven, last.message,
                                       last.verdict.detail));
  }
}

Report concluded(Report report, const Request& request, const Scheduler& scheduler) {
  for (const Implementation* implementation : scheduler.implementations())
    doubt_refusals(report, *implementation, claim_of(request));
  return report;
}

}  // namespace

Opened::Opened(const Request& request, const Held& held)
    : scheduler_(open_all(request, held, own_), std::max<size_t>(request.number("repeat"), 1)) {}

Report run_job(const Request& request, const Held& held) {
  const Opened opened(request, held);
  const Scheduler& scheduler = opened.scheduler();
  const Side& side = scheduler.sides().front();
  if (request.has("dump_intermediates") && !request.has("output"))
    throw Error("--dump-intermediates needs -o DIR");
  if (request.has("dump_intermediates") && !side.capabilities.observable)
    throw Error("--dump-intermediates needs the executor or the oracle");
  const JudgeOptions options = judge_options(request);
  const auto judge = [&](const TestJob& job) { return run_one(job, side, request, options); };
  return concluded(judge_tests(request, scheduler, judge, held.tests, held.on_settled), request,
                   scheduler);
}

Report diff_job(const Request& request, const Held& held) {
  if (request.has("output") && !request.has("against")) throw Error("-o goes only with --against");
  if (request.has("against") && request.text("b") != "oracle")
    throw Error("--b does not go with --against: --a runs the second graph");
  const Opened opened(request, held);
  const Scheduler& scheduler = opened.scheduler();
  if (request.has("against") && (request.has("steps") || request.has("carry")))
    throw Error("--steps does not go with --against, which calls a graph with state twice");
  if (request.has("against")) return diff_graphs(request, scheduler);
  const JudgeOptions options = judge_options(request);
  const auto judge = [&](const TestJob& job) {
    return judge_both(job.test, scheduler.sides(), job.device, options);
  };
  return concluded(judge_tests(request, scheduler, judge, held.tests, held.on_settled), request,
                   scheduler);
}

void add_replays(Report& report, const Request& request) {
  Request replay = request.for_job(request.job(), Option::Effect::Reads);
  for (const char* key : {"impl", "a", "b"}) {
    if (!request.text(key).empty() && !(request.has("against") && key == std::string("b")))
      replay.set(key, {request.text(key)});
  }
  if (replay.has("shuffle")) replay.set("shuffle", {});
  for (ReportEntry& entry : report.tests) {
    if (!entry.failed() && !entry.undecided()) continue;
    if (!entry.sample_inputs.empty()) replay.set("input", entry.sample_inputs);
    const std::string options = shell_words(replay.words());
    entry.replay = fmt::format(
        "tosavec {}{}{}", info(request.job()).name,
        shell_words(entry.pack.empty() ? std::vector{entry.path} : entry.pack), options);
    // One test of a tree has its results further down.
    if (request.has("results"))
      entry.replay += " --results " + shell_word(request.text("results") / entry.results);
  }
}

}  // namespace tosavec
