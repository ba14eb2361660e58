#include "tosavec/harness/export/stored_ranges.h"

#include <algorithm>

namespace tosavec {
namespace {

// A real's rank is its bits without the sign, negated if it is negative: neighbours differ by 1.

uint32_t sign_bit(DType type) { return 1U << (info(type).bits - 1); }

uint32_t bits_of_rank(DType type, int64_t rank) {
  return rank < 0 ? sign_bit(type) | static_cast<uint32_t>(-rank) : static_cast<uint32_t>(rank);
}

/// The rank of the type's least value that is not below `bound`. One past its greatest, if none is.
int64_t rank_from(DType type, double bound) {
  const double greatest = decode_float(type, greatest_magnitude(type));
  const uint32_t bits = encode_float(type, std::clamp(bound, -greatest, greatest));
  const int64_t magnitude = bits & ~sign_bit(type);
  const int64_t nearest = (bits & sign_bit(type)) != 0 ? -magnitude : magnitude;
  return decode_float(type, bits) < bound ? nearest + 1 : nearest;
}

/// The bits of the least and the greatest value within the range.
std::pair<uint64_t, uint64_t> ends_of(const oracle::Range& range, DType type) {
  constexpr std::pair<uint64_t, uint64_t> kEmpty{1, 0};
  if (!range.has_numbers()) return kEmpty;
  if (!is_float(type)) {
    // INT48 and shapes fill no more than this, so it keeps a conversion defined.
    constexpr double kWidest = 0x1p62;
    const double half = std::min(power_of_two(8 * info(type).bytes - 1), kWidest);
    const double low = std::max(std::ceil(range.low), -half);
    const double high = std::min(std::floor(range.high), is_unsigned(type) ? 2 * half : half - 1);
    return {static_cast<int64_t>(low), static_cast<int64_t>(high)};
  }
  const int64_t low = rank_from(type, range.low);
  const int64_t high = -rank_from(type, -range.high);
  if (low > high) return kEmpty;
  return {bits_of_rank(type, low), bits_of_rank(type, high)};
}

}  // namespace

StoredRanges store_ranges(const oracle::Ranges& ranges, DType type) {
  const Shape shape{std::ssize(ranges)};
  StoredRanges stored{Tensor(type, shape), Tensor(type, shape)};
  if (std::ranges::any_of(ranges, &oracle::Range::nan)) stored.nan = Tensor(DType::Bool, shape);
  for (int64_t i = 0; i < shape[0]; ++i) {
    const auto [low, high] = ends_of(ranges[i], type);
    stored.low.set_bits(i, low);
    stored.high.set_bits(i, high);
    if (stored.nan) stored.nan.set_bits(i, ranges[i].nan ? 1 : 0);
  }
  return stored;
}

uint32_t greatest_magnitude(DType type) {
  if (!is_float(type)) return 0;
  const bool has_infinity = type != DType::Fp8E4M3;
  return encode_float(type, largest_finite(type)) + (has_infinity ? 1 : 0);
}

}  // namespace tosavec
