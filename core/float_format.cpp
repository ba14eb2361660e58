#include "tosavec/core/float_format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace tosavec {
namespace {

struct Layout {
  explicit Layout(DType type)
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

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

}  // namespace

double decode_float(DType type, uint32_t bits) {
  if (type == DType::Fp32) return std::bit_cast<float>(bits);
  const Layout layout(type);
  const uint32_t magnitude = bits & (layout.sign - 1);
  double value = std::numeric_limits<double>::quiet_NaN();
  if (magnitude < layout.overflow) {
    const int exponent = std::max(static_cast<int>(magnitude >> layout.fraction_bits), 1);
    const uint32_t significand =
        magnitude - (static_cast<uint32_t>(exponent - 1) << layout.fraction_bits);
    value = significand * power_of_two(exponent - layout.bias - layout.fraction_bits);
  } else if (magnitude == layout.overflow && layout.has_infinity) {
    value = std::numeric_limits<double>::infinity();
  }
  return (bits & layout.sign) != 0 ? -value : value;
}

uint32_t encode_float(DType type, double value) {
  const Layout layout(type);
  if (std::isnan(value)) return layout.overflow | (uint32_t{1} << (layout.fraction_bits - 1));
  const uint32_t sign = std::signbit(value) ? layout.sign : 0;
  const double magnitude = std::abs(value);
  const int exponent =
      std::max(static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> 52) - 1023, 1 - layout.bias);
  if (exponent > layout.bias + 1) return sign | layout.overflow;
  // A significand that rounds up to the next power of two carries into the exponent by itself.
  const auto significand =
      static_cast<uint32_t>(std::rint(magnitude * power_of_two(layout.fraction_bits - exponent)));
  const uint32_t bits =
      (static_cast<uint32_t>(exponent + layout.bias - 1) << layout.fraction_bits) + significand;
  return sign | std::min(bits, layout.overflow);
}

double smallest_normal(DType type) { return power_of_two(1 - Layout(type).bias); }

double largest_finite(DType type) { return decode_float(type, Layout(type).overflow - 1); }

}  // namespace tosavec
