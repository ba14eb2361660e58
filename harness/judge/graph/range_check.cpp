#include "tosavec/harness/judge/graph/range_check.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/harness/judge/graph/spread.h"
#include "tosavec/harness/judge/verify.h"

namespace tosavec {
namespace {

using oracle::Range;

/// An element is near another within as much as the careful runs differ, but within these shares of
/// its size at the least and the most.
constexpr double kLeastNear = 1.0 / 32;
constexpr double kMostNear = 1.0 / 8;
/// This share of the elements may be far.
constexpr double kFarShare = 0.1;

/// The median size of the finite elements that are not zero. An element near zero is measured
/// against this, as it is mostly what is left when larger ones cancel.
double usual_size(const Tensor& tensor) {
  std::vector<double> sizes;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double size = std::abs(tensor.number(i));
    if (std::isfinite(size) && size > 0) sizes.push_back(size);
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::ranges::nth_element(sizes, middle);
  return *middle;
}

/// The least difference that the type can show at `value`, where that is a small one.
double step_at(DType type, double value) {
  if (type == DType::Bool) return 0;
  if (!is_float(type)) return 1;
  return std::max(oracle::gap_at(type, value), is_small_float(type) ? 0 : smallest_normal(type));
}

/// With the digits that its type has.
std::string shown(DType type, double value) {
  return is_float(type) ? fmt::format("{:.9g}", value) : fmt::format("{}", value);
}

std::string shown(DType type, const Range& range) {
  if (!range.has_numbers()) return "NaN";
  const std::string numbers = range.low == range.high
                                  ? shown(type, range.low)
                                  : shown(type, range.low) + " to " + shown(type, range.high);
  return range.nan ? numbers + ", or NaN" : numbers;
}

/// How far the range reaches from `expected` on the side of `actual`.
double reach_toward(const Range& range, double expected, double actual) {
  return actual < expected ? expected - range.low : range.high - expected;
}

std::string explain(DType type, double actual, double expected, const Range& range, Tier tier) {
  const double reach = reach_toward(range, expected, actual);
  const double times = std::abs(actual - expected) / reach;
  const std::string by = std::isfinite(times) && reach > 0
                             ? fmt::format(": {:.3g} times as far off as allowed", times)
                             : "";
  const char* basis = tier == Tier::Enclosure
                          ? "enclosure: every conforming result lies in"
                          : "spread, which is statistical: conforming runs lie well within";
  return fmt::format("is {}, expected {}{} ({} {})", shown(type, actual), shown(type, expected), by,
                     basis, shown(type, range));
}

double careful_spread(const Estimate& estimate, int64_t index) {
  Range spread = Range::of(estimate.value.number(index));
  for (size_t run = 0; run < Spread::kCarefulRuns; ++run)
    spread.add(estimate.sample(run).number(index));
  return spread.is_finite() ? spread.high - spread.low : 0;
}

int64_t count_far(const Tensor& actual, const Tensor& run, const Estimate& estimate) {
  const DType type = actual.type();
  const double usual = usual_size(run);
  int64_t far = 0;
  for (int64_t i = 0; i < actual.size(); ++i) {
    const double given = actual.number(i);
    const double own = is_float(type) ? round_to(type, run.number(i)) : run.number(i);
    if (given == own || (std::isnan(given) && std::isnan(own))) continue;
    const double size = std::max(std::abs(own), usual);
    const bool is_near =
        std::isfinite(own) &&
        std::abs(given - own) <=
            std::max(step_at(type, own),
                     std::clamp(careful_spread(estimate, i), kLeastNear * size, kMostNear * size));
    far += is_near ? 0 : 1;
  }
  return far;
}

}  // namespace

Assessment check_ranges(const Value& value, const Tensor& actual, const Estimate& estimate,
                        Tier tier) {
  const Tensor& expected = estimate.sample(0);
  const auto range_of = [&](int64_t i) {
    return estimate.ranges ? (*estimate.ranges)[i]
                           : oracle::with_flushed(value.type, Range::of(expected.number(i)));
  };
  oracle::ErrorMeasure measure;
  Ints wrong;
  for (int64_t i = 0; i < actual.size(); ++i) {
    const Range range = range_of(i);
    const double given = actual.number(i);
    measure.add(value.type, given, expected.number(i),
                reach_toward(range, expected.number(i), given));
    if (!range.contains(given)) wrong.push_back(i);
  }
  Assessment assessment;
  if (!wrong.empty()) {
    const int64_t first = wrong[0];
    assessment =
        Assessment::failure({}, kWrongOutput,
                            fmt::format("result '{}': element {} {}", value.name,
                                        to_string(position_of(value.shape, first)),
                                        explain(value.type, actual.number(first),
                                                expected.number(first), range_of(first), tier)));
    assessment.errors = map_errors(value.shape, wrong);
  }
  assessment.tier = tier;
  assessment.add_error(measure);
  return assessment;
}

bool has_narrow_ranges(const Estimate& estimate, double share) {
  if (!estimate.ranges) return true;
  const DType type = estimate.value.type();
  const double usual = usual_size(estimate.value);
  return std::ranges::all_of(*estimate.ranges, [&](const Range& range) {
    if (range.is_single()) return true;
    if (!range.is_finite() || !is_float(type)) return false;
    const double size = std::max(-range.low, range.high);
    return range.high - range.low <=
           std::max(share * std::max(size, usual), 2 * oracle::gap_at(type, size));
  });
}

Assessment check_nearness(const Value& value, const Tensor& actual, const Estimate& estimate) {
  const auto most = static_cast<int64_t>(kFarShare * static_cast<double>(actual.size()));
  int64_t far = count_far(actual, estimate.value, estimate);
  for (size_t run = 0; run < Spread::kCarefulRuns && far > most; ++run)
    far = std::min(far, count_far(actual, estimate.sample(run), estimate));
  if (far <= most) return {};
  return Assessment::cannot_decide(
      "the bounds are too wide",
      fmt::format("{} of the {} elements of '{}' are far from our own results, but the bounds are "
                  "so wide there that they may be right. The intermediate results would decide, "
                  "and so would --rtol",
                  far, actual.size(), value.name));
}

}  // namespace tosavec
