#include "tosavec/harness/judge/verify.h"

#include <algorithm>
#include <set>

#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/judge/graph/estimate_walk.h"
#include "tosavec/harness/judge/graph/estimator.h"
#include "tosavec/harness/judge/graph/range_check.h"
#include "tosavec/harness/judge/tolerance.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

/// An enclosure that is this narrow leaves the third tier nothing of use to add.
constexpr double kNarrow = 0x1p-14;
/// The third tier takes some 200 bytes for each element of a tensor. Past this many elements it is
/// left out, and an enclosure passes if it is at least kNarrowEnough.
constexpr int64_t kMostSpreadElements = 3 << 20;
constexpr double kNarrowEnough = 0x1p-6;

/// Ends a walk early.
struct Decided {};

/// Goes through the tiers until each result is settled, or one is wrong.
class Verifier {
 public:
  Verifier(const TestCase& test, const Results& results, const Device& device,
           const JudgeOptions& options, const ValueIds& trusted)
      : test_(test),
        main_(test.graph.main()),
        results_(results),
        device_(device),
        trusted_(trusted),
        may_be_wider_(main_.values.size()) {
    for (const auto& [id, tensor] : results) supplied_.push_back(id);
    for (const ValueId id : trusted) may_be_wider_[id] = is_float(main_.values[id].type);
    if (options.layers) log_.emplace(test.graph);
  }

  Assessment verify() && {
    passed_.tier = Tier::Operator;
    passed_.add_error({});
    if (std::optional<Verdict> verdict = judge_by_operators()) return Assessment::pass(*verdict);
    if (!failure_ && !open_.empty()) judge_by_ranges(Tier::Enclosure);
    if (!failure_ && !open_.empty() && !is_too_large()) judge_by_ranges(Tier::Spread);
    Assessment assessment = failure_ ? *failure_ : open_.empty() ? passed_ : undecided_;
    if (log_) assessment.layers = log_->layers();
    return assessment;
  }

 private:
  /// The first tier: a result is right if it is within its operator's bound of the oracle's, on the
  /// oracle's or the supplied inputs. Returns the test's verdict if that is not valid.
  std::optional<Verdict> judge_by_operators() {
    Estimator estimator(Tier::Operator, test_.graph);
    WalkSteps steps;
    if (!trusted_.empty()) steps.needed = operators_behind(main_, untrusted(), supplied_);
    steps.compute = [&](const OpView& view, const Estimates& inputs) {
      return estimator.compute(view, inputs, supplied_outputs(view));
    };
    steps.made = [&](ValueId id, Estimate& estimate) {
      if (!results_.contains(id)) return;
      if (!is_trusted(id)) {
        may_be_wider_[id] = estimate.may_be_wider;
        judge_by_origin(id, estimate);
      }
      estimate = estimator.shown_as(results_.at(id), may_be_wider_[id]);
    };
    try {
      walk_estimates(test_, device_, steps);
      return std::nullopt;
    } catch (const NotValid&) {
      return verdict_without_results();
    } catch (const LimitPassed&) {
      return verdict_without_results();
    }
  }

  /// A supplied result may be what ended the walk, as when garbage is a loop's count.
  std::optional<Verdict> verdict_without_results() {
    Verdict verdict = oracle::run(test_.graph, test_.inputs, {device_}).verdict;
    if (!verdict.valid()) return verdict;
    // Those that were not reached.
    for (const ValueId id : untrusted()) {
      if (!judged_.contains(id)) open_.try_emplace(id);
    }
    return std::nullopt;
  }

  [[nodiscard]] Tensors supplied_outputs(const OpView& view) const {
    Tensors outputs;
    for (const ValueId id : view.node.outputs) {
      if (&view.block != &main_ || !results_.contains(id) || is_trusted(id)) return {};
      outputs.push_back(results_.at(id));
    }
    return outputs;
  }

  void judge_by_origin(ValueId id, const Estimate& estimate) {
    const Tensor& actual = results_.at(id);
    Origin* origin = estimate.origin.get();
    Assessment assessment;
    if (origin == nullptr) {
      assessment = judge_copy(main_.values[id], actual, estimate.value);
    } else {
      const bool together = origin->outputs[estimate.output].data() == actual.data();
      if (together && origin->judged) {
        judged_.insert(id);
        return;
      }
      assessment = judge_in_place(*origin, estimate.output, actual);
      origin->judged = together && assessment.passed();
    }
    judged_.insert(id);
    assessment.wrong_value = id;
    if (assessment.passed()) {
      add_pass(assessment);
    } else if (origin != nullptr ? estimate.origin_decides : estimate.exact) {
      if (!failure_) failure_ = std::move(assessment);
    } else if (origin != nullptr && origin->inputs_given) {
      open_[id] = std::move(assessment);
    } else {
      open_.try_emplace(id);
    }
  }

  Assessment judge_in_place(const Origin& origin, size_t output, const Tensor& actual) {
    Tensors outputs = origin.outputs;
    outputs[output] = actual;
    const OpView view{test_.graph, origin.block, origin.node, device_, origin.inputs};
    const OpCall call{origin.node.op, origin.node.attributes, origin.inputs, outputs,
                      view.release()};
    try {
      return judge_operator(view, call, test_, log_ ? &*log_ : nullptr);
    } catch (const RequireFailure&) {
      throw NotValid{};
    }
  }

  static Assessment judge_copy(const Value& value, const Tensor& actual, const Tensor& original) {
    const std::optional<oracle::Violation> violation = oracle::judge_exact(actual, original);
    if (!violation) return {};
    Assessment wrong = Assessment::failure(
        {}, kWrongOutput,
        fmt::format("output '{}': {}", value.name, to_string(*violation, value.shape)));
    wrong.errors = map_errors(value.shape, violation->elements);
    wrong.tier = Tier::Operator;
    return wrong;
  }

  /// The second and third tiers, for the results that are still open.
  void judge_by_ranges(Tier tier) {
    ValueIds wanted;
    for (const auto& [id, first] : open_) wanted.push_back(id);
    Estimator estimator(tier, test_.graph);
    WalkSteps steps{.needed = operators_behind(main_, wanted, supplied_)};
    steps.compute = [&](const OpView& view, const Estimates& inputs) {
      return estimator.compute(view, inputs);
    };
    steps.made = [&](ValueId id, Estimate& estimate) {
      if (!results_.contains(id)) return;
      if (open_.contains(id)) judge_by_range(id, estimate, tier, estimator.may_be_unpredictable());
      if (failure_ || open_.empty()) throw Decided{};
      estimate = estimator.shown_as(results_.at(id), may_be_wider_[id]);
    };
    try {
      walk_estimates(test_, device_, steps);
    } catch (const Decided&) {
      return;
    } catch (const NotValid&) {
      undecided_ = may_be_unpredictable("");
    } catch (const TooManyPaths&) {
      undecided_ = Assessment::cannot_decide(
          "its control flow hangs on rounding",
          "a result differs from the oracle's, and rounding may take the graph's control flow in "
          "too many ways to follow");
    }
  }

  void judge_by_range(ValueId id, const Estimate& estimate, Tier tier, bool unpredictable) {
    const Value& value = main_.values[id];
    const Assessment assessment = check_ranges(value, results_.at(id), estimate, tier);
    if (assessment.failed() && unpredictable) {
      undecided_ = may_be_unpredictable(" Otherwise it is wrong: " + assessment.reason);
      return;
    }
    if (assessment.failed()) return fail(id, assessment);
    if (tier == Tier::Enclosure) {
      if (!has_narrow_ranges(estimate, is_too_large() ? kNarrowEnough : kNarrow)) return;
    } else if (Assessment far = check_nearness(value, results_.at(id), estimate); !far.passed()) {
      undecided_ = std::move(far);
      return;
    }
    add_pass(assessment);
    open_.erase(id);
  }

  void fail(ValueId id, const Assessment& assessment) {
    // Where the operator's own inputs were known, the first tier has said what is wrong with it.
    const Assessment& first = open_.at(id);
    failure_ = assessment;
    if (first.failed()) {
      failure_ = Assessment::failure(first.subject, first.symptom,
                                     to_string(first.subject) + ", " + assessment.reason);
      failure_->errors = assessment.errors;
      failure_->tier = assessment.tier;
      failure_->largest_error = assessment.largest_error;
    }
    failure_->wrong_value = id;
  }

  void add_pass(const Assessment& assessment) {
    passed_.tier = std::max(passed_.tier, assessment.tier);
    if (const std::optional<LargestError>& error = assessment.largest_error)
      passed_.add_error({error->absolute, error->share_of_bound});
  }

  static Assessment may_be_unpredictable(const std::string& more) {
    return Assessment::cannot_decide(
        "rounding may make it unpredictable",
        "with other rounding a REQUIRE may fail, and any result is then allowed." + more);
  }

  [[nodiscard]] bool is_too_large() const {
    const std::vector<bool> constants = find_constants(main_);
    for (ValueId id = 0; id < main_.values.size(); ++id) {
      if (!constants[id] && element_count(main_.values[id].shape) > kMostSpreadElements)
        return true;
    }
    return false;
  }

  [[nodiscard]] bool is_trusted(ValueId id) const { return std::ranges::count(trusted_, id) > 0; }

  [[nodiscard]] ValueIds untrusted() const {
    ValueIds ids = supplied_;
    std::erase_if(ids, [&](ValueId id) { return is_trusted(id); });
    return ids;
  }

  const TestCase& test_;
  const Block& main_;
  const Results& results_;
  const Device& device_;
  const ValueIds& trusted_;
  ValueIds supplied_;
  /// For each value that is supplied.
  std::vector<bool> may_be_wider_;
  std::optional<LayerLog> log_;

  /// By the first tier.
  std::set<ValueId> judged_;
  /// The results that are neither settled nor wrong, each with the first tier's failure if its
  /// operator's inputs were known.
  std::map<ValueId, Assessment> open_;
  std::optional<Assessment> failure_;
  Assessment passed_;
  Assessment undecided_ = Assessment::cannot_decide(
      "its tensors are too large",
      "the enclosure is too wide, and the tensors are too large for many runs. The intermediate "
      "results would decide, and so would --rtol");
};

}  // namespace

Results results_of(const Graph& graph, const Tensors& outputs) {
  Results results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]) results[graph.main().outputs[i]] = outputs[i];
  }
  return results;
}

Assessment judge_operator(const OpView& view, const OpCall& call, const TestCase& test,
                          LayerLog* log) {
  // What a test states is about the operators that make its outputs.
  const Block& main = test.graph.main();
  const bool is_stated =
      &view.block != &main || std::ranges::count(main.outputs, view.node.outputs[0]) > 0;
  oracle::ErrorMeasure measure;
  const std::optional<oracle::Violation> violation =
      oracle::judge(call, is_stated ? test.bounds : oracle::StatedBounds{}, &measure);
  if (log != nullptr) log->record(view.node, measure, !violation);

  Assessment assessment;
  if (violation) {
    const Value& value = view.out(violation->output);
    const Subject subject = subject_of(view);
    assessment = Assessment::failure(subject, violation->rule,
                                     fmt::format("{}, result '{}': {}", to_string(subject),
                                                 value.name, to_string(*violation, value.shape)));
    assessment.errors = map_errors(value.shape, violation->elements);
  }
  assessment.tier = Tier::Operator;
  assessment.add_error(measure);
  return assessment;
}

Assessment out_of_time(const JudgeOptions& options) {
  return Assessment::cannot_decide(
      "judging took too long",
      fmt::format("judging took more than the {} s of --timeout", options.time_limit->count()));
}

Assessment verify_results(const TestCase& test, const Results& results, const Device& device,
                          const JudgeOptions& options, const ValueIds& trusted) {
  Assessment assessment;
  try {
    run_with_time_limit(options.time_limit, [&] {
      // The interpreter knows when an illegal operator does not count.
      if (!validate(test.graph, device).valid())
        assessment.verdict = oracle::run(test.graph, test.inputs, {device}).verdict;
      if (!assessment.verdict.valid()) return;
      if (!options.tolerance || options.layers)
        assessment = Verifier(test, results, device, options, trusted).verify();
      if (!options.tolerance) return;
      std::vector<Layer> layers = std::move(assessment.layers);
      assessment = judge_by_tolerance(test, results, device, *options.tolerance);
      assessment.layers = std::move(layers);
    });
  } catch (const TimedOut&) {
    if (!options.time_limit) throw;
    return out_of_time(options);
  }
  return assessment;
}

}  // namespace tosavec
