#pragma once

#include <string>

#include "tosavec/harness/judge/assessment.h"
#include "tosavec/harness/judge/graph/estimate.h"

// Compares one supplied tensor with its estimate from the second tier.

namespace tosavec {

/// An enclosure that is this narrow leaves the third tier nothing of use to add.
inline constexpr double kNarrow = 0x1p-14;

/// Fails if an element lies outside its range, or between the values of a tie.
Assessment check_ranges(const Value& value, const Tensor& actual, const Estimate& estimate);

/// True if no range is wider than `share` of its element's size, or than a few roundings.
bool has_narrow_ranges(const Estimate& estimate, double share);

/// The median size of the finite elements that are not zero. An element near zero is measured
/// against this, as it is mostly what is left when larger ones cancel.
double usual_size(const Tensor& tensor);

/// With the digits that tell it from its neighbours in FP32.
std::string element_text(const Tensor& tensor, int64_t index);

}  // namespace tosavec
