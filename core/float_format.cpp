#include "tosavec/core/float_format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace tosavec {
namespace {

struct Layout {
  constexpr explicit Layout(DType type)
      : fraction_bits(info(type).fraction_bits),
        sign(uint32_t{1} << (info(type).bits - 1)),
        bias((1 << (info(type).bits - fraction_bits - 2)) - 1),
        has_infinity(type != DType::Fp8E4M3),
        overflow(has_infinity ? sign - (uint32_t{1} << fraction_bits) : sign - 1) {}

  int fraction_bits;
  uint32_t sign;
  int bias;
  bool has_infinity;
  uint32_t overflow;  ///< the first magnitude that is not finite
};

template <DType kType>
double decode_as(uint32_t bits) {
  constexpr Layout kLayout(kType);
  const uint32_t magnitude = bits & (kLayout.sign - 1);
  double value = std::numeric_limits<double>::quiet_NaN();
  if (magnitude < kLayout.overflow) {
    const int exponent = std::max(static_cast<int>(magnitude >> kLayout.fraction_bits), 1);
    const uint32_t significand =
        magnitude - (static_cast<uint32_t>(exponent - 1) << kLayout.fraction_bits);
    value = significand * power_of_two(exponent - kLayout.bias - kLayout.fraction_bits);
  } else if (magnitude == kLayout.overflow && kLayout.has_infinity) {
    value = std::numeric_limits<double>::infinity();
  }
  return (bits & kLayout.sign) != 0 ? -value : value;
}

template <DType kType>
uint32_t encode_as(double value) {
  constexpr Layout kLayout(kType);
  if (std::isnan(value)) return kLayout.overflow | (uint32_t{1} << (kLayout.fraction_bits - 1));
  const uint32_t sign = std::signbit(value) ? kLayout.sign : 0;
  const double magnitude = std::abs(value);
  const int exponent =
      std::max(static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> 52) - 1023, 1 - kLayout.bias);
  if (exponent > kLayout.bias + 1) return sign | kLayout.overflow;
  // A significand that rounds up to the next power of two carries into the exponent by itself.
  const double scaled = magnitude * power_of_two(kLayout.fraction_bits - exponent);
  // Beside 2^52 there is room for whole numbers only, so the sum rounds it.
  const auto significand = static_cast<uint32_t>(std::bit_cast<uint64_t>(scaled + 0x1p52));
  const uint32_t bits =
      (static_cast<uint32_t>(exponent + kLayout.bias - 1) << kLayout.fraction_bits) + significand;
  return sign | std::min(bits, kLayout.overflow);
}

}  // namespace

double decode_narrow_float(DType type, uint32_t bits) {
  switch (type) {
    case DType::Fp8E4M3: return decode_as<DType::Fp8E4M3>(bits);
    case DType::Fp8E5M2: return decode_as<DType::Fp8E5M2>(bits);
    case DType::Fp16: return decode_as<DType::Fp16>(bits);
    case DType::Bf16: return decode_as<DType::Bf16>(bits);
    default: return decode_as<DType::Fp32>(bits);
  }
}

uint32_t encode_narrow_float(DType type, double value) {
  switch (type) {
    case DType::Fp8E4M3: return encode_as<DType::Fp8E4M3>(value);
    case DType::Fp8E5M2: return encode_as<DType::Fp8E5M2>(value);
    case DType::Fp16: return encode_as<DType::Fp16>(value);
    case DType::Bf16: return encode_as<DType::Bf16>(value);
    default: return encode_as<DType::Fp32>(value);
  }
}

double smallest_normal(DType type) { return power_of_two(1 - Layout(type).bias); }

double largest_finite(DType type) { return decode_float(type, Layout(type).overflow - 1); }

}  // namespace tosavec
