#include "tosavec/fuzz/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tosavec/core/operators/table.h"
#include "tosavec/fuzz/verify.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

using Status = Assessment::Status;

bool same_results(const Tensors& a, const Tensors& b) {
  return std::ranges::equal(a, b, same_values);
}

std::string subject_of(const Graph& graph) {
  for (const Operator& node : graph.main().operators) {
    if (!node.inputs.empty()) return std::string(info(node.op).name);
  }
  return "CONST";
}

/// Runs a built-in implementation again, judging each operator on the inputs that it really gets.
Assessment judge_while_running(const TestCase& test, const Implementation& implementation,
                               const Device& device) {
  Assessment first;
  const auto observe = [&](const OpView& view, const OpCall& call) {
    try {
      if (first.passed()) first = judge_operator(view, call, test.bounds);
    } catch (const RequireFailure& failure) {
      first = {Status::Fail,
               {},
               fmt::format("it overlooks {} in {}", failure.what(), describe(view)),
               fmt::format("{}: {} overlooked", info(call.op).name, failure.what())};
    }
  };
  first.verdict = implementation.run(test, {device, {}, observe}).verdict;
  return first;
}

/// The same test with every computed tensor of the entry block as an output.
TestCase with_intermediates(TestCase test) {
  Block& block = test.graph.main();
  for (const Operator& node : block.operators) {
    for (const ValueId id : node.outputs) {
      if (!node.inputs.empty() && block.values[id].variable.empty() &&
          std::ranges::count(block.outputs, id) == 0)
        block.outputs.push_back(id);
    }
  }
  return test;
}

Assessment judge_results(const TestCase& test, const Implementation& implementation,
                         const Outcome& outcome, const Device& device) {
  if (implementation.is_built_in()) return judge_while_running(test, implementation, device);
  Assessment from_outputs = verify_results(test, results_of(test.graph, outcome.outputs), device);
  if (from_outputs.passed()) return from_outputs;
  // To name the first operator that goes wrong. This run counts only if it behaves as the first
  // did.
  const TestCase opened = with_intermediates(test);
  if (opened.graph.main().outputs.size() == outcome.outputs.size()) return from_outputs;
  const Outcome again = implementation.run(opened, {device});
  if (again.outputs.empty() || !std::equal(outcome.outputs.begin(), outcome.outputs.end(),
                                           again.outputs.begin(), same_values))
    return from_outputs;
  return verify_results(opened, results_of(opened.graph, again.outputs), device);
}

Assessment with_verdict(Assessment assessment, const Verdict& verdict) {
  assessment.verdict = verdict;
  return assessment;
}

Assessment blamed(Assessment assessment, const std::string& whom) {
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
    return {Status::Fail, expected, outcome.message,
            outcome.message.substr(0, outcome.message.find(':'))};
  }
  const Verdict& verdict = outcome.verdict;
  if (verdict.kind == expected.kind)
    return {Status::Pass, verdict.rule.empty() ? expected : verdict};
  // Upstream has ERRORIF tests that also pass a limit of the level. Refusing those is what it asks.
  const bool past_level =
      verdict.kind == Verdict::Kind::Unpredictable && verdict.rule.starts_with("Max");
  if (expected.kind == Verdict::Kind::Error && past_level) return {Status::Pass, verdict};
  const auto brief = [](const Verdict& full) { return to_string(Verdict{full.kind, full.rule}); };
  return {Status::Fail, verdict,
          fmt::format("the verdict is {}, expected {}", to_string(verdict), to_string(expected)),
          fmt::format("{} instead of {}", brief(verdict), brief(expected))};
}

Assessment assess(const TestCase& test, const Implementation& implementation,
                  const Outcome& outcome, const Device& device) {
  Assessment verdict = assess_verdict(test.expected, implementation, outcome);
  if (!verdict.passed() || !test.expected.valid() ||
      same_results(outcome.outputs, test.expected_outputs))
    return verdict;
  Assessment results = judge_results(test, implementation, outcome, device);
  if (!results.passed() || test.expected_outputs.empty())
    return with_verdict(results, outcome.verdict);
  // The implementation is within the bounds, so the stored results must be too.
  const Assessment stored =
      verify_results(test, results_of(test.graph, test.expected_outputs), device);
  return stored.passed() ? verdict
                         : blamed(stored, "the stored expected result, not the implementation");
}

Assessment diff(const TestCase& test, const Implementation& a, const Implementation& b,
                const Device& device) {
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
      std::ranges::find(implementations, "oracle", &Implementation::name);
  const Verdict truth = oracle_run != implementations.end()
                            ? outcomes[oracle_run - implementations.begin()].verdict
                            : oracle::run(test.graph, test.inputs, {device}).verdict;
  Assessment worst{Status::Pass, truth};
  for (size_t i = 0; i < 2; ++i) {
    if (implementations.begin() + i == oracle_run) continue;
    Assessment own = assess_verdict(truth, *implementations[i], outcomes[i]);
    if (own.failed()) own.cause = subject_of(test.graph) + ": " + own.cause;
    if (own.passed() && truth.valid())
      own = judge_results(test, *implementations[i], outcomes[i], device);
    if (!own.passed() && !worst.failed())
      worst = with_verdict(blamed(own, implementations[i]->name()), truth);
  }
  return worst;
}

}  // namespace tosavec
