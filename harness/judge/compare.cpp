#include "tosavec/harness/judge/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tosavec/core/graph_edits.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/compile_only.h"
#include "tosavec/harness/judge/subject.h"
#include "tosavec/harness/judge/verify.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

using Status = Assessment::Status;

bool same_results(const Tensors& a, const Tensors& b) {
  return std::ranges::equal(a, b, same_values);
}

/// Runs a built-in implementation again, judging each operator on the inputs that it really gets.
Assessment judge_while_running(const TestCase& test, const Implementation& implementation,
                               const Outcome& earlier, const Device& device) {
  Assessment first;
  RunOptions options{device};
  options.observe = [&](const OpView& view, const OpCall& call) {
    try {
      if (first.passed()) first = judge_operator(view, call, test.bounds);
    } catch (const RequireFailure& rule) {
      first =
          Assessment::failure(subject_of(view), fmt::format("{} overlooked", rule.what()),
                              fmt::format("it overlooks {} in {}", rule.what(), describe(view)));
    }
  };
  options.observe_refusal = [&](const OpView& view, const OpCall& call) {
    try {
      oracle::compute(call);
    } catch (const RequireFailure&) {
      return;
    }
    if (first.passed())
      first = Assessment::failure(subject_of(view), "unpredictable instead of valid",
                                  "it calls valid data unpredictable in " + describe(view));
  };
  const Outcome again = implementation.run(test, options);
  if (first.passed() &&
      !(again.verdict.kind == earlier.verdict.kind && same_results(again.outputs, earlier.outputs)))
    first = Assessment::failure({}, "flaky", "its results change from one run to the next");
  first.verdict = again.verdict;
  return first;
}

/// True if a rounded result may decide what a later operator gets, and so whether a REQUIRE holds.
bool verdict_depends_on_rounding(const Graph& graph) {
  if (!validate(graph).valid() || subjects_of(graph).size() < 2) return false;
  return std::ranges::any_of(graph.blocks, [](const Block& block) {
    return std::ranges::any_of(block.operators, [&](const Operator& node) {
      return !node.outputs.empty() &&
             oracle::accuracy_of(node.op, node.attributes, block.values[node.outputs[0]].type) !=
                 oracle::Accuracy::Exact;
    });
  });
}

Assessment judge_results(const TestCase& test, const Implementation& implementation,
                         const Outcome& outcome, const Device& device) {
  if (implementation.is_built_in())
    return judge_while_running(test, implementation, outcome, device);
  Assessment from_outputs = verify_results(test, results_of(test.graph, outcome.outputs), device);
  if (from_outputs.passed()) return from_outputs;
  // To name the first operator that goes wrong. This run counts only if it behaves as the first
  // did.
  TestCase opened = test;
  expose_intermediates(opened.graph);
  if (opened.graph.main().outputs.size() == outcome.outputs.size()) return from_outputs;
  const Outcome again = implementation.run(opened, {device});
  if (again.outputs.empty() || !std::equal(outcome.outputs.begin(), outcome.outputs.end(),
                                           again.outputs.begin(), same_values)) {
    from_outputs.reason +=
        "; the fault may lie in an earlier operator, as the intermediates could not be had";
    return from_outputs;
  }
  return verify_results(opened, results_of(opened.graph, again.outputs), device);
}

Assessment with_verdict(Assessment assessment, const Verdict& verdict) {
  assessment.verdict = verdict;
  return assessment;
}

/// Names the test's one operator in a failure that names none.
Assessment located(Assessment assessment, const TestCase& test) {
  if (!assessment.failed() || !assessment.subject.empty()) return assessment;
  assessment.subject = subject_of(test.graph, test.name);
  if (!assessment.subject.empty())
    assessment.cause = to_string(assessment.subject) + ": " + assessment.cause;
  return assessment;
}

/// Judges an outcome, given the oracle's verdict.
Assessment judge_outcome(const TestCase& test, const Implementation& implementation,
                         const Outcome& outcome, const Verdict& truth, const Device& device) {
  Assessment own = assess_verdict(truth, implementation, outcome);
  if (own.passed())
    return truth.valid() ? judge_results(test, implementation, outcome, device) : own;
  const bool on_data =
      outcome.status == Outcome::Status::Finished && outcome.verdict.kind != Verdict::Kind::Error;
  if (!on_data || !verdict_depends_on_rounding(test.graph)) return own;
  if (implementation.is_built_in())
    return judge_while_running(test, implementation, outcome, device);
  return {Status::Skip, truth,
          "it calls the test unpredictable, which its own rounding may have made so",
          "intermediate results needed"};
}

Assessment blamed(Assessment assessment, const std::string& whom) {
  assessment.culprit = whom;
  assessment.reason = whom + ": " + assessment.reason;
  assessment.cause = whom + ": " + assessment.cause;
  return assessment;
}

}  // namespace

bool same_values(const Tensor& a, const Tensor& b) {
  if (identical(a, b)) return true;
  if (!is_float(a.type()) || a.type() != b.type() || a.shape() != b.shape()) return false;
  for (int64_t i = 0; i < a.size(); ++i) {
    if (a.bits(i) != b.bits(i) && !(std::isnan(a.number(i)) && std::isnan(b.number(i))))
      return false;
  }
  return true;
}

Assessment assess_verdict(const Verdict& expected, const Implementation& implementation,
                          const Outcome& outcome) {
  if (outcome.status == Outcome::Status::Unsupported)
    return {Status::Skip, expected, outcome.message, outcome.message};
  // The specification asks nothing of an implementation on an unpredictable test.
  if (expected.kind == Verdict::Kind::Unpredictable && !implementation.is_built_in())
    return {Status::Pass, expected};
  if (outcome.status == Outcome::Status::Failed) {
    return with_verdict(
        Assessment::failure({}, std::string(to_string(outcome.fault)), outcome.message), expected);
  }
  const Verdict& verdict = outcome.verdict;
  if (verdict.kind == expected.kind)
    return {Status::Pass, verdict.rule.empty() ? expected : verdict};
  // Upstream has ERRORIF tests that also pass a limit of the level. Refusing those is what it asks.
  const bool past_level =
      verdict.kind == Verdict::Kind::Unpredictable && is_level_check(verdict.rule);
  if (expected.kind == Verdict::Kind::Error && past_level) return {Status::Pass, verdict};
  const auto brief = [](const Verdict& full) { return to_string(Verdict{full.kind, full.rule}); };
  return with_verdict(
      Assessment::failure(
          {}, fmt::format("{} instead of {}", brief(verdict), brief(expected)),
          fmt::format("the verdict is {}, expected {}",
                      verdict.rule.empty() && !verdict.detail.empty()
                          ? fmt::format("{} ({})", to_string(verdict.kind), verdict.detail)
                          : to_string(verdict),
                      to_string(expected))),
      verdict);
}

Assessment assess(const TestCase& test, const Implementation& implementation,
                  const Outcome& outcome, const Device& device) {
  Assessment verdict = assess_verdict(test.expected, implementation, outcome);
  if (!verdict.passed() || !test.expected.valid() ||
      same_results(outcome.outputs, test.expected_outputs))
    return located(verdict, test);
  Assessment results = judge_results(test, implementation, outcome, device);
  if (!results.passed() || test.expected_outputs.empty())
    return located(with_verdict(results, outcome.verdict), test);
  // The implementation is within the bounds, so the stored results must be too.
  const Assessment stored =
      verify_results(test, results_of(test.graph, test.expected_outputs), device);
  return stored.passed() ? verdict
                         : blamed(stored, "the stored expected result, not the implementation");
}

Assessment diff(const TestCase& test, const Implementation& a, const Implementation& b,
                const Device& device) {
  if (a.abilities.compiles_only || b.abilities.compiles_only)
    return diff_compiled(test, a, b, device);
  const std::array outcomes{a.run(test, {device}), b.run(test, {device})};
  const std::array implementations{&a, &b};
  const bool finished = std::ranges::all_of(
      outcomes, [](const Outcome& outcome) { return outcome.status == Outcome::Status::Finished; });
  if (finished && outcomes[0].verdict.kind == outcomes[1].verdict.kind &&
      same_results(outcomes[0].outputs, outcomes[1].outputs)) {
    return {Status::Pass, outcomes[outcomes[0].verdict.rule.empty() ? 1 : 0].verdict};
  }
  for (size_t i = 0; i < 2; ++i) {
    if (outcomes[i].status == Outcome::Status::Unsupported)
      return blamed(assess_verdict({}, *implementations[i], outcomes[i]),
                    implementations[i]->name());
  }
  const auto* const oracle_run =
      std::ranges::find(implementations, ImplementationKind::Oracle, &Implementation::kind);
  const Verdict truth = oracle_run != implementations.end()
                            ? outcomes[oracle_run - implementations.begin()].verdict
                            : oracle::run(test.graph, test.inputs, {device}).verdict;
  Assessment worst{Status::Pass, truth};
  for (size_t i = 0; i < 2; ++i) {
    if (implementations.begin() + i == oracle_run) continue;
    const Assessment own =
        located(judge_outcome(test, *implementations[i], outcomes[i], truth, device), test);
    if (!own.passed() && !worst.failed())
      worst = with_verdict(blamed(own, implementations[i]->name()), truth);
  }
  return worst;
}

}  // namespace tosavec
