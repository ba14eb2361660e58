#include "tosavec/generator/sweep/directed_values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "tosavec/generator/sweep/sweep_inputs.h"

namespace tosavec {
namespace {

uint64_t ones(int64_t count) { return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1; }

/// A run of ones or of zeros: alone, or amid random bits, through which a carry may pass. Or bits
/// that end at, or just beside, a tie.
uint64_t bit_pattern(int bits, Random& random) {
  const int64_t one_end = random.between(0, bits);
  const int64_t other_end = random.between(0, bits);
  const uint64_t run = ones(one_end) ^ ones(other_end);
  const uint64_t noise = random.next();
  uint64_t pattern = 0;
  switch (random.between(0, 7)) {
    case 0: pattern = run; break;
    case 1: pattern = ~run; break;
    case 2: pattern = noise | run; break;
    case 3: pattern = noise & ~run; break;
    case 4: pattern = noise | ones(one_end); break;
    case 5: pattern = noise & ~ones(one_end); break;
    default:
      pattern =
          ((noise & ~ones(one_end)) | (ones(one_end) ^ ones(one_end) >> 1)) + random.between(-1, 1);
  }
  return pattern & ones(bits);
}

}  // namespace

DirectedValues::DirectedValues(const SweepRow& row, int first_bits, int second_bits)
    : row_(row),
      first_bits_(first_bits),
      second_bits_(second_bits),
      fraction_bits_(info(row.input).fraction_bits),
      exponent_bits_(info(row.input).format.exponent_bits) {}

DirectedValues::Pair DirectedValues::in_stratum(uint64_t number, int bits, Random& random) const {
  // The number's bits go to the operands in turn, from their tops down.
  std::array<uint64_t, 2> values{random.next() & ones(first_bits_),
                                 random.next() & ones(second_bits_)};
  if (second_bits_ == 0) {
    const int rest = first_bits_ - bits;
    return {reversed_bits(number, bits) << rest | (values[0] & ones(rest)), 0};
  }
  std::array left{first_bits_, second_bits_};
  for (int bit = 0; bit < bits; ++bit) {
    const size_t operand = left[1] > 0 ? bit % 2 : 0;
    const int place = --left[operand];
    values[operand] = (values[operand] & ~(uint64_t{1} << place)) | (number >> bit & 1) << place;
  }
  return {values[0], values[1]};
}

uint64_t DirectedValues::real(Random& random) const {
  const uint64_t sign = random.next() % 2 << (first_bits_ - 1);
  if (random.one_in(8)) {
    // Functions reduce their argument by multiples of these.
    const double step = random.among(std::array{std::numbers::pi / 4, std::numbers::ln2 / 2, 0.5});
    const double edge =
        step * static_cast<double>(random.between(1, int64_t{1} << random.between(1, 20)));
    return ((encode_float(row_.input, edge) + random.between(-2, 2)) & ones(first_bits_ - 1)) |
           sign;
  }
  // Most of what is computed lies near 1, and the ends have rules of their own.
  const auto top = static_cast<int64_t>(ones(exponent_bits_));
  const int64_t exponent = random.one_in(2) ? top / 2 + random.between(-16, 16)
                           : random.one_in(8)
                               ? random.among(std::array<int64_t, 4>{0, 1, top - 1, top})
                               : random.between(0, top);
  return sign | std::clamp<int64_t>(exponent, 0, top) << fraction_bits_ |
         bit_pattern(fraction_bits_, random);
}

uint64_t DirectedValues::integer(Random& random) const {
  if (row_.op == Op::Rescale && random.one_in(2)) {
    // The nearest inputs to a tie between two results.
    const int64_t half = int64_t{1} << (info(row_.output).bits - 1);
    const double tie = std::ldexp(static_cast<double>(random.between(-half, half)) + 0.5,
                                  static_cast<int>(row_.constants[1].integer(0)));
    return static_cast<int64_t>(tie / row_.constants[0].number(0)) + random.between(-1, 1);
  }
  const uint64_t size = bit_pattern(
      random.one_in(2) ? first_bits_ : static_cast<int>(random.between(1, first_bits_)), random);
  return random.one_in(2) ? size : 0 - size;
}

uint64_t DirectedValues::real_beside(uint64_t first, Random& random) const {
  const uint64_t other = real(random);
  const uint64_t sign = uint64_t{1} << (first_bits_ - 1);
  if (random.one_in(4)) return other;
  if (random.one_in(4))
    return ((first ^ (other & sign)) + random.between(-2, 2)) & ones(first_bits_);
  const auto top = static_cast<int64_t>(ones(exponent_bits_));
  const int64_t own = static_cast<int64_t>(first >> fraction_bits_) & top;
  // A product is near an end of the type where the exponents add up to one.
  const int64_t centre = row_.op == Op::Mul
                             ? top / 2 - own + random.among(std::array<int64_t, 2>{0, top})
                         : row_.op == Op::Pow ? top / 2
                                              : own;
  const int64_t exponent = centre + random.between(-fraction_bits_ - 3, fraction_bits_ + 3);
  return (other & (sign | ones(fraction_bits_))) | std::clamp<int64_t>(exponent, 0, top)
                                                       << fraction_bits_;
}

DirectedValues::Pair DirectedValues::integer_pair(Random& random) const {
  const uint64_t first = integer(random);
  if (second_bits_ < first_bits_) return {first, random.next()};
  const uint64_t second = integer(random);
  const int64_t near = random.between(-1, 1);
  switch (random.between(0, 5)) {
    case 0: return {first, first + near};
    case 1: return {first, near - first};
    // Their sum or difference is a pattern, so that a carry runs as far as that does.
    case 2: return {first, row_.op == Op::Sub ? first - second : second - first};
    case 3: return {row_.op == Op::IntDiv ? first * second + near : first, second};
    default: return {first, second};
  }
}

DirectedValues::Pair DirectedValues::draw(Random& random) const {
  if (!is_float(row_.input)) {
    const auto [first, second] = integer_pair(random);
    return {first & ones(first_bits_), second & ones(second_bits_)};
  }
  const uint64_t first = real(random) & ones(row_.op == Op::Pow ? first_bits_ - 1 : first_bits_);
  return {first, second_bits_ == 0 ? 0 : real_beside(first, random)};
}

}  // namespace tosavec
