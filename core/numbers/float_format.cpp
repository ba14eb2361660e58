// One arithmetic for every row of kDTypes. Each type gets a copy of it with its row as constants.

#include "tosavec/core/numbers/float_format.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/numbers/microscaling.h"
#include "tosavec/core/wide_loops.h"

namespace tosavec {
namespace {

constexpr int exponent_bias(DType type) { return (1 << (info(type).format.exponent_bits - 1)) - 1; }

template <DType kType>
struct FloatCodec {
  static constexpr int kFraction = info(kType).fraction_bits;
  static constexpr int kBias = exponent_bias(kType);
  static constexpr uint32_t kSign = uint32_t{1} << (info(kType).bits - 1);
  /// The first magnitude that is not finite.
  static constexpr uint32_t kOverflow = has_infinity(kType) ? kSign - (uint32_t{1} << kFraction)
                                        : has_nan(kType)    ? kSign - 1
                                                            : kSign;

  // Neither way has a branch, so that loops over them vectorise.

  static double decode(uint32_t bits) {
    const auto magnitude = static_cast<int32_t>(bits & (kSign - 1));
    const int32_t exponent = std::max(magnitude >> kFraction, 1);
    const int32_t significand = magnitude - ((exponent - 1) << kFraction);
    const double finite = significand * power_of_two(exponent - kBias - kFraction);
    const auto beyond = static_cast<double>(magnitude - static_cast<int32_t>(kOverflow));
    const double special = beyond == 0 && has_infinity(kType)
                               ? std::numeric_limits<double>::infinity()
                               : std::numeric_limits<double>::quiet_NaN();
    const auto sign = static_cast<uint64_t>(bits & kSign) << (64 - info(kType).bits);
    return std::bit_cast<double>(std::bit_cast<uint64_t>(beyond < 0 ? finite : special) | sign);
  }

  static uint32_t encode(double value) {
    const auto high_word = [](double x) {
      return static_cast<uint32_t>(std::bit_cast<uint64_t>(x) >> 32);
    };
    if constexpr (!has_nan(kType)) value = std::isnan(value) ? 0 : value;
    // The limit has the code of infinity, or else all ones. A NaN compares false, and takes it too.
    const double limit =
        power_of_two(kBias + 1) * (has_infinity(kType) ? 1 : 2 - power_of_two(-kFraction));
    const double magnitude = std::abs(value) < limit ? std::abs(value) : limit;
    const double normal = power_of_two(1 - kBias);
    const auto binade = std::bit_cast<double>(
        std::bit_cast<uint64_t>(magnitude > normal ? magnitude : normal) >> 52 << 52);
    // Beside this anchor there is room for the significand only, so the sum rounds it. One that
    // rounds up to the next power of two carries into the exponent by itself.
    const double anchor = binade * power_of_two(52 - kFraction);
    const auto significand = static_cast<uint32_t>(std::bit_cast<uint64_t>(magnitude + anchor));
    const uint32_t bits =
        (((high_word(binade) - high_word(normal)) >> 20) << kFraction) + significand;
    const double flags = std::isnan(value) ? std::bit_cast<double>(uint64_t{1} << (kFraction + 31))
                                           : std::bit_cast<double>(std::bit_cast<uint64_t>(value) >>
                                                                   63 << (info(kType).bits + 31));
    return bits | high_word(flags);
  }

  static double smallest_normal() { return power_of_two(1 - kBias); }
  static double largest_finite() { return decode(kOverflow - 1); }
};

template <DType kType>
struct ExponentCodec {
  static constexpr int kBias = exponent_bias(kType);
  static constexpr uint32_t kNanCode = (uint32_t{1} << info(kType).bits) - 1;

  static double decode(uint32_t bits) {
    return bits == kNanCode ? NAN : power_of_two(static_cast<int>(bits) - kBias);
  }
  static uint32_t encode(double value) {
    if (!std::isfinite(value)) return kNanCode;
    const double size = std::max(std::abs(value), smallest_normal());
    const int below = std::ilogb(size);
    const int exponent = size >= 1.5 * power_of_two(below) ? below + 1 : below;
    return std::min<uint32_t>(exponent + kBias, kNanCode);
  }
  static double smallest_normal() { return decode(0); }
  static double largest_finite() { return decode(kNanCode - 1); }
};

template <DType kType>
struct FixedCodec {
  static_assert(info(kType).bits == 8);
  static constexpr double kSteps = 1 << info(kType).fraction_bits;

  static double decode(uint32_t bits) { return static_cast<int8_t>(bits) / kSteps; }
  static uint32_t encode(double value) {
    if (std::isnan(value)) return 0;
    const double steps = std::clamp<double>(std::nearbyint(value * kSteps), INT8_MIN, INT8_MAX);
    return static_cast<uint8_t>(static_cast<int8_t>(steps));
  }
  static double smallest_normal() { return 1; }
  static double largest_finite() { return decode(INT8_MAX); }
};

/// The low byte holds the value, and the high one its scale.
template <DType kType>
struct BlockCodec {
  static constexpr DType kValues = value_type(kType);
  using Scale = ExponentCodec<DType::Fp8E8M0>;

  static double decode(uint32_t bits) {
    return decode_narrow_float(kValues, bits & 0xFF) * Scale::decode(bits >> 8);
  }
  static uint32_t encode(double value) {
    return microscaling::encode_scaled(kType, value,
                                       microscaling::block_scale(kValues, std::abs(value)));
  }
  static double smallest_normal() {
    return tosavec::smallest_normal(kValues) * Scale::smallest_normal();
  }
  static double largest_finite() {
    return tosavec::largest_finite(kValues) * Scale::largest_finite();
  }
};

struct Codec {
  double (*decode)(uint32_t);
  uint32_t (*encode)(double);
  void (*decode_all)(const void*, std::span<double>);
  void (*encode_all)(std::span<const double>, void*);
  double (*smallest_normal)();
  double (*largest_finite)();
};

template <class Own, typename Bits>
TOSAVEC_WIDE_LOOPS void encode_in_vectors(std::span<const double> values, Bits* to) {
  std::ranges::transform(values, to,
                         [](double value) { return static_cast<Bits>(Own::encode(value)); });
}

template <class Own, typename Bits>
TOSAVEC_WIDE_LOOPS void decode_in_vectors(const Bits* from, std::span<double> to) {
  std::transform(from, from + to.size(), to.begin(), [](Bits bits) { return Own::decode(bits); });
}

template <template <DType> class Family, DType kType>
constexpr Codec codec_with() {
  using Own = Family<kType>;
  using Bits = std::conditional_t<info(kType).bytes == 1, uint8_t,
                                  std::conditional_t<info(kType).bytes == 2, uint16_t, uint32_t>>;
  const auto decode_all = [](const void* from, std::span<double> to) {
    const auto* bits = static_cast<const Bits*>(from);
    if constexpr (std::is_same_v<Own, FloatCodec<kType>>) {
      decode_in_vectors<Own>(bits, to);
    } else {
      std::transform(bits, bits + to.size(), to.begin(), Own::decode);
    }
  };
  const auto encode_all = [](std::span<const double> values, void* to) {
    if constexpr (std::is_same_v<Own, FloatCodec<kType>>) {
      encode_in_vectors<Own>(values, static_cast<Bits*>(to));
    } else {
      std::ranges::transform(values, static_cast<Bits*>(to), Own::encode);
    }
  };
  return {Own::decode, Own::encode,          decode_all,
          encode_all,  Own::smallest_normal, Own::largest_finite};
}

template <DType kType>
constexpr Codec codec_for() {
  if constexpr (!is_float(kType) || info(kType).bits > 32) {
    return {};
  } else if constexpr (is_block_scaled(kType)) {
    return codec_with<BlockCodec, kType>();
  } else if constexpr (info(kType).format.kind == NumberFormat::Kind::Exponent) {
    return codec_with<ExponentCodec, kType>();
  } else if constexpr (info(kType).format.kind == NumberFormat::Kind::Fixed) {
    return codec_with<FixedCodec, kType>();
  } else {
    return codec_with<FloatCodec, kType>();
  }
}

constexpr auto kCodecs = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::array{codec_for<static_cast<DType>(kIndex)>()...};
}
(std::make_index_sequence<kDTypes.size()>());

const Codec& codec_of(DType type) {
  const Codec& codec = kCodecs[static_cast<size_t>(type)];
  if (codec.decode == nullptr)
    throw Error("{} is not a floating-point type of 32 bits or fewer", info(type).name);
  return codec;
}

}  // namespace

double decode_narrow_float(DType type, uint32_t bits) { return codec_of(type).decode(bits); }

uint32_t encode_narrow_float(DType type, double value) { return codec_of(type).encode(value); }

void decode_floats(DType type, const void* from, std::span<double> to) {
  codec_of(type).decode_all(from, to);
}

void encode_floats(DType type, std::span<const double> values, void* to) {
  codec_of(type).encode_all(values, to);
}

bool is_in_range(DType type, double value) {
  if (std::isnan(value)) return has_nan(type);
  if (std::isinf(value)) return has_infinity(type);
  if (info(type).format.kind == NumberFormat::Kind::Exponent && value < 0) return false;
  const double rounded = round_to(type, value);
  if (has_nan(type)) return std::isfinite(rounded);
  // It saturates, which differs from rounding once the value is half a step past the end.
  const int top = std::ilogb(largest_finite(type));
  return std::abs(value) - std::abs(rounded) < power_of_two(top - info(type).fraction_bits - 1) ||
         std::abs(value) <= largest_finite(type);
}

double smallest_normal(DType type) {
  if (type == DType::Fp64) return std::numeric_limits<double>::min();
  return is_float(type) ? codec_of(type).smallest_normal() : 1;
}

double largest_finite(DType type) { return codec_of(type).largest_finite(); }

}  // namespace tosavec
