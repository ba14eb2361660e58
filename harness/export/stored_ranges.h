#pragma once

#include "tosavec/oracles/accuracy/ranges.h"

namespace tosavec {

/// An output's ranges in its own type, so that a board can check them with integers alone.
struct StoredRanges {
  /// Rounded inwards. Where no number is allowed, `low` is the greater.
  Tensor low;
  Tensor high;
  /// BOOL; no data if no element may be NaN.
  Tensor nan;
};

StoredRanges store_ranges(const oracle::Ranges& ranges, DType type);

/// For a floating-point type, the greatest bits without the sign that are no NaN. Otherwise 0.
uint32_t greatest_magnitude(DType type);

}  // namespace tosavec
