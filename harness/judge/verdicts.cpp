#include "tosavec/harness/judge/verdicts.h"

#include "tosavec/core/error.h"
#include "tosavec/core/operators/rules/unstated_rules.h"
#include "tosavec/core/validate.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

using Kind = Verdict::Kind;

/// An external implementation names no rule, but may say why.
std::string in_full(const Verdict& verdict) {
  if (!verdict.rule.empty() || verdict.detail.empty()) return to_string(verdict);
  return fmt::format("{} ({})", to_string(verdict.kind), verdict.detail);
}

Assessment no_answer(const Outcome& outcome, const Verdict& expected) {
  Cause cause{.symptom = Symptom::NoAnswer, .fault = outcome.fault, .site = outcome.site};
  // Where a crash shows no site, one on an illegal graph is laid to the check that is missing.
  if (outcome.fault == Fault::Crashed && outcome.site.empty()) cause.rule = expected.rule;
  return Assessment::because(cause, outcome.message, expected);
}

Assessment wrong_verdict(const Outcome& outcome, const Verdict& expected, bool is_peer) {
  const Verdict& own = outcome.verdict;
  Cause cause{.symptom = Symptom::WrongVerdict,
              .rule = expected.valid() ? own.rule : expected.rule,
              .given = own.kind,
              .expected = expected.kind};
  if (is_peer && expected.valid()) cause.site = outcome.site;
  if (is_peer && own.valid() && expected.op) cause.site = info(*expected.op).name;
  return Assessment::because(
      cause, fmt::format("the verdict is {}, expected {}", in_full(own), to_string(expected)), own);
}

/// Whether a stored test expects what an earlier text of its version said about a row of types.
bool is_outdated(const TestCase& test, const Device& device) {
  if (!test.graph.version.draft) return false;
  const Verdict& stated = test.expected;
  if (stated.kind == Kind::Error) {
    const bool is_on_types = stated.rule == rule::kWrongInputType ||
                             stated.rule == rule::kWrongOutputType ||
                             stated.rule == rule::kWrongAccumulatorType;
    return is_on_types && validate(test.graph, device).valid();
  }
  // A bare graph expects nothing, and so is simply illegal.
  if (stated.valid() && test.expected_outputs.empty()) return false;
  bool is_withdrawn = false;
  for_each_operator(test.graph, device,
                    [&](const OpView& view) { is_withdrawn |= has_withdrawn_row(view); });
  return is_withdrawn && validate(test.graph, device).kind != stated.kind;
}

}  // namespace

Assessment assess_verdict(const Verdict& expected, const Capabilities& capabilities,
                          const Outcome& outcome) {
  if (outcome.status == Outcome::Status::Unsupported)
    return Assessment::skip(Symptom::Unsupported, outcome.message);
  if (outcome.status == Outcome::Status::NotCarried)
    return Assessment::skip(Symptom::NotCarried, outcome.message);
  // The specification asks nothing of an implementation on an unpredictable test.
  if (expected.kind == Kind::Unpredictable && !capabilities.checks_requires)
    return Assessment::pass(expected);
  if (!outcome.finished()) return no_answer(outcome, expected);
  if (outcome.verdict.kind != expected.kind)
    return wrong_verdict(outcome, expected, capabilities.is_peer);
  return Assessment::pass(outcome.verdict.rule.empty() ? expected : outcome.verdict);
}

Verdict demanded_verdict(const TestCase& test, const Verdict& expected,
                         const Capabilities& capabilities, const Outcome& outcome,
                         const Device& device) {
  const auto ask_oracle = [&] { return oracle::run(test.graph, test.inputs, {device}).verdict; };
  const Assessment as_expected = assess_verdict(expected, capabilities, outcome);
  // Anything passes an unpredictable test, so the test's own word for that is not enough.
  if (as_expected.passed() && expected.kind == Kind::Unpredictable &&
      !capabilities.checks_requires && validate(test.graph, device).valid())
    return ask_oracle();
  if (!as_expected.failed()) return expected;
  const Verdict unrun = validate(test.graph, device);
  if (unrun.valid()) return expected;
  Verdict truth = ask_oracle();
  if (truth.valid()) {
    // What is illegal lies in a branch that is not taken. A compiler may refuse it all the same.
    const bool refuses = outcome.finished() && !outcome.verdict.valid();
    return refuses ? Verdict{outcome.verdict.kind, unrun.rule, unrun.detail, unrun.op} : truth;
  }
  if (expected.valid()) return expected;
  // Upstream has ERRORIF tests that also pass a limit or fail a REQUIRE.
  if (truth.kind == Kind::Unpredictable) return truth;
  if (!capabilities.checks_requires && breaks_only_unstated_rules(test.graph, device))
    return {Kind::Unpredictable, truth.rule, "the specification states no ERROR_IF for this"};
  return expected;
}

Assessment judge_verdict(const TestCase& test, const Verdict& expected,
                         const Capabilities& capabilities, const Outcome& outcome,
                         const Device& device) {
  if (is_outdated(test, device)) {
    return Assessment::skip(Symptom::Unsupported, "outdated",
                            "it is outdated: the draft has changed which types its operator takes, "
                            "so generate it again");
  }
  const bool needs_data = capabilities.compiles_only && !capabilities.checks_requires &&
                          !expected.valid() && validate(test.graph, device).valid();
  if (needs_data && outcome.is_valid()) {
    return Assessment::skip(Symptom::NotCarried, "only running shows the verdict",
                            "it is " + to_string(expected) + ", which only running can show");
  }
  // The graph itself is legal, so a compiler's crash on it is no matter of unpredictable data.
  const Verdict demanded = needs_data && outcome.status == Outcome::Status::Failed
                               ? Verdict()
                               : demanded_verdict(test, expected, capabilities, outcome, device);
  return located(assess_verdict(demanded, capabilities, outcome), test);
}

Assessment located(Assessment assessment, const TestCase& test) {
  if (assessment.failed() && assessment.cause.subject.empty())
    assessment.cause.subject = subject_of(test.graph, test.name);
  return assessment;
}

}  // namespace tosavec
