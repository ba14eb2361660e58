#include "tosavec/harness/judge/compare.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/checked_graph.h"
#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/graph_edits.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/harness/compile_only.h"
#include "tosavec/harness/judge/allowed_values.h"
#include "tosavec/harness/judge/intermediates.h"
#include "tosavec/harness/judge/verify.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

bool same_results(const Tensors& a, const Tensors& b) {
  return std::ranges::equal(a, b, same_values);
}

bool are_alike(const Outcome& a, const Outcome& b) {
  return a.status == Outcome::Status::Finished && b.status == Outcome::Status::Finished &&
         a.verdict.kind == b.verdict.kind && same_results(a.outputs, b.outputs);
}

Assessment blamed(Assessment assessment, const std::string& whom) {
  assessment.culprit = whom;
  assessment.reason = whom + ": " + assessment.reason;
  assessment.cause = whom + ": " + assessment.cause;
  return assessment;
}

/// Judges one implementation on one test.
class Trial {
 public:
  Trial(const TestCase& test, const Implementation& implementation, const Outcome& outcome,
        const Device& device, const JudgeOptions& options)
      : test_(test),
        implementation_(implementation),
        outcome_(outcome),
        device_(device),
        options_(options) {}

  /// `results_are_right` spares it the judging of values.
  [[nodiscard]] Assessment judge(const Verdict& expected, bool results_are_right) const {
    const Verdict demanded = demanded_verdict(test_, expected, implementation_, outcome_, device_);
    Assessment verdict = assess_verdict(demanded, implementation_, outcome_);
    if (verdict.failed() && hangs_on_rounding(demanded)) return located(judge_own_verdict());
    if (!verdict.passed() || !demanded.valid() || results_are_right) return located(verdict);

    Assessment results = judge_results();
    if (results.passed() && !results.verdict.valid()) {
      return Assessment::skip("no results to judge", "the test is " + to_string(results.verdict),
                              results.verdict);
    }
    results.verdict = verdict.verdict;
    return located(results);
  }

 private:
  /// True if the outcome and `demanded` differ only on a REQUIRE that rounding may decide.
  [[nodiscard]] bool hangs_on_rounding(const Verdict& demanded) const {
    const Verdict::Kind own = outcome_.verdict.kind;
    if (outcome_.status != Outcome::Status::Finished || own == Verdict::Kind::Error ||
        demanded.kind == Verdict::Kind::Error || operator_count(test_.graph) < 2)
      return false;
    const Verdict truth = oracle::run(test_.graph, test_.inputs, {device_}).verdict;
    if (truth.kind == own || truth.kind == Verdict::Kind::Error) return false;
    return implementation_.is_built_in() || may_be_unpredictable(test_, device_);
  }

  [[nodiscard]] Assessment judge_own_verdict() const {
    if (implementation_.is_built_in()) return judge_while_running();
    return Assessment::cannot_decide(
        "rounding may make it unpredictable",
        "it calls the test unpredictable, which its own rounding may have made so");
  }

  [[nodiscard]] Assessment judge_results() const {
    if (implementation_.is_built_in() && !options_.tolerance) return judge_while_running();
    JudgeOptions plain = options_;
    plain.layers = false;
    const Rerun rerun{test_, implementation_, device_, plain};
    Assessment assessment =
        verify_results(test_, results_of(test_.graph, outcome_.outputs), device_, plain);
    if (!assessment.passed() && !options_.tolerance)
      assessment = look_inside(rerun, outcome_.outputs, std::move(assessment));
    if (options_.layers && assessment.verdict.valid()) {
      assessment.layers =
          implementation_.is_built_in() ? judge_while_running().layers : measure_layers(rerun);
    }
    return assessment;
  }

  /// Runs a built-in implementation again, judging each operator on the inputs that it really gets.
  [[nodiscard]] Assessment judge_while_running() const {
    Assessment first;
    std::optional<LayerLog> log;
    if (options_.layers) log.emplace(test_.graph);
    const auto note = [&](const Assessment& own) {
      if (first.failed()) return;
      if (own.failed()) first = own;
      first.tier = own.tier;
      if (own.largest_error)
        first.add_error({own.largest_error->absolute, own.largest_error->share_of_bound});
    };
    RunOptions run{device_};
    run.observe = [&](const OpView& view, const OpCall& call) {
      if (first.failed() && !log) return;
      try {
        note(judge_operator(view, call, test_, log ? &*log : nullptr));
      } catch (const RequireFailure& rule) {
        note(
            Assessment::failure(subject_of(view), fmt::format("{} overlooked", rule.what()),
                                fmt::format("it overlooks {} in {}", rule.what(), describe(view))));
      }
    };
    run.observe_refusal = [&](const OpView& view, const OpCall& call) {
      try {
        oracle::compute(call);
      } catch (const RequireFailure&) {
        return;
      }
      note(Assessment::failure(subject_of(view), "unpredictable instead of valid",
                               "it calls valid data unpredictable in " + describe(view)));
    };
    const Outcome again = run_in_time(implementation_, test_, run, options_);
    if (first.passed() && again.fault == Fault::TimedOut) return out_of_time(options_);
    if (first.passed() && !are_alike(again, outcome_))
      first = Assessment::failure(
          {}, "flaky", "its results change when it runs again with its operators observed");
    first.verdict = again.verdict;
    if (log) first.layers = log->layers();
    return first;
  }

  /// Names the test's one operator in a failure that names none.
  [[nodiscard]] Assessment located(Assessment assessment) const {
    if (!assessment.failed() || !assessment.subject.empty()) return assessment;
    assessment.subject = subject_of(test_.graph, test_.name);
    if (!assessment.subject.empty())
      assessment.cause = to_string(assessment.subject) + ": " + assessment.cause;
    return assessment;
  }

  const TestCase& test_;
  const Implementation& implementation_;
  const Outcome& outcome_;
  const Device& device_;
  const JudgeOptions& options_;
};

/// Two of ours share the validation of a single operator, which takes longer than a small one does.
std::array<Outcome, 2> run_both(std::array<const Implementation*, 2> sides, const TestCase& test,
                                const Device& device, const JudgeOptions& options) {
  const bool can_share = !options.time_limit && sides[0]->operator_function() != nullptr &&
                         sides[1]->operator_function() != nullptr &&
                         operator_count(test.graph) == 1 && !has_unknown_sizes(test.graph);
  if (!can_share) {
    return {run_in_time(*sides[0], test, {device}, options),
            run_in_time(*sides[1], test, {device}, options)};
  }
  const CheckedGraph graph(test.graph, device);
  const auto run = [&](const Implementation& side) {
    const auto compute = [&](const OpView& /*view*/, const OpCall& call) {
      (*side.operator_function())(call);
    };
    try {
      return Outcome{graph.run(test.inputs, compute, {device})};
    } catch (const Unsupported& reason) {
      return Outcome::unsupported(reason.what());
    }
  };
  return {run(*sides[0]), run(*sides[1])};
}

/// A failed REQUIRE outranks an ERROR_IF, and the oracle cannot run an illegal operator to look for
/// one. Only a stored test has data that were chosen to fail none.
bool may_hide_a_require(const TestCase& test, const Verdict& truth,
                        const Implementation& implementation, const Outcome& outcome) {
  return truth.kind == Verdict::Kind::Error && !test.is_as_written &&
         !implementation.is_built_in() && outcome.status == Outcome::Status::Finished &&
         outcome.verdict.kind == Verdict::Kind::Unpredictable;
}

/// The failure before the skip, and the skip before the pass. Of two passes, the less exact.
Assessment worse_of(Assessment a, Assessment b) {
  const auto rank = [](const Assessment& own) {
    const int badness = own.failed() ? 2 : own.passed() ? 0 : 1;
    return std::pair{badness, own.passed() && own.largest_error ? own.largest_error->absolute : 0};
  };
  return rank(b) > rank(a) ? std::move(b) : std::move(a);
}

}  // namespace

bool same_values(const Tensor& a, const Tensor& b) {
  if (identical(a, b)) return true;
  if (!is_float(a.type()) || a.type() != b.type() || a.shape() != b.shape()) return false;
  if (is_block_scaled(a.type()) && !identical(split_planes(a).scales, split_planes(b).scales))
    return false;
  for (int64_t i = 0; i < a.size(); ++i) {
    if (a.bits(i) != b.bits(i) && !(std::isnan(a.number(i)) && std::isnan(b.number(i))))
      return false;
  }
  return true;
}

Outcome run_in_time(const Implementation& implementation, const TestCase& test,
                    const RunOptions& run, const JudgeOptions& options) {
  if (!options.time_limit || !implementation.is_built_in()) return implementation.run(test, run);
  Outcome outcome;
  try {
    run_with_time_limit(options.time_limit, [&] { outcome = implementation.run(test, run); });
  } catch (const TimedOut&) {
    return Outcome::failed(Fault::TimedOut,
                           fmt::format("no result after {} s", options.time_limit->count()));
  }
  return outcome;
}

Assessment assess(const TestCase& test, const Implementation& implementation,
                  const Outcome& outcome, const Device& device, const JudgeOptions& options) {
  const bool as_stored =
      !outcome.outputs.empty() && same_results(outcome.outputs, test.expected_outputs);
  const bool trusted = as_stored && test.is_as_written && !options.layers && !options.tolerance;
  Assessment assessment =
      Trial(test, implementation, outcome, device, options).judge(test.expected, trusted);
  if (trusted && assessment.passed()) assessment.add_error({});
  if (!assessment.passed() || !assessment.verdict.valid() || as_stored ||
      test.expected_outputs.empty() || options.tolerance)
    return assessment;

  // The implementation is within the bounds, so the stored results must be too.
  const Assessment stored = verify_results(test, results_of(test.graph, test.expected_outputs),
                                           device, {.time_limit = options.time_limit});
  return stored.failed() ? blamed(stored, "the stored expected result, not the implementation")
                         : assessment;
}

Assessment diff(const TestCase& test, const Implementation& a, const Implementation& b,
                const Device& device, const JudgeOptions& options) {
  if (a.abilities.compiles_only || b.abilities.compiles_only)
    return diff_compiled(test, a, b, device);
  // The oracle, where it is one of the two, comes second.
  const bool swapped = a.kind() == ImplementationKind::Oracle;
  const std::array sides{swapped ? &b : &a, swapped ? &a : &b};
  const bool has_oracle = sides[1]->kind() == ImplementationKind::Oracle;
  const std::array outcomes = run_both(sides, test, device, options);
  const bool alike = are_alike(outcomes[0], outcomes[1]);
  if (alike && has_oracle && !options.layers) {
    Assessment same = Assessment::pass(outcomes[1].verdict);
    if (same.verdict.valid()) same.add_error({});
    return same;
  }
  for (size_t i = 0; i < sides.size(); ++i) {
    if (outcomes[i].status == Outcome::Status::Unsupported)
      return blamed(assess_verdict(test.expected, *sides[i], outcomes[i]), sides[i]->name());
  }

  static const std::unique_ptr<Implementation> own_oracle = make_implementation("oracle");
  const Outcome truth =
      has_oracle ? outcomes[1] : run_in_time(*own_oracle, test, {device}, options);
  if (truth.fault == Fault::TimedOut) return out_of_time(options);
  if (truth.status == Outcome::Status::Unsupported)
    return assess_verdict(test.expected, *own_oracle, truth);

  const auto judge = [&](size_t side) {
    const bool as_oracle = are_alike(outcomes[side], truth) && !options.layers;
    Assessment own =
        Trial(test, *sides[side], outcomes[side], device, options).judge(truth.verdict, as_oracle);
    if (own.failed() && may_hide_a_require(test, truth.verdict, *sides[side], outcomes[side]))
      own = Assessment::cannot_decide(
          "an illegal operator may fail a REQUIRE too",
          "it calls an illegal graph unpredictable, which its data may have made it");
    own.verdict = truth.verdict;
    if (as_oracle && own.passed() && own.verdict.valid()) own.add_error({});
    return own.passed() ? own : blamed(own, sides[side]->name());
  };
  Assessment first = judge(0);
  if (has_oracle) return first;
  if (alike) {
    if (!first.passed()) first.reason += fmt::format("; {} gives the same", sides[1]->name());
    return first;
  }
  // The layers are those of `a`, unless it is `b` that is wrong.
  std::vector<Layer> layers = first.layers;
  Assessment worse = worse_of(std::move(first), judge(1));
  if (worse.culprit != sides[1]->name()) worse.layers = std::move(layers);
  return worse;
}

}  // namespace tosavec
