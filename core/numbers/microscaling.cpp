#include "tosavec/core/numbers/microscaling.h"

#include <algorithm>
#include <cmath>

#include "tosavec/core/numbers/float_format.h"

namespace tosavec::microscaling {

double block_scale(DType value_type, double largest) {
  if (!std::isfinite(largest)) return NAN;
  if (largest == 0) return power_of_two(kLeastExponent);
  const double most = largest_finite(value_type);
  const int top = std::ilogb(most);
  const double halfway = most + power_of_two(top - info(value_type).fraction_bits - 1);
  const int exponent = std::ilogb(largest) - top;
  const double scaled = std::ldexp(largest, -exponent);
  // Only FP8E4M3's largest value is even, so only there does the tie round down.
  const bool overflows = value_type == DType::Fp8E4M3 ? scaled > halfway : scaled >= halfway;
  return power_of_two(std::clamp(exponent + (overflows ? 1 : 0), kLeastExponent, kMostExponent));
}

uint32_t encode_scaled(DType type, double number, double scale) {
  return encode_narrow_float(value_type(type), number / scale) |
         encode_narrow_float(DType::Fp8E8M0, scale) << 8;
}

}  // namespace tosavec::microscaling
