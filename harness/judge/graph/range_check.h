#pragma once

#include "tosavec/harness/judge/assessment.h"
#include "tosavec/harness/judge/graph/estimate.h"

// Compares one supplied tensor with its estimate from the second or the third tier.
namespace tosavec {

/// Fails if an element lies outside its range.
Assessment check_ranges(const Value& value, const Tensor& actual, const Estimate& estimate,
                        Tier tier);

/// True if no range is wider than `share` of its element's size, or than a few roundings.
bool has_narrow_ranges(const Estimate& estimate, double share);

/// Lying within wide ranges shows little. So a result passes only if it is also near that of a
/// careful run in nearly every element, and is undecided if not.
Assessment check_nearness(const Value& value, const Tensor& actual, const Estimate& estimate);

}  // namespace tosavec
