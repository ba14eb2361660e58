#include "tosavec/harness/judge/sweep/sweep_result.h"

#include <algorithm>

namespace tosavec {
namespace {

constexpr int kRangeBits = 9;
constexpr size_t kMostIntervals = 16;

uint64_t gap_between(const FailingInterval& before, const FailingInterval& after) {
  return after.least[0] <= before.most[0] ? 0
                                          : static_cast<uint64_t>(after.least[0]) - before.most[0];
}

void widen(FailingInterval& interval, const FailingInterval& other) {
  for (size_t i = 0; i < 2; ++i) {
    interval.least[i] = std::min(interval.least[i], other.least[i]);
    interval.most[i] = std::max(interval.most[i], other.most[i]);
  }
  interval.wrong += other.wrong;
}

void join_within(std::vector<FailingInterval>& intervals, uint64_t gap) {
  std::vector<FailingInterval> joined;
  for (const FailingInterval& next : intervals) {
    if (joined.empty() || gap_between(joined.back(), next) > gap) {
      joined.push_back(next);
    } else {
      widen(joined.back(), next);
    }
  }
  intervals = std::move(joined);
}

}  // namespace

int64_t rank_of(DType type, uint64_t bits) {
  const int unused = 64 - info(type).bits;
  const int64_t extended = static_cast<int64_t>(bits << unused) >> unused;
  // The greater a negative real's bits, the less it is.
  return is_float(type) && extended < 0 ? extended ^ (INT64_MAX >> unused) : extended;
}

uint64_t bits_at_rank(DType type, int64_t rank) { return rank_of(type, rank); }

void add_failing_input(std::vector<FailingInterval>& intervals,
                       const std::array<int64_t, 2>& input) {
  const FailingInterval own{input, input, 1};
  if (intervals.empty() || gap_between(intervals.back(), own) > 1 ||
      gap_between(own, intervals.back()) > 1)
    return intervals.push_back(own);
  widen(intervals.back(), own);
}

std::optional<SweptPoint> SweepResult::largest_error() const {
  if (largest_by_range.empty()) return std::nullopt;
  return std::ranges::max_element(largest_by_range, {},
                                  [](const auto& own) { return own.second.ulps; })
      ->second;
}

int64_t SweepResult::range_of(int64_t rank) const {
  return rank >> std::max(info(input).bits - kRangeBits, 0);
}

void SweepResult::add_error(const SweptPoint& point) {
  SweptPoint& largest = largest_by_range.try_emplace(range_of(point.input[0]), point).first->second;
  if (point.ulps > largest.ulps) largest = point;
  if (!nearest_to_bound || point.share_of_bound() > nearest_to_bound->share_of_bound())
    nearest_to_bound = point;
}

void SweepResult::add_intervals(std::vector<FailingInterval> more) {
  if (more.empty()) return;
  more.insert(more.end(), intervals.begin(), intervals.end());
  std::ranges::sort(more, {}, &FailingInterval::least);
  join_within(more, spacing);
  if (more.size() > kMostIntervals) {
    std::vector<uint64_t> gaps;
    for (size_t i = 1; i < more.size(); ++i) gaps.push_back(gap_between(more[i - 1], more[i]));
    std::ranges::nth_element(gaps, gaps.begin() + kMostIntervals - 1, std::greater());
    join_within(more, gaps[kMostIntervals - 1]);
  }
  intervals = std::move(more);
}

bool SweepResult::add(const SweepResult& part) {
  tried += part.tried;
  left_out += part.left_out;
  wrong += part.wrong;
  digest += part.digest;
  for (const auto& [range, point] : part.largest_by_range) add_error(point);
  if (part.nearest_to_bound) add_error(*part.nearest_to_bound);
  add_intervals(part.intervals);
  const bool is_worse =
      part.worst_failure && (!worst_failure || part.worst_failure->ulps > worst_failure->ulps);
  if (is_worse) worst_failure = part.worst_failure;
  return is_worse;
}

}  // namespace tosavec
