#include "tosavec/harness/judge/compare.h"

#include <algorithm>

#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/harness/judge/allowed_values.h"
#include "tosavec/harness/judge/graph/survey.h"
#include "tosavec/harness/judge/intermediates.h"
#include "tosavec/harness/judge/steps.h"
#include "tosavec/harness/judge/verify.h"
#include "tosavec/oracles/accuracy/quick_products.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

Assessment blamed(Assessment assessment, const std::string& whom) {
  assessment.cause.culprit = whom;
  assessment.reason = whom + ": " + assessment.reason;
  return assessment;
}

/// Has an observable implementation run again, and judges each operator on the inputs that it gets.
Judging<Assessment> judge_while_running(const Trial& trial, const Outcome& outcome) {
  Assessment first;
  std::optional<LayerLog> log;
  if (trial.options.layers) log.emplace(trial.test.graph);
  NeedRun run{trial.index, trial.test, {trial.device}};
  run.options.observe = [&](const OpView& view, const OpCall& call) {
    if (first.failed() && !log) return;
    try {
      first.add_part(judge_operator(view, call, trial.test, log ? &*log : nullptr));
    } catch (const RequireFailure& rule) {
      first.add_part(
          Assessment::failure(subject_of(view), fmt::format("{} overlooked", rule.what()),
                              fmt::format("it overlooks {} in {}", rule.what(), describe(view))));
    }
  };
  run.options.observe_refusal = [&](const OpView& view, const OpCall& call) {
    try {
      oracle::compute(call);
    } catch (const RequireFailure&) {
      return;
    }
    first.add_part(Assessment::because({.symptom = Symptom::WrongVerdict,
                                        .subject = subject_of(view),
                                        .given = Verdict::Kind::Unpredictable},
                                       "it calls valid data unpredictable in " + describe(view)));
  };
  const Outcome again = co_await run;
  if (first.passed() && again.fault == Fault::TimedOut)
    co_return Assessment::cannot_decide(
        "judging took too long", "judging its operators gave " + again.message + " (--timeout)");
  if (first.passed() && !are_alike(again, outcome))
    first =
        Assessment::because({.symptom = Symptom::NoAnswer, .fault = Fault::Unsteady},
                            "its results change when it runs again with its operators observed");
  first.verdict = again.verdict;
  if (log) first.layers = log->layers();
  co_return first;
}

/// True if the outcome and `demanded` differ only on a REQUIRE that rounding may decide.
bool hangs_on_rounding(const Trial& trial, const Outcome& outcome, const Verdict& demanded) {
  const TestCase& test = trial.test;
  const Verdict::Kind own = outcome.verdict.kind;
  if (!outcome.finished() || own == Verdict::Kind::Error || demanded.kind == Verdict::Kind::Error ||
      operator_count(test.graph) < 2)
    return false;
  const Verdict truth = oracle::run(test.graph, test.inputs, {trial.device}).verdict;
  if (truth.kind == own || truth.kind == Verdict::Kind::Error) return false;
  return trial.side.capabilities.observable || may_be_unpredictable(test, trial.device);
}

Judging<Assessment> judge_results(const Trial& trial, const Outcome& outcome) {
  const JudgeOptions& options = trial.options;
  const bool observable = trial.side.capabilities.observable;
  if (observable && !options.tolerance) co_return co_await judge_while_running(trial, outcome);
  JudgeOptions plain = options;
  plain.layers = false;
  const Trial rerun{trial.test, trial.index, trial.side, trial.device, plain};
  Assessment assessment = verify_results(trial.test, results_of(trial.test.graph, outcome.outputs),
                                         trial.device, plain);
  if (!assessment.passed() && !options.tolerance) {
    const Assessment from_outputs = std::move(assessment);
    assessment = co_await look_inside(rerun, outcome.outputs, from_outputs);
  }
  if (!options.layers || !assessment.verdict.valid()) co_return assessment;
  if (observable) {
    Assessment observed = co_await judge_while_running(trial, outcome);
    assessment.layers = std::move(observed.layers);
  } else {
    assessment.layers = co_await measure_layers(rerun);
  }
  co_return assessment;
}

/// The judge of results passes those of a test that is not valid, as they may be anything.
Assessment unless_meaningless(Assessment results) {
  if (!results.passed() || results.verdict.valid()) return results;
  return Assessment::skip(Symptom::Unsupported, "no results to judge",
                          "the test is " + to_string(results.verdict));
}

/// `results_are_right` spares it the judging of values.
Judging<Assessment> judge_against(const Trial& trial, const Outcome& outcome,
                                  const Verdict& expected, bool results_are_right) {
  const Capabilities& capabilities = trial.side.capabilities;
  Assessment verdict = judge_verdict(trial.test, expected, capabilities, outcome, trial.device);
  if (capabilities.compiles_only) co_return verdict;
  if (verdict.failed() && hangs_on_rounding(trial, outcome, {verdict.cause.expected})) {
    if (!capabilities.observable)
      co_return Assessment::cannot_decide(
          "rounding may make it unpredictable",
          "it calls the test unpredictable, which its own rounding may have made so");
    verdict = co_await judge_while_running(trial, outcome);
    co_return located(std::move(verdict), trial.test);
  }
  if (!verdict.passed() || !verdict.verdict.valid() || results_are_right) co_return verdict;
  Assessment results = co_await judge_results(trial, outcome);
  results = unless_meaningless(std::move(results));
  results.verdict = verdict.verdict;
  co_return located(std::move(results), trial.test);
}

/// A failed REQUIRE outranks an ERROR_IF, and the oracle cannot run an illegal operator to look for
/// one. Only a stored test has data that were chosen to fail none.
bool may_hide_a_require(const Trial& trial, const Verdict& truth, const Outcome& outcome) {
  return truth.kind == Verdict::Kind::Error && !trial.test.is_as_written &&
         !trial.side.capabilities.checks_requires && outcome.finished() &&
         outcome.verdict.kind == Verdict::Kind::Unpredictable;
}

Judging<Assessment> judge_beside(const Trial& trial, const Outcome& outcome, const Outcome& truth) {
  const bool as_oracle = are_alike(outcome, truth) && !trial.options.layers;
  Assessment own = co_await judge_against(trial, outcome, truth.verdict, as_oracle);
  if (own.failed() && may_hide_a_require(trial, truth.verdict, outcome))
    own = Assessment::cannot_decide(
        "an illegal operator may fail a REQUIRE too",
        "it calls an illegal graph unpredictable, which its data may have made it");
  own.verdict = truth.verdict;
  if (as_oracle && own.passed() && own.verdict.valid()) own.add_error({});
  if (!own.passed()) own = blamed(std::move(own), trial.side.name);
  co_return own;
}

Outcome oracles_outcome(const TestCase& test, const Device& device,
                        const JudgeOptions& options) try {
  Outcome truth;
  const auto compute = [](const OpView& /*view*/, const OpCall& call) {
    oracle::compute_quickly(call);
  };
  run_with_time_limit(options.time_limit,
                      [&] { truth = {interpret(test.graph, test.inputs, compute, {device})}; });
  return truth;
} catch (const TimedOut&) {
  return Outcome::failed(Fault::TimedOut, "the oracle gave no result in time");
} catch (const Unsupported& reason) {
  return Outcome::unsupported(reason.what());
}

Assessment without_truth(const TestCase& test, const Outcome& truth) {
  if (truth.fault == Fault::TimedOut)
    return Assessment::cannot_decide("judging took too long", truth.message + " (--timeout)");
  return assess_verdict(test.expected, {.checks_requires = true}, truth);
}

/// The failure before the skip, and the skip before the pass. Of two passes, the less exact.
Assessment worse_of(Assessment a, Assessment b) {
  const auto rank = [](const Assessment& own) {
    const int badness = own.failed()                               ? 3
                        : own.passed()                             ? 0
                        : own.cause.symptom == Symptom::NotCarried ? 1
                                                                   : 2;
    return std::pair{badness, own.passed() && own.largest_error ? own.largest_error->absolute : 0};
  };
  return rank(b) > rank(a) ? std::move(b) : std::move(a);
}

/// One step of one implementation, against the oracle.
Judging<Assessment> judge_step(Step& step, size_t index, const Side& side, const Device& device,
                               const JudgeOptions& options) {
  NeedRun run{index, step.test, {device}};
  const Outcome outcome = co_await run;
  step.outputs = outcome.outputs;
  const Outcome truth = oracles_outcome(step.test, device, options);
  if (!truth.finished()) co_return without_truth(step.test, truth);
  const Trial trial{step.test, index, side, device, options};
  co_return co_await judge_beside(trial, outcome, truth);
}

/// The two go their own ways, as each step starts from its own implementation's state.
Judging<Assessment> judge_steps_of_both(const TestCase& test, std::span<const Side> sides,
                                        const Device& device, const JudgeOptions& options) {
  std::optional<Assessment> worst;
  for (size_t index = 0; index < sides.size() && !(worst && worst->failed()); ++index) {
    if (sides[index].capabilities.is_reference && (worst || index == 0)) continue;
    const JudgeStep judge = [&](Step& step) {
      return judge_step(step, index, sides[index], device, options);
    };
    Assessment own = co_await judge_steps(test, judge, options.failed_step);
    worst = worst ? worse_of(std::move(*worst), std::move(own)) : std::move(own);
  }
  co_return *worst;
}

}  // namespace

Judging<Assessment> judge_outcome(const Trial& trial, const Outcome& outcome) {
  const TestCase& test = trial.test;
  const JudgeOptions& options = trial.options;
  const bool as_stored = !outcome.outputs.empty() &&
                         std::ranges::equal(outcome.outputs, test.expected_outputs, same_values);
  const bool trusted = as_stored && test.is_confirmed && !options.layers && !options.tolerance;
  Assessment assessment = co_await judge_against(trial, outcome, test.expected, trusted);
  if (trusted && assessment.passed()) assessment.add_error({});
  if (!assessment.passed() || !assessment.verdict.valid() || as_stored ||
      test.expected_outputs.empty() || test.is_confirmed || options.tolerance ||
      trial.side.capabilities.compiles_only)
    co_return assessment;

  // The implementation is within the bounds, so the stored results must be too.
  const Assessment stored = verify_results(test, results_of(test.graph, test.expected_outputs),
                                           trial.device, {.time_limit = options.time_limit});
  if (stored.failed())
    assessment = blamed(stored, "the stored expected result, not the implementation");
  co_return assessment;
}

Assessment judge_reported(const TestCase& test, const Outcome& outcome,
                          const std::function<Results()>& read_results, const Device& device,
                          const JudgeOptions& options) {
  Assessment verdict = judge_verdict(test, test.expected, {}, outcome, device);
  if (!verdict.passed() || !verdict.verdict.valid()) return verdict;
  const Results results = read_results();
  const Block& block = test.graph.main();
  for (const ValueId id : block.outputs) {
    if (!results.contains(id))
      return Assessment::failure(
          {}, "missing result",
          fmt::format("there is no result for output '{}'", block.values[id].name));
  }
  return unless_meaningless(verify_results(test, results, device, options));
}

Judging<Assessment> judge_both(const TestCase& test, std::span<const Side> sides,
                               const Device& device, const JudgeOptions& options) {
  if (test.steps.count > 1) co_return co_await judge_steps_of_both(test, sides, device, options);
  // The oracle, where it is one of the two, comes second.
  const size_t lead = sides[0].capabilities.is_reference ? 1 : 0;
  const Trial a{test, lead, sides[lead], device, options};
  const Trial b{test, 1 - lead, sides[1 - lead], device, options};
  const bool has_oracle = b.side.capabilities.is_reference;
  NeedRun run_a{a.index, test, {device}};
  const Outcome of_a = co_await run_a;
  NeedRun run_b{b.index, test, {device}};
  // The literal oracle would take minutes over a network, and its quick products give the same.
  const bool runs_b = !has_oracle || !is_large(test.graph);
  Outcome of_b;
  if (runs_b) of_b = co_await run_b;
  const Outcome truth = has_oracle && runs_b ? of_b : oracles_outcome(test, device, options);
  if (!truth.finished()) co_return without_truth(test, truth);

  Assessment first = co_await judge_beside(a, of_a, truth);
  if (has_oracle) co_return first;
  if (are_alike(of_a, of_b) &&
      a.side.capabilities.compiles_only == b.side.capabilities.compiles_only &&
      !b.side.capabilities.checks_requires) {
    if (!first.passed()) first.reason += fmt::format("; {} gives the same", b.side.name);
    co_return first;
  }
  // The layers are those of `a`, unless it is `b` that is wrong.
  std::vector<Layer> layers = first.layers;
  Assessment second = co_await judge_beside(b, of_b, truth);
  Assessment worse = worse_of(std::move(first), std::move(second));
  if (worse.cause.culprit != b.side.name) worse.layers = std::move(layers);
  co_return worse;
}

}  // namespace tosavec
