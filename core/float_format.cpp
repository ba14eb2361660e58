#include "tosavec/core/float_format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "tosavec/core/error.h"
#include "tosavec/core/microscaling.h"
#include "tosavec/core/wide_loops.h"

namespace tosavec {
namespace {

constexpr int exponent_bias(DType type) {
  const int exponent_bits = info(type).bits - info(type).fraction_bits - 1;
  return (1 << (exponent_bits - 1)) - 1;
}

struct Layout {
  constexpr Layout(DType type, bool with_infinity)
      : fraction_bits(info(type).fraction_bits),
        sign(uint32_t{1} << (info(type).bits - 1)),
        bias(exponent_bias(type)),
        has_infinity(with_infinity),
        overflow(has_infinity ? sign - (uint32_t{1} << fraction_bits) : sign - 1) {}

  int fraction_bits;
  uint32_t sign;
  int bias;
  bool has_infinity;
  uint32_t overflow;  ///< the first magnitude that is not finite
};

template <DType kType, typename Storage, bool kHasInfinity>
struct Format {
  using Bits = Storage;
  static constexpr Layout kLayout{kType, kHasInfinity};
};

/// Calls `action` with the Format of a type of 32 bits or fewer that has a sign and a NaN.
template <class Action>
auto with_format(DType type, const Action& action) {
  switch (type) {
    case DType::Fp8E4M3: return action(Format<DType::Fp8E4M3, uint8_t, false>());
    case DType::Fp8E5M2: return action(Format<DType::Fp8E5M2, uint8_t, true>());
    case DType::Fp16: return action(Format<DType::Fp16, uint16_t, true>());
    case DType::Bf16: return action(Format<DType::Bf16, uint16_t, true>());
    case DType::Fp32: return action(Format<DType::Fp32, uint32_t, true>());
    case DType::Unknown:
    case DType::Bool:
    case DType::Int4:
    case DType::Int8:
    case DType::Int16:
    case DType::Int32:
    case DType::Int48:
    case DType::UInt8:
    case DType::UInt16:
    case DType::ShapeValue:
    case DType::Int64:
    case DType::Fp4E2M1:
    case DType::Fp6E2M3:
    case DType::Fp6E3M2:
    case DType::Fp8E8M0:
    case DType::MxInt8:
    case DType::BlockFp8E4M3:
    case DType::BlockFp8E5M2:
    case DType::BlockFp6E3M2:
    case DType::BlockFp6E2M3:
    case DType::BlockFp4E2M1:
    case DType::BlockMxInt8:
    case DType::Fp64: break;
  }
  throw Error("{} is not a floating-point type of 32 bits or fewer", info(type).name);
}

template <class F>
double decode_as(uint32_t bits) {
  constexpr Layout kLayout = F::kLayout;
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
  // Without a branch, which random signs would defeat.
  const auto sign = static_cast<uint64_t>((bits & kLayout.sign) != 0) << 63;
  return std::bit_cast<double>(std::bit_cast<uint64_t>(value) | sign);
}

/// Without a branch, so that loops over it vectorise.
template <class F>
uint32_t encode_as(double value) {
  constexpr Layout kLayout = F::kLayout;
  constexpr int kBits = 8 * sizeof(typename F::Bits);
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
          : std::bit_cast<double>(std::bit_cast<uint64_t>(value) >> 63 << (kBits + 31));
  return bits | high_word(flags);
}

template <class F, typename Bits = typename F::Bits>
TOSAVEC_WIDE_LOOPS void encode_all(std::span<const double> values, Bits* to) {
  std::ranges::transform(values, to,
                         [](double value) { return static_cast<Bits>(encode_as<F>(value)); });
}

}  // namespace

double decode_narrow_float(DType type, uint32_t bits) {
  if (is_draft_type(type)) return microscaling::decode(type, bits);
  return with_format(type, [=]<class F>(F /*format*/) { return decode_as<F>(bits); });
}

uint32_t encode_narrow_float(DType type, double value) {
  if (is_draft_type(type)) return microscaling::encode(type, value);
  return with_format(type, [=]<class F>(F /*format*/) { return encode_as<F>(value); });
}

void encode_floats(DType type, std::span<const double> values, void* to) {
  if (is_draft_type(type)) {
    const auto encode = [=](double value) { return microscaling::encode(type, value); };
    if (is_block_scaled(type)) {
      std::ranges::transform(values, static_cast<uint16_t*>(to), encode);
    } else {
      std::ranges::transform(values, static_cast<uint8_t*>(to), encode);
    }
    return;
  }
  with_format(type, [=]<class F>(F /*format*/) {
    using Bits = typename F::Bits;
    encode_all<F>(values, static_cast<Bits*>(to));
  });
}

double smallest_normal(DType type) {
  if (is_draft_type(type)) return microscaling::smallest_normal(type);
  return power_of_two(1 - exponent_bias(type));
}

double largest_finite(DType type) {
  if (is_draft_type(type)) return microscaling::largest_finite(type);
  return with_format(type,
                     []<class F>(F /*format*/) { return decode_as<F>(F::kLayout.overflow - 1); });
}

}  // namespace tosavec
