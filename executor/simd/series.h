#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// Coefficients, lowest order first, worked out at compile time from their definitions.

namespace tosavec::series {

/// `next(n)` is the ratio of coefficient n to the one before it; the first is 1.
template <size_t kTerms, typename Ratio>
constexpr std::array<double, kTerms> from_ratios(Ratio next) {
  std::array<double, kTerms> terms{1};
  for (size_t n = 1; n < kTerms; ++n) terms[n] = terms[n - 1] * next(static_cast<double>(n));
  return terms;
}

/// e^x, in x.
inline constexpr auto kExp = from_ratios<12>([](double n) { return 1 / n; });
/// sin(x) / x, in x^2.
inline constexpr auto kSin = from_ratios<10>([](double n) { return -1 / (2 * n * (2 * n + 1)); });
/// cos(x), in x^2.
inline constexpr auto kCos = from_ratios<10>([](double n) { return -1 / (2 * n * (2 * n - 1)); });
/// atanh(x) / x, in x^2.
inline constexpr auto kAtanh = from_ratios<9>([](double n) { return (2 * n - 1) / (2 * n + 1); });
/// erf(x) e^(x^2) sqrt(pi) / (2x), in x^2. No term is negative, so nothing cancels.
inline constexpr auto kErf = from_ratios<52>([](double n) { return 2 / (2 * n + 1); });

/// For each exponent of an FP32, the quarter turns in one unit of its last place, modulo 4, as
/// three pieces of 29 bits. A 24-bit significand times a piece is exact in FP64.
inline constexpr auto kQuarterTurns = [] {
  // The first 256 binary places of 2 / pi.
  constexpr uint64_t kPlaces[] = {0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041,
                                  0xFE5163ABDEBBC561};
  std::array<std::array<double, 256>, 3> pieces{};
  for (int exponent = 0; exponent < 256; ++exponent) {
    double weight = 2;
    for (int bit = 0; bit < 3 * 29; ++bit, weight /= 2) {
      const int place = exponent - 150 - 2 + bit;
      if (place >= 0 && ((kPlaces[place / 64] >> (63 - place % 64)) & 1) != 0)
        pieces[bit / 29][exponent] += weight;
    }
  }
  return pieces;
}();

}  // namespace tosavec::series
