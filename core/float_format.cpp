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

/// Without a branch, so that loops over it vectorise.
template <DType kType>
uint32_t encode_as(double value) {
  constexpr Layout kLayout(kType);
  const auto high_word = [](double x) {
    return static_cast<uint32_t>(std::bit_cast<uint64_t>(x) >> 32);
  };
  // A NaN compares false, and so takes the limit too.
  const double limit = power_of_two(kLayout.bias + 1) * (kLayout.has_infinity ? 1 : 1.875);
  const double magnitude = std::abs(value) < limit ? std::abs(value) : limit;
  const double normal = power_of_two(1 - kLayout.bias);
  const auto binade = std::bit_cast<double>(
      std::bit_cast<uint64_t>(magnitude > normal ? magnitude : normal) >> 52 << 52);
  // Beside this anchor there is room for the significand only, so the sum rounds it. One that
  // rounds up to the next power of two carries into the exponent by itself.
  const double anchor = binade * power_of_two(52 - kLayout.fraction_bits);
  const auto significand = static_cast<uint32_t>(std::bit_cast<uint64_t>(magnitude + anchor));
  const uint32_t bits =
      (((high_word(binade) - high_word(normal)) >> 20) << kLayout.fraction_bits) + significand;
  const double flags =
      std::isnan(value)
          ? std::bit_cast<double>(uint64_t{1} << (kLayout.fraction_bits + 31))
          : std::bit_cast<double>(std::bit_cast<uint64_t>(value) >> 63 << (info(kType).bits + 31));
  return bits | high_word(flags);
}

template <DType kType, typename Bits>
void encode_all(std::span<const double> values, void* to) {
  std::ranges::transform(values, static_cast<Bits*>(to),
                         [](double value) { return static_cast<Bits>(encode_as<kType>(value)); });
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

void encode_floats(DType type, std::span<const double> values, void* to) {
  switch (type) {
    case DType::Fp8E4M3: return encode_all<DType::Fp8E4M3, uint8_t>(values, to);
    case DType::Fp8E5M2: return encode_all<DType::Fp8E5M2, uint8_t>(values, to);
    case DType::Fp16: return encode_all<DType::Fp16, uint16_t>(values, to);
    case DType::Bf16: return encode_all<DType::Bf16, uint16_t>(values, to);
    default: return encode_all<DType::Fp32, uint32_t>(values, to);
  }
}

double smallest_normal(DType type) { return power_of_two(1 - Layout(type).bias); }

double largest_finite(DType type) { return decode_float(type, Layout(type).overflow - 1); }

}  // namespace tosavec
