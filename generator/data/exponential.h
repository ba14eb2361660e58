#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <numbers>

namespace tosavec {

/// portable_exp() of an `x` within 700 of zero. It has no branch, so that loops over it vectorise.
inline double exp_within_range(double x) {
  static constexpr auto kTerms = [] {
    std::array<double, 14> terms{1};
    for (size_t n = 1; n < terms.size(); ++n) terms[n] = terms[n - 1] / static_cast<double>(n);
    return terms;
  }();
  // Beside this anchor, the nearest integer lies in the low bits.
  const double anchored = x * std::numbers::log2e + 0x1.8p52;
  const double rest = x - (anchored - 0x1.8p52) * std::numbers::ln2;
  const double square = rest * rest;
  double sum = 0;
#pragma GCC unroll 7
  for (size_t n = kTerms.size(); n > 0; n -= 2)
    sum = sum * square + (kTerms[n - 2] + kTerms[n - 1] * rest);
  return sum * std::bit_cast<double>((std::bit_cast<uint64_t>(anchored) + 1023) << 52);
}

}  // namespace tosavec
