#include "tosavec/harness/judge/verdicts.h"

#include "tosavec/core/error.h"
#include "tosavec/core/operators/unstated_rules.h"
#include "tosavec/core/validate.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

using Kind = Verdict::Kind;

std::string brief(const Verdict& verdict) { return to_string(Verdict{verdict.kind, verdict.rule}); }

/// An external implementation names no rule, but may say why.
std::string in_full(const Verdict& verdict) {
  if (!verdict.rule.empty() || verdict.detail.empty()) return to_string(verdict);
  return fmt::format("{} ({})", to_string(verdict.kind), verdict.detail);
}

/// Of "tool: 'tosa.pad' op needs one type, got 'i8'", the words from the operation's name to the
/// first particular. Empty for a message that names no operation.
std::string gist_of(const std::string& message) {
  constexpr std::string_view kMarker = "' op ";
  const size_t marker = message.find(kMarker);
  if (marker == std::string::npos || marker == 0) return "";
  const size_t start = message.rfind('\'', marker - 1);
  if (start == std::string::npos) return "";
  const size_t particular = message.find_first_of(":,('#0123456789", marker + kMarker.size());
  const std::string gist = message.substr(start, particular - start);
  return gist.substr(0, gist.find_last_not_of(' ') + 1);
}

/// A peer checks a rule in one place, for all of an operator's types and in any graph.
std::string shared_cause_of_verdict(const Verdict& own, const Verdict& expected) {
  if (own.valid() && expected.op)
    return fmt::format("accepts {} that breaks {}", info(*expected.op).name, expected.rule);
  const std::string gist = expected.valid() ? gist_of(own.detail) : "";
  return gist.empty() ? "" : "refuses a legal graph: " + gist;
}

/// Where a crash shows no site, one on an illegal graph is laid to the check that is missing.
std::string shared_cause_of(const Outcome& outcome, const Verdict& expected) {
  if (outcome.fault == Fault::IllegalLowering) {
    const std::string gist = gist_of(outcome.message);
    return gist.empty() ? "" : fmt::format("{}: {}", to_string(outcome.fault), gist);
  }
  if (outcome.fault != Fault::Crashed) return "";
  if (!outcome.crash_site.empty()) return "crashed at " + outcome.crash_site;
  return expected.valid() || expected.rule.empty() ? "" : "crashed on breaking " + expected.rule;
}

}  // namespace

Assessment assess_verdict(const Verdict& expected, const Implementation& implementation,
                          const Outcome& outcome) {
  if (outcome.status == Outcome::Status::Unsupported)
    return Assessment::skip(outcome.message, outcome.message, expected);
  // The specification asks nothing of an implementation on an unpredictable test.
  if (expected.kind == Kind::Unpredictable && !implementation.is_built_in())
    return Assessment::pass(expected);
  if (outcome.status == Outcome::Status::Failed) {
    Assessment failure =
        Assessment::failure({}, std::string(to_string(outcome.fault)), outcome.message, expected);
    failure.shared_cause = shared_cause_of(outcome, expected);
    return failure;
  }

  const Verdict& verdict = outcome.verdict;
  if (verdict.kind == expected.kind)
    return Assessment::pass(verdict.rule.empty() ? expected : verdict);
  Assessment failure = Assessment::failure(
      {}, fmt::format("{} instead of {}", brief(verdict), brief(expected)),
      fmt::format("the verdict is {}, expected {}", in_full(verdict), to_string(expected)),
      verdict);
  if (implementation.kind() == ImplementationKind::Peer)
    failure.shared_cause = shared_cause_of_verdict(verdict, expected);
  return failure;
}

Verdict demanded_verdict(const TestCase& test, const Verdict& expected,
                         const Implementation& implementation, const Outcome& outcome,
                         const Device& device) {
  if (!assess_verdict(expected, implementation, outcome).failed()) return expected;
  const Verdict unrun = validate(test.graph, device);
  if (unrun.valid()) return expected;
  Verdict truth = oracle::run(test.graph, test.inputs, {device}).verdict;

  if (truth.valid()) {
    // What is illegal lies in a branch that is not taken. A compiler may refuse it all the same.
    const bool refuses = outcome.status == Outcome::Status::Finished && !outcome.verdict.valid();
    return refuses ? Verdict{outcome.verdict.kind, unrun.rule, unrun.detail, unrun.op} : truth;
  }
  if (expected.valid()) return expected;
  // Upstream has ERRORIF tests that also pass a limit or fail a REQUIRE, and suites of tosavec 0.3
  // call every rank past the level unpredictable.
  if (truth.kind == Kind::Unpredictable || truth.rule == rule::kMaxRank) return truth;
  if (!implementation.is_built_in() && breaks_only_unstated_rules(test.graph, device))
    return {Kind::Unpredictable, truth.rule, "the specification states no ERROR_IF for this"};
  return expected;
}

}  // namespace tosavec
