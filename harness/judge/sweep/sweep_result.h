#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "tosavec/core/dtype.h"

namespace tosavec {

/// An element's place among all values of its type, where neighbours differ by 1 and 0 is zero.
int64_t rank_of(DType type, uint64_t bits);
uint64_t bits_at_rank(DType type, int64_t rank);

/// One input with its result.
struct SweptPoint {
  /// By rank_of(). The second is 0 where there is one operand.
  std::array<int64_t, 2> input{};
  double result = 0;
  double reference = 0;
  /// For an integer result, a ULP is 1. Infinite where only one of the two is finite.
  double ulps = 0;
  /// In ULPs too.
  double bound = 0;

  [[nodiscard]] double share_of_bound() const { return ulps == 0 ? 0 : ulps / bound; }
};

/// Inputs among which some fail, by rank_of().
struct FailingInterval {
  std::array<int64_t, 2> least;
  std::array<int64_t, 2> most;
  uint64_t wrong;
};

/// Widens the last interval if the input is next to it, as it is where they are counted through.
void add_failing_input(std::vector<FailingInterval>& intervals,
                       const std::array<int64_t, 2>& input);

/// What a sweep of one row, or of a part of it, has shown.
struct SweepResult {
  DType input = DType::Unknown;
  size_t operands = 1;
  /// There are 2^this inputs, with those that fail a REQUIRE.
  int domain_bits = 0;
  /// Failing inputs that are no further apart than this are one interval.
  int64_t spacing = 1;

  uint64_t tried = 0;
  /// They fail a REQUIRE.
  uint64_t left_out = 0;
  uint64_t wrong = 0;
  /// Of the results, with every NaN alike. It does not depend on their order.
  uint64_t digest = 0;
  /// The largest error for each value of the first operand's leading bits.
  std::map<int64_t, SweptPoint> largest_by_range{};
  std::optional<SweptPoint> nearest_to_bound{};
  std::optional<SweptPoint> worst_failure{};
  /// In order. Past 16, the nearest are joined.
  std::vector<FailingInterval> intervals{};

  [[nodiscard]] std::optional<SweptPoint> largest_error() const;
  /// The key of largest_by_range for a first operand of this rank.
  [[nodiscard]] int64_t range_of(int64_t rank) const;

  void add_error(const SweptPoint& point);
  void add_intervals(std::vector<FailingInterval> more);
  /// Returns true if the worst failure is now that of `part`.
  bool add(const SweepResult& part);
};

}  // namespace tosavec
