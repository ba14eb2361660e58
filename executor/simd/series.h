#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <utility>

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

template <size_t kTerms>
constexpr double value_at(double x, const std::array<double, kTerms>& terms) {
  double sum = 0;
  for (size_t n = kTerms; n-- > 0;) sum = sum * x + terms[n];
  return sum;
}

/// The polynomial that meets `function` at Chebyshev's points from -1 to 1. It needs fewer terms
/// than a series for the same error.
template <size_t kTerms, typename Function>
constexpr std::array<double, kTerms> fitted(Function function) {
  constexpr auto kLongCos = from_ratios<16>([](double n) { return -1 / (2 * n * (2 * n - 1)); });
  // The weight of each of Chebyshev's polynomials: T(n + 1) = 2 x T(n) - T(n - 1).
  std::array<double, kTerms> weights{};
  for (size_t point = 0; point < kTerms; ++point) {
    const double angle = std::numbers::pi * (static_cast<double>(point) + 0.5) / kTerms;
    const double x = value_at(angle * angle, kLongCos);
    double present = function(x) * 2 / kTerms;
    double last = present * x;
    for (double& weight : weights) {
      weight += present;
      last = std::exchange(present, 2 * x * present - last);
    }
  }
  weights[0] /= 2;
  std::array<double, kTerms> terms{};
  std::array<double, kTerms> present{1};
  std::array<double, kTerms> last{0, 1};
  for (const double weight : weights) {
    for (size_t n = 0; n < kTerms; ++n) {
      terms[n] += weight * present[n];
      last[n] = (n > 0 ? 2 * present[n - 1] : 0) - last[n];
    }
    std::swap(present, last);
  }
  return terms;
}

/// (2^(x/2) - 1) / x, for x from -1 to 1.
inline constexpr auto kGrowthFit = fitted<9>([](double x) {
  constexpr auto kGrowth = from_ratios<16>([](double n) { return 1 / (n + 1); });
  constexpr double kRate = std::numbers::ln2 / 2;
  return kRate * value_at(kRate * x, kGrowth);
});

/// erf(x) / x, in x^2 / 8 - 1, for x up to 4.
inline constexpr auto kErfFit = fitted<24>([](double position) {
  constexpr auto kLongErf = from_ratios<80>([](double n) { return 2 / (2 * n + 1); });
  constexpr auto kLongExp = from_ratios<80>([](double n) { return 1 / n; });
  const double square = 8 * (position + 1);
  return 2 * std::numbers::inv_sqrtpi * value_at(square, kLongErf) / value_at(square, kLongExp);
});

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
