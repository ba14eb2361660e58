#include "tosavec/harness/judge/graph/spread_check.h"

#include <algorithm>
#include <cmath>

#include "tosavec/core/error.h"
#include "tosavec/harness/judge/graph/deviations.h"
#include "tosavec/harness/judge/graph/range_check.h"
#include "tosavec/harness/judge/graph/survey.h"
#include "tosavec/harness/judge/verify.h"

namespace tosavec {
namespace {

/// A whole result's errors may be this many times those of the least accurate run.
constexpr double kLevelMargin = 1.5;
/// A result fails only this many times beyond what would pass.
constexpr double kFar = 2;
/// Lax runs vouch only for errors below these shares of an element's size, and of the result's.
constexpr double kMostLaxError = 1.0 / 8;
constexpr double kMostLaxErrorOfAll = 1.0 / 32;
/// Where nothing jumps, one element in so many may have a spread of over half its size.
constexpr int64_t kElementsForEachWide = 64;
/// Fewer elements say too little of how their values are distributed.
constexpr int64_t kLeastForDistribution = 512;

/// The usual runs are doubled twice at the most. Their first number is that of the others too.
size_t first_run_count(const Graph& graph) { return is_large(graph) ? 4 : 8; }
size_t lax_run_count(const Graph& graph) { return is_large(graph) ? 8 : 24; }

/// How many scales an element may be off: the largest of so many normal errors, with room to spare.
double scales_allowed(int64_t elements) {
  const double count = static_cast<double>(std::max<int64_t>(elements, 1));
  return std::max(4.0, std::sqrt(2 * std::log(count)) + 1.5);
}

/// A result beside one set of runs.
class Comparison {
 public:
  Comparison(const Tensor& result, const Tensor& reference, Tensors runs, bool has_jumps)
      : result_(result),
        reference_(reference),
        runs_(std::move(runs)),
        deviations_(measure_deviations(result, reference, runs_)),
        allowed_(scales_allowed(deviations_.noisy)),
        usual_size_(usual_size(reference)),
        widest_share_(has_jumps ? 1.0 / 16 : 1.0 / 2) {
    if (has_jumps) return;
    // Deep in a 16-bit network a few elements are that noisy. They are the tail of one spread.
    int64_t wide = 0;
    for (int64_t i = 0; i < result.size(); ++i)
      wide += at(i).reach > widest_share_ * size(i) ? 1 : 0;
    if (wide <= result.size() / kElementsForEachWide) widest_share_ = HUGE_VAL;
  }

  [[nodiscard]] const Deviation& at(int64_t i) const { return deviations_.elements[i]; }
  [[nodiscard]] double allowed_error(int64_t i) const { return allowed_ * at(i).scale; }
  [[nodiscard]] double size(int64_t i) const {
    return std::max(std::abs(reference_.number(i)), usual_size_);
  }
  [[nodiscard]] double level() const { return deviations_.level(); }

  /// The element's error as a share of what is allowed, with or without what its row shares.
  [[nodiscard]] double share_at(int64_t i) const {
    return std::max<double>(at(i).scales(), at(i).unshared) / allowed_;
  }

  /// The whole result's errors, as a share of what is allowed.
  [[nodiscard]] double share_of_all() const {
    return deviations_.level() / (kLevelMargin * std::max(deviations_.level_of_runs, 1.0));
  }
  [[nodiscard]] double unshared_share_of_all() const {
    return deviations_.unshared_level() /
           (kLevelMargin * std::max(deviations_.unshared_level_of_runs, 1.0));
  }
  [[nodiscard]] bool is_within_as_a_whole() const {
    return share_of_all() <= 1 && unshared_share_of_all() <= 1;
  }

  /// True where the runs give alternatives rather than a spread: they are integers, or lie so far
  /// apart that a value between them is no evidence of anything.
  [[nodiscard]] bool has_alternatives(int64_t i) const {
    return !is_float(result_.type()) || !std::isfinite(reference_.number(i)) ||
           at(i).reach > widest_share_ * size(i) || (at(i).reach == 0 && !has_finite_run(i));
  }

  /// `share` of the usual number of scales is allowed.
  [[nodiscard]] bool vouches_for(int64_t i, double share = 1) const {
    if (has_alternatives(i) || !std::isfinite(result_.number(i))) return is_an_alternative(i);
    if (at(i).is_exact) return at(i).error == 0;
    return share_at(i) <= share;
  }

  /// True if the result lies more than `times` as far off as is allowed.
  [[nodiscard]] bool is_beyond(int64_t i, double times) const {
    const double value = result_.number(i);
    if (std::isfinite(value) && std::isfinite(reference_.number(i)))
      return at(i).error > (has_finite_run(i) ? times * allowed_error(i) : size(i) / 2);
    if (std::isfinite(value)) return !has_finite_run(i);
    const auto is_finite = [&](const Tensor& run) { return std::isfinite(run.number(i)); };
    const bool may_overflow =
        std::abs(reference_.number(i)) + times * allowed_error(i) >= largest_finite(result_.type());
    return std::isfinite(reference_.number(i))
               ? !may_overflow && std::ranges::all_of(runs_, is_finite)
               : !is_an_alternative(i);
  }

  /// Errors that grow until they drown every element still leave the values about as they were
  /// distributed. True if the result's are much further from that than any run's.
  [[nodiscard]] bool has_other_distribution() const {
    if (!is_float(result_.type()) || result_.size() < kLeastForDistribution) return false;
    double furthest = 0;
    for (const Tensor& run : runs_)
      furthest = std::max(furthest, distance_when_sorted(run, reference_));
    return distance_when_sorted(result_, reference_) > kLevelMargin * furthest;
  }

  /// Widens the scales where `excessive` runs jump, which is where they reach further than their
  /// larger errors explain.
  void allow_for_ties(const Comparison& excessive) {
    for (int64_t i = 0; i < result_.size(); ++i) {
      double& scale = deviations_.elements[i].scale;
      const double reach = excessive.at(i).reach;
      if (reach > 0) scale = std::max(scale, reach * std::min(1.0, reach / (64 * scale)));
    }
    runs_.insert(runs_.end(), excessive.runs_.begin(), excessive.runs_.end());
  }

  [[nodiscard]] bool is_an_alternative(int64_t i) const {
    const DType type = result_.type();
    const auto matches = [&](const Tensor& other) {
      if (!is_float(type)) return other.integer(i) == result_.integer(i);
      const double value = result_.number(i);
      const double own = is_block_scaled(type) ? other.number(i) : round_to(type, other.number(i));
      if (!std::isfinite(own)) return std::isnan(own) ? std::isnan(value) : own == value;
      return std::abs(value - own) <= std::max(std::abs(own), usual_size_) / 32;
    };
    return matches(reference_) || std::ranges::any_of(runs_, matches);
  }

 private:
  [[nodiscard]] bool has_finite_run(int64_t i) const {
    return std::ranges::any_of(runs_,
                               [&](const Tensor& run) { return std::isfinite(run.number(i)); });
  }

  const Tensor& result_;
  const Tensor& reference_;
  Tensors runs_;
  Deviations deviations_;
  double allowed_;
  double usual_size_;
  double widest_share_;
};

class SpreadCheck {
 public:
  SpreadCheck(Spread& spread, ValueId id, const Tensor& result)
      : spread_(spread),
        id_(id),
        value_(spread.graph().main().values[id]),
        result_(result),
        reference_(spread.reference(id)),
        has_jumps_(has_steps(spread.graph())),
        has_narrow_floats_(has_narrow_floats(spread.graph())) {}

  Assessment check(bool may_fail) {
    const size_t first = first_run_count(spread_.graph());
    for (size_t count = first;; count *= 2) {
      const Comparison usual = compare(Errors::Usual, count);
      const Ints unvouched = elements_where([&](int64_t i) { return !usual.vouches_for(i); });
      if (unvouched.empty() && usual.is_within_as_a_whole()) return passed(usual, false);
      const bool is_close = has_jumps_ || usual.share_of_all() < 2 * kFar;
      if (!is_close || count == 4 * first) return check_beyond(usual, unvouched, may_fail);
    }
  }

 private:
  Comparison compare(Errors errors, size_t count) {
    return {result_, reference_, spread_.runs(id_, errors, count), has_jumps_};
  }

  template <typename Test>
  [[nodiscard]] Ints elements_where(Test test) const {
    Ints elements;
    for (int64_t i = 0; i < result_.size(); ++i) {
      if (test(i)) elements.push_back(i);
    }
    return elements;
  }

  /// The root mean square error, as a share of that of the elements' sizes.
  [[nodiscard]] double relative_error(const Comparison& runs) const {
    double errors = 0;
    double sizes = 0;
    for (int64_t i = 0; i < result_.size(); ++i) {
      if (!std::isfinite(reference_.number(i))) continue;
      errors += runs.at(i).error * runs.at(i).error;
      sizes += reference_.number(i) * reference_.number(i);
    }
    return errors == 0 ? 0 : std::sqrt(errors / sizes);
  }

  [[nodiscard]] bool is_far_as_a_whole(const Comparison& usual, const Comparison& lax) const {
    // Elements that no run has kept finite have no scale, so a mere rounding could seem far.
    const bool is_rounding =
        is_float(result_.type()) && !is_block_scaled(result_.type()) &&
        relative_error(usual) < std::ldexp(0.5, -info(result_.type()).fraction_bits);
    if (is_rounding || usual.share_of_all() <= kFar) return false;
    return lax.share_of_all() > kLevelMargin ||
           (usual.share_of_all() > 2 * kFar && lax.has_other_distribution());
  }

  /// For a result that the usual runs do not vouch for.
  Assessment check_beyond(const Comparison& usual, const Ints& unvouched, bool may_fail) {
    const size_t count = lax_run_count(spread_.graph());
    Comparison lax = compare(Errors::Lax, count);
    // An implementation that is lax is so in many elements. One that stands out is another matter.
    const double laxness = std::min(lax.level(), 1.0);
    const auto is_lax = [&](int64_t i) {
      if (!is_float(result_.type())) return lax.vouches_for(i);
      return std::isfinite(result_.number(i)) && std::isfinite(reference_.number(i)) &&
             usual.at(i).error <= kMostLaxError * usual.size(i) &&
             lax.vouches_for(i, 1.5 * laxness);
    };
    if (has_narrow_floats_ && lax.is_within_as_a_whole() &&
        relative_error(usual) <= kMostLaxErrorOfAll && std::ranges::all_of(unvouched, is_lax))
      return passed(lax, true);

    if (may_fail && has_jumps_) lax.allow_for_ties(compare(Errors::Excessive, count));
    const double lax_times = std::clamp(3 * laxness, 0.5, 1.5);
    const Ints wrong = elements_where(
        [&](int64_t i) { return usual.is_beyond(i, kFar) && lax.is_beyond(i, lax_times); });
    if (!may_fail || (wrong.empty() && !is_far_as_a_whole(usual, lax))) {
      return Assessment::cannot_decide(
          "it lies beyond the spread",
          describe(usual, unvouched) +
              ", but an implementation that conforms may give that. The intermediate results "
              "would decide, and so would --rtol");
    }
    Assessment failure = Assessment::failure(
        {}, kWrongOutput, describe(usual, wrong) + " (spread, which is statistical)");
    failure.errors = map_errors(value_.shape, wrong.empty() ? unvouched : wrong);
    failure.tier = Tier::Spread;
    failure.add_error(measure(usual));
    return failure;
  }

  /// The worst of `elements`, or the whole result if there are none.
  [[nodiscard]] std::string describe(const Comparison& usual, const Ints& elements) const {
    if (elements.empty()) {
      return fmt::format(
          "result '{}' is off by {:.2g} of its size: {:.3g} times as far as usual rounding "
          "explains",
          value_.name, relative_error(usual),
          std::max(usual.share_of_all(), usual.unshared_share_of_all()));
    }
    const auto badness = [&](int64_t i) {
      return std::isfinite(result_.number(i)) ? usual.share_at(i) : HUGE_VAL;
    };
    const int64_t i = std::ranges::max(elements, {}, badness);
    const double times = badness(i);
    return fmt::format(
        "result '{}': element {} is {}, expected {}{}", value_.name,
        to_string(position_of(value_.shape, i)), element_text(result_, i),
        element_text(reference_, i),
        std::isfinite(times) && times > 1
            ? fmt::format(": {:.3g} times as far off as usual rounding explains", times)
            : ", and no run gives that");
  }

  [[nodiscard]] oracle::ErrorMeasure measure(const Comparison& runs) const {
    oracle::ErrorMeasure measure{.share_of_bound = runs.share_of_all()};
    for (int64_t i = 0; i < result_.size(); ++i) {
      const double error = runs.at(i).error;
      measure.largest = std::max(measure.largest, error);

      if (error > 0 && !runs.has_alternatives(i))
        measure.share_of_bound = std::max(measure.share_of_bound, error / runs.allowed_error(i));
    }
    return measure;
  }

  [[nodiscard]] Assessment passed(const Comparison& runs, bool are_lax) const {
    oracle::ErrorMeasure errors = measure(runs);
    const double share = std::max(runs.unshared_share_of_all(),
                                  are_lax ? relative_error(runs) / kMostLaxErrorOfAll : 0);
    errors.share_of_bound = std::min(std::max(errors.share_of_bound, share), 1.0);
    Assessment assessment;
    assessment.tier = Tier::Spread;
    assessment.add_error(errors);
    const double caught = runs.level() > 0 ? relative_error(runs) / runs.share_of_all() : 0;
    // Where the usual runs were enough, lax ones might have vouched for more.
    assessment.largest_error->caught = are_lax              ? std::min(caught, kMostLaxErrorOfAll)
                                       : has_narrow_floats_ ? std::max(caught, kMostLaxErrorOfAll)
                                                            : caught;
    return assessment;
  }

  Spread& spread_;
  ValueId id_;
  const Value& value_;
  const Tensor& result_;
  const Tensor& reference_;
  bool has_jumps_;
  bool has_narrow_floats_;
};

}  // namespace

Assessment check_spread(Spread& spread, ValueId id, const Tensor& result, bool may_fail) {
  return SpreadCheck(spread, id, result).check(may_fail);
}

oracle::Ranges vouched_ranges(Spread& spread, ValueId id) {
  const DType type = spread.graph().main().values[id].type;
  const Tensor& reference = spread.reference(id);
  const Tensors runs = spread.runs(id, Errors::Usual, 4 * first_run_count(spread.graph()));
  oracle::Ranges ranges(reference.size(), oracle::Range::anything(type));
  if (runs.empty()) return ranges;
  const Comparison usual(runs[0], reference, runs, has_steps(spread.graph()));
  for (int64_t i = 0; i < reference.size(); ++i) {
    const double centre = reference.number(i);
    oracle::Range seen = oracle::Range::of(is_float(type) ? round_to(type, centre) : centre);
    for (const Tensor& run : runs) seen.add(run.number(i));
    if (!usual.has_alternatives(i) && !usual.at(i).is_exact && seen.is_finite()) {
      ranges[i] = {centre - usual.allowed_error(i), centre + usual.allowed_error(i)};
    } else if (seen.is_single() || (!is_float(type) && seen.high - seen.low == 1)) {
      ranges[i] = seen;
    }
  }
  return ranges;
}

bool has_unpredictable_run(Spread& spread) {
  const size_t count = lax_run_count(spread.graph());
  return spread.has_invalid_run(Errors::Lax, count) ||
         (has_steps(spread.graph()) && spread.has_invalid_run(Errors::Excessive, count));
}

}  // namespace tosavec
