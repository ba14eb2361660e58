#include "tosavec/oracles/accuracy/ranges.h"

#include <algorithm>
#include <bit>

#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

bool may_flush(DType type) { return is_float(type) && !is_small_float(type); }

/// The least number that rounds to a value of the type at or above `low`.
double least_rounding_up_to(DType type, double low) {
  if (!(std::abs(low) <= largest_finite(type))) return low;
  const double gap = gap_at(type, low);
  const double value = std::ceil(low / gap) * gap;
  // Below a power of two the gap is half as wide.
  return value - gap_at(type, value - gap / 4) / 2;
}

}  // namespace

Range Range::anything(DType type) {
  if (is_float(type)) return {-kInfinity, kInfinity, true};
  const IntegerRange all = integer_range(type);
  return {static_cast<double>(all.min), static_cast<double>(all.max)};
}

Ranges ranges_of(const Tensor& tensor) {
  Ranges ranges(tensor.size());
  for_each_index(tensor.size(), [&](int64_t i) { ranges[i] = Range::of(tensor.number(i)); });
  return ranges;
}

Ranges flushed_ranges_of(const Tensor& tensor) {
  Ranges ranges = ranges_of(tensor);
  for_each_index(tensor.size(),
                 [&](int64_t i) { ranges[i] = with_flushed(tensor.type(), ranges[i]); });
  return ranges;
}

Range before_rounding(DType type, Range range) {
  if (!range.has_numbers()) return range;
  return {least_rounding_up_to(type, range.low), -least_rounding_up_to(type, -range.high),
          range.nan};
}

Range with_flushed(DType type, Range range) {
  if (!may_flush(type) || !range.has_numbers()) return range;
  const double normal = smallest_normal(type);
  if (range.low > 0 && range.low < normal) range.low = 0.0;
  if (range.high < 0 && range.high > -normal) range.high = -0.0;
  return range;
}

Range with_overflow(DType type, Range range) {
  if (!range.has_numbers()) return range;
  const double largest = largest_finite(type);
  if (type == DType::Fp8E4M3) {
    range.nan |= range.high > largest || range.low < -largest;
    return range;
  }
  if (range.high > largest) range.high = kInfinity;
  if (range.low < -largest) range.low = -kInfinity;
  return range;
}

double flushed(DType type, double value) {
  return may_flush(type) && std::abs(value) < smallest_normal(type) ? std::copysign(0.0, value)
                                                                    : value;
}

}  // namespace tosavec::oracle
