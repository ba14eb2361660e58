#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "tosavec/core/tensor.h"

namespace tosavec::oracle {

/// a < b, where -0 comes before +0.
inline bool before(double a, double b) {
  return a < b || (a == b && std::signbit(a) && !std::signbit(b));
}

/// The values that one element may have: the numbers from `low` to `high`, infinities included,
/// and perhaps NaN. Where a result may be flushed, the numbers reach to zero. It starts empty.
struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  bool nan = false;

  static Range of(double value) {
    return std::isnan(value) ? Range{.nan = true} : Range{value, value};
  }
  /// Every value of the type.
  static Range anything(DType type);

  [[nodiscard]] bool has_numbers() const { return low <= high; }
  [[nodiscard]] bool is_finite() const { return !nan && std::isfinite(low) && std::isfinite(high); }
  /// One number, or NaN alone. The two zeros count as one.
  [[nodiscard]] bool is_single() const { return nan ? !has_numbers() : low == high; }
  [[nodiscard]] bool contains(double value) const {
    return std::isnan(value) ? nan : low <= value && value <= high;
  }

  void add(const Range& other) {
    if (before(other.low, low)) low = other.low;
    if (before(high, other.high)) high = other.high;
    nan |= other.nan;
  }
  void add(double value) { add(of(value)); }
};

/// One for each element of a tensor, in row-major order.
using Ranges = std::vector<Range>;

Ranges ranges_of(const Tensor& tensor);
/// Each value, and the zero that it may be flushed to.
Ranges flushed_ranges_of(const Tensor& tensor);

/// The gaps between the values of a floating-point type.
class Gaps {
 public:
  explicit Gaps(DType type)
      : unit_(power_of_two(-info(type).fraction_bits)),
        normal_(smallest_normal(type)),
        // The steps of MXINT8 stay the same at -2.
        exponent_bits_(type == DType::MxInt8 ? 0 : uint64_t{0x7FF} << 52) {}

  /// The one at `value`, away from zero.
  [[nodiscard]] double at(double value) const {
    const auto binade = std::bit_cast<double>(std::bit_cast<uint64_t>(value) & exponent_bits_);
    return std::max(binade, normal_) * unit_;
  }

 private:
  double unit_;
  double normal_;
  uint64_t exponent_bits_;
};

inline double gap_at(DType type, double value) { return Gaps(type).at(value); }

/// Every number that rounds to one of the type's values in `range`: what an implementation may
/// hold in a wider type.
Range before_rounding(DType type, Range range);

/// With the zeros that its subnormal numbers may be flushed to.
Range with_flushed(DType type, Range range);

/// With what its numbers past the type's largest become: infinity, or NaN where there is none.
Range with_overflow(DType type, Range range);

/// A zero of the same sign if `value` is subnormal in a type that may flush.
double flushed(DType type, double value);

}  // namespace tosavec::oracle
