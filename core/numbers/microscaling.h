#pragma once

#include <cstdint>

#include "tosavec/core/dtype.h"

// How a block of OCP's Microscaling formats gets its scale.
namespace tosavec::microscaling {

/// The exponents of the least and the greatest scale.
inline constexpr int kLeastExponent = -127;
inline constexpr int kMostExponent = 127;

/// The scale of a block whose largest magnitude is `largest`: the least under which that still
/// rounds to a finite value of `value_type`. NaN if `largest` is not finite.
double block_scale(DType value_type, double largest);

/// The bits of the element of a block-scaled `type` that stands for `number` under `scale`.
uint32_t encode_scaled(DType type, double number, double scale);

}  // namespace tosavec::microscaling
