#include "tosavec/harness/judge/graph/wide_bounds.h"

#include <algorithm>
#include <cmath>

#include <optional>
#include "tosavec/core/graphs/plain_call.h"
#include "tosavec/harness/judge/graph/range_check.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/enclosure/enclosure.h"
#include "tosavec/oracles/enclosure/usual_error.h"

namespace tosavec {
namespace {

using oracle::Accuracy;
using oracle::Range;
using oracle::Ranges;

/// As shares of an element's size.
constexpr double kNear = 1.0 / 32;
constexpr double kWidestBound = 1.0 / 2;

bool is_sum(const OpCall& call) { return oracle::accuracy_of(call) == Accuracy::DotProduct; }

bool may_be_wide(const OpCall& call) {
  const Accuracy accuracy = oracle::accuracy_of(call);
  return is_sum(call) || accuracy == Accuracy::AbsoluteError ||
         accuracy == Accuracy::ReduceProduct || accuracy == Accuracy::RelativeToInput;
}

/// False only if no element of a sum has lost its bound to an overflow.
bool may_lose_bound(const OpCall& call) {
  auto largest = 4 * static_cast<double>(oracle::dot_product_length(call));
  for (const Tensor& operand : call.in) {
    if (is_float(operand.type())) largest *= std::max(oracle::largest_magnitude(operand), 1.0);
  }
  return !(largest < largest_finite(call.out[0].type()));
}

/// One output's reference, and what lies near it.
class Surroundings {
 public:
  Surroundings(DType type, Tensor reference)
      : type_(type), reference_(std::move(reference)), usual_size_(usual_size(reference_)) {}

  [[nodiscard]] Range near(int64_t i, double usual_error = 0) const {
    const double centre = reference_.number(i);
    if (!std::isfinite(centre)) return Range::of(round_to(type_, centre));
    const double reach =
        std::max({kNear * size(i), oracle::gap_at(type_, centre), 2 * usual_error});
    return oracle::with_flushed(type_,
                                oracle::with_overflow(type_, {centre - reach, centre + reach}));
  }

  [[nodiscard]] bool is_wide(int64_t i, const Range& bound) const {
    return !bound.is_single() &&
           !(bound.is_finite() && bound.high - bound.low <= kWidestBound * size(i));
  }

 private:
  [[nodiscard]] double size(int64_t i) const {
    return std::max(std::abs(reference_.number(i)), usual_size_);
  }

  DType type_;
  Tensor reference_;
  double usual_size_;
};

std::vector<Ranges> bounds_of(const OpCall& call) {
  return oracle::enclose(call, std::vector<const Ranges*>(call.in.size())).outputs;
}

/// The bounds of a call, and what is left of those that are wide.
class Evidence {
 public:
  Evidence(const OpCall& call, const Tensors& reference) : bounds_(bounds_of(call)) {
    if (is_sum(call)) usual_ = oracle::usual_dot_product_errors(call, reference);
    for (size_t output = 0; output < reference.size(); ++output)
      around_.emplace_back(call.out[output].type(), reference[output]);
  }

  [[nodiscard]] const std::vector<Ranges>& bounds() const { return bounds_; }
  [[nodiscard]] bool is_wide(size_t output, int64_t i) const {
    return around_[output].is_wide(i, bounds_[output][i]);
  }
  [[nodiscard]] bool may_overflow(size_t output, int64_t i) const {
    return !usual_.empty() && usual_[output][i].may_overflow;
  }
  /// The part of a wide bound that is near the reference.
  [[nodiscard]] Range cut(size_t output, int64_t i) const {
    const Range& bound = bounds_[output][i];
    const Range near = around_[output].near(i, usual_.empty() ? 0 : usual_[output][i].size);
    return {std::max(bound.low, near.low), std::min(bound.high, near.high), bound.nan && near.nan};
  }

 private:
  std::vector<Ranges> bounds_;
  std::vector<std::vector<oracle::UsualError>> usual_;
  std::vector<Surroundings> around_;
};

}  // namespace

bool is_bound_evidence(const OpCall& call, const oracle::StatedBounds& stated, double largest_error,
                       bool is_alone) {
  if (!may_be_wide(call)) return true;
  if (PlainCall::exists_for(call.op))
    return is_bound_evidence(PlainCall(call).call(), stated, largest_error, is_alone);
  // On the specification's data sets, its test of the variance is the evidence.
  if (is_sum(call) && stated.data_set && oracle::has_enough_dot_products(call)) return true;
  const auto is_plainly_near = [&](const Tensor& output) {
    return std::isfinite(oracle::largest_magnitude(output)) &&
           largest_error <= kNear * usual_size(output);
  };
  if (std::ranges::all_of(call.out, is_plainly_near) && !(is_sum(call) && may_lose_bound(call)))
    return true;

  const Tensors reference = oracle::reference_of(call);
  std::optional<Evidence> evidence;
  int64_t without_evidence = 0;
  for (size_t output = 0; output < reference.size(); ++output) {
    const Surroundings around(call.out[output].type(), reference[output]);
    for (int64_t i = 0; i < reference[output].size(); ++i) {
      const double actual = call.out[output].number(i);
      if (around.near(i).contains(actual)) continue;
      if (!evidence) evidence.emplace(call, reference);
      if (!evidence->is_wide(output, i) || evidence->cut(output, i).contains(actual)) continue;
      // A sum that overflows may also stop at the largest number.
      const bool is_overflow = !(std::abs(actual) < largest_finite(call.out[output].type()));
      without_evidence += is_overflow && evidence->may_overflow(output, i) ? 0 : 1;
    }
  }
  return without_evidence <= (is_alone && !is_sum(call) ? call.out[0].size() / 2 : 0);
}

std::vector<Ranges> ranges_with_evidence(const OpCall& call) {
  if (!may_be_wide(call)) return bounds_of(call);
  if (PlainCall::exists_for(call.op)) return ranges_with_evidence(PlainCall(call).call());
  const Evidence evidence(call, oracle::reference_of(call));
  std::vector<Ranges> cut = evidence.bounds();
  int64_t wide = 0;
  for (size_t output = 0; output < cut.size(); ++output) {
    for (int64_t i = 0; i < std::ssize(cut[output]); ++i) {
      if (!evidence.is_wide(output, i) || evidence.may_overflow(output, i)) continue;
      cut[output][i] = evidence.cut(output, i);
      ++wide;
    }
  }
  return is_sum(call) || wide > call.out[0].size() / 2 ? cut : evidence.bounds();
}

}  // namespace tosavec
