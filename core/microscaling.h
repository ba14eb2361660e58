#pragma once

#include <cstdint>

#include "tosavec/core/dtype.h"

// Scalar conversions for the types of OCP's Microscaling formats that the 1.1 draft adds: FP4, FP6,
// MXINT8, the E8M0 scale, and block-scaled elements. float_format.h leads here for these types.

namespace tosavec::microscaling {

/// The exponents of the least and the greatest scale.
inline constexpr int kLeastExponent = -127;
inline constexpr int kMostExponent = 127;

double decode(DType type, uint32_t bits);
/// E8M0 has no sign and no zero: it takes the magnitude, and gives NaN past its largest value.
uint32_t encode(DType type, double value);

double smallest_normal(DType type);
double largest_finite(DType type);

/// The scale of a block whose largest magnitude is `largest`: the least under which that still
/// rounds to a finite value of `value_type`. NaN if `largest` is not finite.
double block_scale(DType value_type, double largest);

/// The bits of the element of a block-scaled `type` that stands for `number` under `scale`.
uint32_t encode_scaled(DType type, double number, double scale);

}  // namespace tosavec::microscaling
