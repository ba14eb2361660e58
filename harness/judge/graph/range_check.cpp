#include "tosavec/harness/judge/graph/range_check.h"

#include <algorithm>
#include <cmath>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/judge/verify.h"

namespace tosavec {
namespace {

using oracle::Range;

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

const Tie* tie_at(const Estimate& estimate, int64_t element) {
  if (!estimate.ties) return nullptr;
  const auto found = std::ranges::lower_bound(*estimate.ties, element, {}, &Tie::element);
  return found != estimate.ties->end() && found->element == element ? &*found : nullptr;
}

Range range_at(const Estimate& estimate, int64_t i) {
  return estimate.ranges
             ? (*estimate.ranges)[i]
             : oracle::with_flushed(estimate.value.type(), Range::of(estimate.value.number(i)));
}

bool is_possible(const Tensor& actual, const Estimate& estimate, int64_t i) {
  // FP64 does not hold every INT64.
  if (!estimate.ranges && !is_float(actual.type()))
    return actual.integer(i) == estimate.value.integer(i);
  if (const Tie* tie = tie_at(estimate, i))
    return std::ranges::count(tie->values, actual.integer(i)) > 0;
  return range_at(estimate, i).contains(actual.number(i));
}

std::string explain(const Tensor& actual, const Estimate& estimate, int64_t i) {
  const std::string values =
      fmt::format("is {}, expected {}", element_text(actual, i), element_text(estimate.value, i));
  if (!estimate.ranges) return values + " (exact)";
  if (const Tie* tie = tie_at(estimate, i)) {
    return fmt::format("{} (enclosure: every conforming result is one of {})", values,
                       to_string(tie->values));
  }
  const Range range = range_at(estimate, i);
  const double reach = reach_toward(range, estimate.value.number(i), actual.number(i));
  const double times = std::abs(actual.number(i) - estimate.value.number(i)) / reach;
  const std::string by = std::isfinite(times) && reach > 0
                             ? fmt::format(": {:.3g} times as far off as allowed", times)
                             : "";
  return fmt::format("{}{} (enclosure: every conforming result lies in {})", values, by,
                     shown(actual.type(), range));
}

}  // namespace

Assessment check_ranges(const Value& value, const Tensor& actual, const Estimate& estimate) {
  oracle::ErrorMeasure measure;
  Ints wrong;
  for (int64_t i = 0; i < actual.size(); ++i) {
    const double given = actual.number(i);
    const double expected = estimate.value.number(i);
    measure.add(value.type, given, expected, reach_toward(range_at(estimate, i), expected, given));
    if (!is_possible(actual, estimate, i)) wrong.push_back(i);
  }
  Assessment assessment;
  if (!wrong.empty()) {
    assessment = Assessment::failure({}, kWrongOutput,
                                     fmt::format("result '{}': element {} {}", value.name,
                                                 to_string(position_of(value.shape, wrong[0])),
                                                 explain(actual, estimate, wrong[0])));
    assessment.errors = map_errors(value.shape, wrong);
  }
  assessment.tier = Tier::Enclosure;
  assessment.add_error(measure);
  return assessment;
}

bool has_narrow_ranges(const Estimate& estimate, double share) {
  if (!estimate.ranges) return true;
  const DType type = estimate.value.type();
  const double usual = usual_size(estimate.value);
  return std::ranges::all_of(*estimate.ranges, [&](const Range& range) {
    // From 2^53 on, one FP64 value stands for several integers.
    if (!is_float(type)) return range.is_single() && std::abs(range.low) < 0x1p53;
    if (range.is_single()) return true;
    if (!range.is_finite()) return false;
    const double size = std::max(-range.low, range.high);
    const double gap = is_block_scaled(type) ? 0 : oracle::gap_at(type, size);
    return range.high - range.low <= std::max(share * std::max(size, usual), 2 * gap);
  });
}

double usual_size(const Tensor& tensor) {
  // Of a large tensor, a sample will do. Its step is a prime, so that it meets every channel.
  constexpr int64_t kSampled = 4096;
  constexpr int64_t kStep = 1000003;
  std::vector<double> sizes;
  const auto take = [&](int64_t i) {
    const double size = std::abs(tensor.number(i));
    if (std::isfinite(size) && size > 0) sizes.push_back(size);
  };
  for (int64_t n = 0; n < kSampled && tensor.size() > 4 * kSampled; ++n)
    take(n * kStep % tensor.size());
  if (std::ssize(sizes) < kSampled / 16) {
    sizes.clear();
    for (int64_t i = 0; i < tensor.size(); ++i) take(i);
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::ranges::nth_element(sizes, middle);
  return *middle;
}

std::string element_text(const Tensor& tensor, int64_t index) {
  return is_float(tensor.type()) ? shown(tensor.type(), tensor.number(index)) : tensor.text(index);
}

}  // namespace tosavec
