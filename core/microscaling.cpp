#include "tosavec/core/microscaling.h"

#include <algorithm>
#include <cmath>

#include "tosavec/core/float_format.h"

namespace tosavec::microscaling {
namespace {

constexpr uint32_t kNanScale = 0xFF;
constexpr int kMxInt8Steps = 64;

// FP4 and FP6 have a sign, an exponent and a fraction, and every code is a finite number.

uint32_t sign_bit(DType type) { return uint32_t{1} << (info(type).bits - 1); }

int least_normal_exponent(DType type) { return type == DType::Fp6E3M2 ? -2 : 0; }

double decode_finite(DType type, uint32_t bits) {
  const int fraction_bits = info(type).fraction_bits;
  const uint32_t magnitude = bits & (sign_bit(type) - 1);
  const int binade = std::max(static_cast<int>(magnitude >> fraction_bits) - 1, 0);
  const uint32_t significand = magnitude - (static_cast<uint32_t>(binade) << fraction_bits);
  const double size =
      significand * power_of_two(binade + least_normal_exponent(type) - fraction_bits);
  return (bits & sign_bit(type)) != 0 ? -size : size;
}

uint32_t encode_finite(DType type, double value) {
  if (std::isnan(value)) return 0;
  const int fraction_bits = info(type).fraction_bits;
  const double size = std::min(std::abs(value), microscaling::largest_finite(type));
  const int exponent = std::ilogb(std::max(size, microscaling::smallest_normal(type)));
  const auto significand =
      static_cast<uint32_t>(std::nearbyint(size * power_of_two(fraction_bits - exponent)));
  // A significand that rounds up to the next power of two carries into the exponent.
  const auto binade = static_cast<uint32_t>(exponent - least_normal_exponent(type));
  return (binade << fraction_bits) + significand + (std::signbit(value) ? sign_bit(type) : 0);
}

uint32_t encode_mxint8(double value) {
  if (std::isnan(value)) return 0;
  const double steps = std::clamp<double>(std::nearbyint(value * kMxInt8Steps), INT8_MIN, INT8_MAX);
  return static_cast<uint8_t>(static_cast<int8_t>(steps));
}

uint32_t encode_scale(double value) {
  if (!std::isfinite(value)) return kNanScale;
  const double size = std::max(std::abs(value), power_of_two(kLeastExponent));
  const int below = std::ilogb(size);
  const int exponent = size >= 1.5 * power_of_two(below) ? below + 1 : below;
  return exponent > kMostExponent ? kNanScale : exponent - kLeastExponent;
}

}  // namespace

double decode(DType type, uint32_t bits) {
  if (is_block_scaled(type))
    return decode_narrow_float(value_type(type), bits & 0xFF) * decode(DType::Fp8E8M0, bits >> 8);
  if (type == DType::MxInt8) return static_cast<double>(static_cast<int8_t>(bits)) / kMxInt8Steps;
  if (type != DType::Fp8E8M0) return decode_finite(type, bits);
  return bits == kNanScale ? NAN : power_of_two(static_cast<int>(bits) + kLeastExponent);
}

uint32_t encode(DType type, double value) {
  if (is_block_scaled(type))
    return encode_scaled(type, value, block_scale(value_type(type), std::abs(value)));
  if (type == DType::MxInt8) return encode_mxint8(value);
  return type == DType::Fp8E8M0 ? encode_scale(value) : encode_finite(type, value);
}

double smallest_normal(DType type) {
  if (type == DType::Fp8E8M0) return power_of_two(kLeastExponent);
  if (!is_block_scaled(type)) return power_of_two(least_normal_exponent(type));
  return tosavec::smallest_normal(value_type(type)) * power_of_two(kLeastExponent);
}

double largest_finite(DType type) {
  if (type == DType::Fp8E8M0) return power_of_two(kMostExponent);
  if (!is_block_scaled(type)) return decode(type, sign_bit(type) - 1);
  return tosavec::largest_finite(value_type(type)) * power_of_two(kMostExponent);
}

double block_scale(DType value_type, double largest) {
  if (!std::isfinite(largest)) return NAN;
  if (largest == 0) return power_of_two(kLeastExponent);
  const double most = tosavec::largest_finite(value_type);
  const int top = std::ilogb(most);
  const double halfway = most + power_of_two(top - info(value_type).fraction_bits - 1);
  const int exponent = std::ilogb(largest) - top;
  const double scaled = std::ldexp(largest, -exponent);
  // Only FP8E4M3's largest value is even, so only there does the tie round down.
  const bool overflows = value_type == DType::Fp8E4M3 ? scaled > halfway : scaled >= halfway;
  return power_of_two(std::clamp(exponent + (overflows ? 1 : 0), kLeastExponent, kMostExponent));
}

uint32_t encode_scaled(DType type, double number, double scale) {
  return encode_narrow_float(value_type(type), number / scale) | encode_scale(scale) << 8;
}

}  // namespace tosavec::microscaling
