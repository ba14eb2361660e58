#include "tosavec/harness/compile_only.h"

#include "tosavec/core/validate.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

Assessment assess_against(const Verdict& expected, const TestCase& test,
                          const Implementation& implementation, const Outcome& outcome,
                          const Device& device) {
  const bool needs_inputs =
      !expected.valid() && !implementation.is_built_in() && validate(test.graph, device).valid();
  if (needs_inputs && outcome.status == Outcome::Status::Finished && outcome.verdict.valid()) {
    return Assessment::skip("only running shows the verdict",
                            "it is " + to_string(expected) + ", which only running can show",
                            expected);
  }
  // The graph itself is legal, so a crash on it is no matter of unpredictable data.
  const bool crashed_on_legal_graph = needs_inputs && outcome.status == Outcome::Status::Failed;
  const Verdict demanded = crashed_on_legal_graph
                               ? Verdict()
                               : demanded_verdict(test, expected, implementation, outcome, device);
  Assessment assessment = assess_verdict(demanded, implementation, outcome);
  if (!assessment.failed()) return assessment;
  Assessment located = Assessment::failure(subject_of(test.graph, test.name), assessment.symptom,
                                           assessment.reason, assessment.verdict);
  located.shared_cause = assessment.shared_cause;
  return located;
}

}  // namespace

Assessment assess_compiled(const TestCase& test, const Implementation& implementation,
                           const Outcome& outcome, const Device& device) {
  return assess_against(test.expected, test, implementation, outcome, device);
}

Assessment diff_compiled(const TestCase& test, const Implementation& a, const Implementation& b,
                         const Device& device) {
  const Verdict truth = oracle::run(test.graph, test.inputs, {device}).verdict;
  Assessment worst = Assessment::pass(truth);
  for (const Implementation* implementation : {&a, &b}) {
    if (implementation->kind() == ImplementationKind::Oracle) continue;
    const Outcome outcome = implementation->run(test, {device});
    const Assessment own = assess_against(truth, test, *implementation, outcome, device);
    if (own.passed() || worst.failed()) continue;
    worst = own;
    worst.verdict = truth;
    worst.culprit = implementation->name();
    worst.reason = worst.culprit + ": " + own.reason;
    worst.cause = worst.culprit + ": " + own.cause;
  }
  return worst;
}

}  // namespace tosavec
