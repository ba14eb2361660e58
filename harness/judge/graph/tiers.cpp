#include "tosavec/harness/judge/graph/tiers.h"

#include <algorithm>
#include <map>
#include <optional>

#include "tosavec/core/error.h"
#include "tosavec/harness/judge/graph/estimate_walk.h"
#include "tosavec/harness/judge/graph/estimator.h"
#include "tosavec/harness/judge/graph/operator_check.h"
#include "tosavec/harness/judge/graph/range_check.h"
#include "tosavec/harness/judge/graph/spread_check.h"
#include "tosavec/harness/judge/graph/stored_bounds.h"
#include "tosavec/harness/judge/graph/survey.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

/// Each way that the ties may go is judged by itself. A way is quick unless it needs the spread.
constexpr int64_t kMostWays = 64;
constexpr int64_t kMostWaysBeforeSums = 8;
/// One operator after tensors that were shown, the enclosure is no wider than the truth.
constexpr double kNarrowAfterOneOperator = 0.25;

/// Ends a walk early.
struct Decided {};

bool lists(const ValueIds& ids, ValueId id) { return std::ranges::count(ids, id) > 0; }

Assessment undecided_by_require(const std::string& more = "") {
  return Assessment::cannot_decide(
      "rounding may make it unpredictable",
      "with other rounding a REQUIRE may fail, and any result is then allowed." + more);
}

/// Goes through the tiers until each result is settled, or one is wrong.
class Verifier {
 public:
  /// The results of `assumed` are one way that ties may have gone, and are among the `trusted`.
  Verifier(const TestCase& test, Results results, const Device& device, const JudgeOptions& options,
           ValueIds trusted, ValueIds assumed = {}, int64_t ways_so_far = 1)
      : test_(test),
        main_(test.graph.main()),
        results_(std::move(results)),
        device_(device),
        options_(options),
        trusted_(std::move(trusted)),
        assumed_(std::move(assumed)),
        ways_so_far_(ways_so_far) {
    for (const auto& [id, tensor] : results_) supplied_.push_back(id);
    sums_ = sums_behind(test.graph, supplied_);
    for (const ValueId id : supplied_) {
      may_be_wider_[id] = is_float(main_.values[id].type);
      if (!lists(trusted_, id)) open_[id].is_deep = is_too_deep_to_enclose(test.graph, sums_[id]);
    }
    if (options.layers) log_.emplace(test.graph);
    passed_.tier = Tier::Operator;
    passed_.add_error({});
    // With other tensors given, the runs would not be those of the graph and its input alone.
    if (trusted_.empty() && supplied_ == distinct_outputs(test.graph)) bounds_ = options.bounds;
  }

  Assessment verify() && {
    if (bounds_ != nullptr && matches_stored_results()) return passed_;
    Assessment assessment = go_through_tiers();
    if (bounds_ != nullptr) store_bounds(assessment);
    return assessment;
  }

 private:
  [[nodiscard]] bool matches_stored_results() const {
    const auto matches = [&](ValueId id, const Tensor& exact) {
      return identical(results_.at(id), exact);
    };
    return !log_ && !supplied_.empty() && std::ranges::equal(supplied_, bounds_->exact, matches);
  }

  void store_bounds(const Assessment& assessment) {
    if (spread_ && spread_->has_grown()) {
      bounds_->samples = spread_->samples();
      bounds_->has_grown = true;
    }
    if (assessment.passed() && exact_results_ == supplied_.size() && bounds_->exact.empty()) {
      for (const ValueId id : supplied_) bounds_->exact.push_back(results_.at(id));
      bounds_->has_grown = true;
    }
  }

  Assessment go_through_tiers() {
    const bool has_deep = shallow_results().size() < open_.size();
    if (!judge_by_operators() || (has_deep && !spread().has_reference())) {
      // A supplied result may be what ended the walk, as when garbage is a loop's count.
      Verdict verdict = oracle::run(test_.graph, test_.inputs, {device_}).verdict;
      if (!verdict.valid()) return Assessment::pass(std::move(verdict));
    }
    if (!failure_ && !shallow_results().empty()) judge_by_enclosure();
    if (!failure_ && tied_) return judge_each_way(tied_->first, tied_->second);
    if (!failure_) judge_by_spread();
    Assessment assessment = failure_ ? *failure_ : undecided_.value_or(passed_);
    if (log_) assessment.layers = log_->layers();
    return assessment;
  }

  /// A result that is neither settled nor wrong.
  struct Open {
    /// Only the spread can judge it.
    bool is_deep = false;
    /// The spread can show that it is right, but not that it is wrong.
    bool may_conform = false;
    /// What made it, and what the first tier found there.
    const Operator* node = nullptr;
    Assessment first;
  };

  [[nodiscard]] ValueIds shallow_results() const {
    ValueIds ids;
    for (const auto& [id, open] : open_) {
      if (!open.is_deep) ids.push_back(id);
    }
    return ids;
  }

  [[nodiscard]] bool is_shallow(ValueId id) const {
    return open_.contains(id) && !open_.at(id).is_deep;
  }

  Estimate as_supplied(Estimator& estimator, ValueId id) const {
    Estimate estimate = estimator.shown_as(results_.at(id), may_be_wider_.at(id));
    estimate.given = !lists(assumed_, id);
    return estimate;
  }

  /// The first tier: a result is right if it is within its operator's bound of the oracle's, on the
  /// oracle's or the supplied inputs. False if the walk did not reach the end.
  bool judge_by_operators() {
    Estimator estimator(Tier::Operator);
    WalkSteps steps;
    // An operator that no result depends on may still fail a REQUIRE.
    if (shallow_results().size() < supplied_.size())
      steps.needed = operators_behind(main_, shallow_results(), supplied_);
    steps.compute = [&](const OpView& view, const Estimates& inputs) {
      return estimator.compute(view, inputs, supplied_outputs(view));
    };
    steps.made = [&](ValueId id, Estimate& estimate) {
      if (is_shallow(id)) {
        may_be_wider_[id] = estimate.may_be_wider;
        exact_results_ += estimate.exact ? 1 : 0;
        judge_by_origin(id, estimate);
      }
      if (results_.contains(id)) estimate = as_supplied(estimator, id);
    };
    try {
      walk_estimates(test_, device_, steps);
      return true;
    } catch (const NotValid&) {
      return false;
    } catch (const LimitPassed&) {
      return false;
    }
  }

  [[nodiscard]] Tensors supplied_outputs(const OpView& view) const {
    Tensors outputs;
    for (const ValueId id : view.node.outputs) {
      if (&view.block != &main_ || !is_shallow(id)) return {};
      outputs.push_back(results_.at(id));
    }
    return outputs;
  }

  void judge_by_origin(ValueId id, const Estimate& estimate) {
    Assessment assessment =
        check_operator(test_, device_, id, results_.at(id), estimate, log_ ? &*log_ : nullptr);
    if (assessment.passed()) return settle(id, assessment);
    if (assessment.failed() && (estimate.origin ? estimate.origin_decides : estimate.exact))
      return fail(id, std::move(assessment));
    open_[id] = {.may_conform = !assessment.failed(),
                 .node = estimate.origin ? &estimate.origin->node : nullptr,
                 .first = std::move(assessment)};
  }

  /// The second tier. It ends at the first tensor whose ties are few enough to try each way.
  void judge_by_enclosure() {
    Estimator estimator(Tier::Enclosure);
    ValueIds left = shallow_results();
    const bool has_sums = std::ranges::any_of(left, [&](ValueId id) { return sums_[id] > 0; });
    const int64_t most_ways = (has_sums ? kMostWaysBeforeSums : kMostWays) / ways_so_far_;
    WalkSteps steps{.needed = operators_behind(main_, left, supplied_)};
    steps.compute = [&](const OpView& view, const Estimates& inputs) {
      return estimator.compute(view, inputs);
    };
    steps.made = [&](ValueId id, Estimate& estimate) {
      if (std::erase(left, id) > 0) judge_by_range(id, estimate, estimator.may_be_unpredictable());
      if (results_.contains(id)) {
        estimate = as_supplied(estimator, id);
      } else if (estimate.ties && count_ways(*estimate.ties, most_ways) <= most_ways &&
                 !estimator.may_be_unpredictable()) {
        tied_.emplace(id, estimate);
      }
      if (failure_ || left.empty() || tied_) throw Decided{};
    };
    try {
      walk_estimates(test_, device_, steps);
    } catch (const Decided&) {
      return;
    } catch (const NotValid&) {
      undecided_ = undecided_by_require();
    } catch (const TooManyPaths&) {
      for (const ValueId id : left) open_[id].may_conform = true;
    }
  }

  void judge_by_range(ValueId id, const Estimate& estimate, bool may_be_unpredictable) {
    Open& open = open_.at(id);
    const bool follows_shown = estimate.origin && estimate.origin->inputs_given;
    Assessment assessment = check_ranges(main_.values[id], results_.at(id), estimate);
    if (assessment.passed()) {
      // Without a sum, intervals are hardly wider than the truth.
      open.may_conform |= sums_[id] == 0 || follows_shown;
      const double share = follows_shown ? kNarrowAfterOneOperator : kNarrow;
      if (estimate.ties || has_narrow_ranges(estimate, share)) settle(id, assessment);
      return;
    }
    if (may_be_unpredictable && (sums_[id] == 0 || has_unpredictable_run(spread()))) {
      undecided_ = undecided_by_require(" Otherwise it is wrong: " + assessment.reason);
      open_.erase(id);
      return;
    }
    // Where the operator's own inputs were known, the first tier has said what is wrong with it.
    if (follows_shown && !open.first.cause.subject.empty()) {
      Assessment named =
          Assessment::failure(open.first.cause.subject, open.first.cause.rule,
                              to_string(open.first.cause.subject) + ", " + assessment.reason);
      named.errors = std::move(assessment.errors);
      named.tier = assessment.tier;
      named.largest_error = assessment.largest_error;
      assessment = std::move(named);
    }
    fail(id, std::move(assessment));
  }

  /// The results are right if they follow from any one way, and wrong if from none.
  Assessment judge_each_way(ValueId id, const Estimate& estimate) {
    const int64_t ways = count_ways(*estimate.ties, kMostWays);
    trusted_.push_back(id);
    assumed_.push_back(id);
    Assessment best;
    for (int64_t way = 0; way < ways && (way == 0 || !best.passed()); ++way) {
      results_[id] = with_ties_gone(estimate.value, *estimate.ties, way);
      Assessment own =
          Verifier(test_, results_, device_, options_, trusted_, assumed_, ways_so_far_ * ways)
              .verify();
      if (way == 0 || !own.failed()) best = std::move(own);
    }
    best.tier = std::max(best.tier, std::optional(Tier::Enclosure));
    if (best.failed()) {
      best.reason += fmt::format("; it is wrong in all {} ways that the ties of '{}' may go", ways,
                                 main_.values[id].name);
    }
    return best;
  }

  /// The third tier.
  void judge_by_spread() {
    while (!open_.empty() && !failure_) {
      const ValueId id = open_.begin()->first;
      Assessment assessment = spread().has_reference() ? check_spread(spread(), id, results_.at(id),
                                                                      !open_[id].may_conform)
                                                       : undecided_by_require();
      if (assessment.failed() && has_unpredictable_run(spread()))
        assessment = undecided_by_require(" Otherwise it is wrong: " + assessment.reason);
      if (assessment.passed()) {
        settle(id, assessment);
      } else if (assessment.failed()) {
        fail(id, std::move(assessment));
      } else {
        const Assessment& first = open_[id].first;
        if (!undecided_) undecided_ = first.undecided() ? first : assessment;
        open_.erase(id);
      }
    }
  }

  /// It watches the results that are open when it is first needed, or all if it is to be stored.
  Spread& spread() {
    if (spread_) return *spread_;
    if (bounds_ != nullptr)
      return spread_.emplace(test_, device_, supplied_, Results(), bounds_->samples);
    ValueIds watched;
    for (const auto& [id, open] : open_) watched.push_back(id);
    Results given = results_;
    std::erase_if(given, [&](const auto& result) {
      return lists(main_.outputs, result.first) && !lists(trusted_, result.first);
    });
    return spread_.emplace(test_, device_, watched, std::move(given));
  }

  void settle(ValueId id, const Assessment& assessment) {
    const Open& open = open_.at(id);
    if (log_ && open.node != nullptr && open.first.failed()) log_->excuse(*open.node);
    open_.erase(id);
    passed_.tier = std::max(passed_.tier, assessment.tier);
    if (lists(main_.outputs, id)) passed_.add_part(assessment);
  }

  void fail(ValueId id, Assessment assessment) {
    if (failure_) return;
    assessment.wrong_value = id;
    failure_ = std::move(assessment);
  }

  const TestCase& test_;
  const Block& main_;
  Results results_;
  const Device& device_;
  const JudgeOptions& options_;
  ValueIds trusted_;
  ValueIds assumed_;
  int64_t ways_so_far_;
  ValueIds supplied_;
  StoredBounds* bounds_ = nullptr;
  size_t exact_results_ = 0;
  std::vector<int> sums_;
  std::map<ValueId, bool> may_be_wider_;
  std::optional<LayerLog> log_;
  std::optional<Spread> spread_;
  std::map<ValueId, Open> open_;
  std::optional<std::pair<ValueId, Estimate>> tied_;
  std::optional<Assessment> failure_;
  std::optional<Assessment> undecided_;
  Assessment passed_;
};

}  // namespace

Assessment judge_by_tiers(const TestCase& test, const Results& results, const Device& device,
                          const JudgeOptions& options, const ValueIds& trusted) {
  return Verifier(test, results, device, options, trusted).verify();
}

}  // namespace tosavec
