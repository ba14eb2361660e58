#include "tosavec/generator/data/rare_values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace tosavec {
namespace {

using BitPair = std::pair<uint64_t, uint64_t>;

uint64_t low_ones(uint64_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

/// Eight patterns for each two of `bits` places. Higher bits are left as they fall.
uint64_t bit_pattern(uint64_t number, uint64_t bits, Random& random) {
  // The factor spreads a short list over all places.
  const uint64_t places = number / 8 * 1'000'003 % (bits * bits);
  const uint64_t from = places % bits;
  const uint64_t to = places / bits;
  const uint64_t ones =
      from <= to ? low_ones(to + 1) & ~low_ones(from) : (uint64_t{1} << from) | (uint64_t{1} << to);
  const uint64_t above = random.next() & ~low_ones(std::max(from, to) + 1);
  const uint64_t below = random.next() & low_ones(std::min(from, to));
  const uint64_t patterns[] = {ones,     ~ones,        -ones,        ones + 1,
                               ones - 1, ones | above, ones | below, ~(ones | below)};
  return patterns[number % 8];
}

/// Sign-extends an integer, as types that are narrower than their storage need.
void set_pattern(Tensor& tensor, int64_t index, uint64_t pattern) {
  const int unused = 64 - info(tensor.type()).bits;
  if (is_float(tensor.type())) return tensor.set_bits(index, pattern & low_ones(64 - unused));
  const int64_t value = static_cast<int64_t>(pattern << unused) >> unused;
  tensor.set_integer(index, tensor.type() == DType::Bool   ? value & 1
                            : tensor.type() == DType::Int4 ? std::max<int64_t>(value, -7)
                                                           : value);
}

/// The fields of a type with a sign, an exponent and a fraction.
struct RealFields {
  uint64_t fraction_bits;
  uint64_t exponent_bits;

  explicit RealFields(DType type)
      : fraction_bits(info(type).fraction_bits),
        exponent_bits(std::max(info(type).bits - 1 - info(type).fraction_bits, 1)) {}
  [[nodiscard]] int64_t bias() const { return static_cast<int64_t>(low_ones(exponent_bits - 1)); }
  [[nodiscard]] uint64_t join(uint64_t sign, int64_t exponent, uint64_t fraction) const {
    const auto field = static_cast<uint64_t>(std::clamp<int64_t>(exponent + bias(), 0, 2 * bias()));
    return ((sign & 1) << (exponent_bits + fraction_bits)) | (field << fraction_bits) |
           (fraction & low_ones(fraction_bits));
  }
};

uint64_t rare_real(uint64_t index, DType type, Random& random) {
  if (info(type).bits < 32) return index;
  const RealFields fields(type);
  const uint64_t number = index / 4;
  const uint64_t rest = random.next();
  if (index % 4 < 2) {
    // The next five bits go round with the exponent, for tables of up to 4,096 entries.
    const uint64_t top = 2 * number + index % 2;
    return (top << 16) | ((top >> 7) % 32 << 11) | (rest & low_ones(11));
  }
  if (index % 4 == 2) {
    return fields.join(number >> 14, static_cast<int64_t>(number >> 10) % 16 - 8,
                       (number << 13) | (rest & low_ones(13)));
  }
  // Each distance above and below each power of two, and then other runs where casts round.
  const uint64_t distance = uint64_t{1} << (number / 1024 % 23);
  const uint64_t power = number % 512 << 23;
  if (number < uint64_t{23} * 1024)
    return number / 512 % 2 == 0 ? power + distance : power - distance;
  const uint64_t fraction = bit_pattern(number, 23, random);
  return fields.join(rest, random.between(-26, 32), fraction);
}

BitPair rare_real_pair(uint64_t index, DType type, Random& random) {
  const RealFields fields(type);
  const auto real = [&](int64_t exponent) {
    const uint64_t number = random.next();
    const uint64_t fraction =
        random.one_in(3) ? number : bit_pattern(number, fields.fraction_bits, random);
    return fields.join(random.next(), exponent, fraction);
  };
  const int64_t reach = random.one_in(4) ? fields.bias() : 6;
  const int64_t exponent = random.between(-reach, reach);
  const uint64_t a = real(exponent);
  const auto distance = static_cast<int64_t>(index / 8 % (fields.fraction_bits + 4));
  switch (index % 8) {
    case 0: return {a, a + random.between(-2, 2)};
    case 1: return {a, (a + random.between(-2, 2)) ^ fields.join(1, -fields.bias(), 0)};
    case 2: return {a, real(fields.bias() - exponent - random.between(0, 1))};
    case 3: return {a, real(1 - fields.bias() - exponent - distance)};
    case 4: return {a, real(random.between(-2, 3))};
    case 5: return {real(exponent - distance), a};
    default: return {a, real(exponent - distance)};
  }
}

BitPair rare_integer_pair(uint64_t index, uint64_t bits, Random& random) {
  const uint64_t places = index / 8 * 1'000'003 % (bits * bits);
  const uint64_t from = std::min(places % bits, places / bits);
  const uint64_t to = std::max(places % bits, places / bits);
  const uint64_t first = uint64_t{1} << from;
  // The sign bits belong to a chain, so that neither the sum nor the difference overflows.
  const uint64_t chain = (low_ones(to + 1) & ~low_ones(from + 1)) | (uint64_t{1} << (bits - 1));
  const uint64_t a = random.next();
  const uint64_t b = random.next();
  const auto pattern = [&] {
    const uint64_t number = random.next();
    return bit_pattern(number, bits, random);
  };
  const auto of_width = [](uint64_t value, uint64_t width) {
    const uint64_t size = (value & low_ones(width)) | (uint64_t{1} << width);
    return (value >> 63) != 0 ? -size : size;
  };
  switch (index % 8) {
    case 0: return {a | first, (b & ~chain) | (~a & chain) | first};
    case 1: return {a & ~first, (b & ~chain) | (a & chain) | first};
    case 2: return {a, a ^ (uint64_t{1} << (places % bits))};
    case 3: return {of_width(a, to), random.between(-1, 1) - of_width(a, to)};
    case 4:
    case 5: {
      const uint64_t divisor = of_width(b, from);
      const uint64_t remainder = index % 8 == 4 ? 0 : random.one_in(2) ? 1 : -1;
      return {divisor * of_width(a, to - from) + remainder, divisor};
    }
    case 6: return {pattern(), of_width(b, places % bits)};
    default: return {pattern(), pattern()};
  }
}

}  // namespace

Fill fill::rare_values() {
  return [](Tensor& tensor, Random& random) {
    const DType type = tensor.type();
    if (is_block_scaled(type)) return fill::sweep()(tensor, random);
    for (int64_t i = 0; i < tensor.size(); ++i) {
      set_pattern(
          tensor, i,
          is_float(type) ? rare_real(i, type, random) : bit_pattern(i, info(type).bits, random));
    }
    // No pattern with random low bits is a zero or an infinity.
    constexpr std::array kSpecial{0.0, -0.0, HUGE_VAL, -HUGE_VAL};
    for (int64_t i = 0; type == DType::Fp32 && i < std::min<int64_t>(tensor.size() / 8, 4); ++i)
      tensor.set_number(tensor.size() - 1 - 4 * i, kSpecial[i]);
  };
}

void draw_rare_pairs(Tensor& a, Tensor& b, Random& random) {
  const DType type = a.type();
  // A few pairs are of the type's extremes, each with each.
  const int64_t extremes = info(type).bits > 8 ? a.size() / 8 : 0;
  for (Tensor* tensor : {&a, &b}) {
    Tensor end = tensor->view(a.size() - extremes, {extremes});
    fill::extremes()(end, random);
  }
  for (int64_t i = 0; i < a.size() - extremes; ++i) {
    const auto [first, second] = info(type).bits <= 8 ? BitPair(i, i >> 8)
                                 : is_float(type)     ? rare_real_pair(i, type, random)
                                                  : rare_integer_pair(i, info(type).bits, random);
    set_pattern(a, i, first);
    set_pattern(b, i, second);
  }
}

}  // namespace tosavec
