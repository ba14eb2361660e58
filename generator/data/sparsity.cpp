#include "tosavec/generator/data/sparsity.h"

#include <algorithm>
#include <array>
#include <set>

namespace tosavec {
namespace {

/// A run is then exactly as long as it is meant to be.
void remove_chance_zeros(Tensor& tensor, double zero) {
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (tensor.number(i) == 0 || tensor.number(i) == zero) tensor.set_number(i, zero == 1 ? 2 : 1);
  }
}

/// The longest come first, as they hold all shorter ones. The tensor also starts and ends with one.
template <typename Clear>
void clear_runs(int64_t size, double zero, const Clear& clear) {
  int64_t at = 0;
  for (int64_t power = 1024; power > 1; power /= 2) {
    for (const int64_t length : {power + 1, power, power - 1}) {
      if ((length < power && power > 256) || 4 * length > size) continue;
      for (const double value : {zero, 0.0}) {
        for (const int64_t end = std::min(at + length, size); at < end; ++at) clear(at, value);
        at += 1 + length % 3;
      }
    }
  }
  for (at = std::max<int64_t>(size - 5, 1); at < size; ++at) clear(at, zero);
}

void prune(Tensor& tensor, double zero) {
  int64_t step = tensor.size();
  for (const int64_t length : tensor.shape()) {
    step /= length;
    for (int64_t i = 0; i < tensor.size() && length > 2; ++i) {
      const int64_t index = i / step % length;
      // On a long axis also the last, and a whole block of 16.
      const bool in_block = length >= 48 && index / 16 == 1;
      if (index % 7 == 0 || (length > 7 && index + 1 == length) || in_block)
        tensor.set_number(i, zero);
    }
  }
}

void cluster(Tensor& tensor, size_t levels, Random& random) {
  std::set<uint64_t> distinct;
  for (int64_t i = 0; i < tensor.size() && distinct.size() < levels; ++i)
    distinct.insert(tensor.bits(i));
  const std::vector<uint64_t> palette(distinct.begin(), distinct.end());
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_bits(i, random.among(palette));
}

}  // namespace

const std::vector<std::string>& sparsity_words() {
  static const std::vector<std::string> words{"",         "gaps",      "runs",    "2of4",
                                              "pruned",   "scattered", "levels2", "levels4",
                                              "levels16", "levels32"};
  return words;
}

void thin_out(Tensor& tensor, Sparsity sparsity, int64_t zero_point, int64_t step, Random& random) {
  const auto zero = static_cast<double>(zero_point);
  const auto keep_if = [&](const auto& keeps) {
    for (int64_t i = 0; i < tensor.size(); ++i) {
      if (!keeps(i)) tensor.set_number(i, zero);
    }
  };
  if (sparsity < Sparsity::Levels2) remove_chance_zeros(tensor, zero);
  switch (sparsity) {
    case Sparsity::None: return;
    case Sparsity::Gaps:
    case Sparsity::Runs: {
      // The first half has its runs in the order of memory, and the second along its sums.
      const int64_t half = step > 1 ? tensor.size() / step / 2 * step : tensor.size();
      clear_runs(half, zero, [&](int64_t at, double value) { tensor.set_number(at, value); });
      const int64_t rows = (tensor.size() - half) / step;
      if (rows == 0) return;
      return clear_runs(rows * step, zero, [&](int64_t at, double value) {
        tensor.set_number(half + at % rows * step + at / rows, value);
      });
    }
    case Sparsity::TwoOfFour:
      return keep_if([&, first = random.next()](int64_t i) {
        constexpr std::array kPatterns{0b0011, 0b0101, 0b0110, 0b1001, 0b1010, 0b1100};
        const int64_t term = i / step;
        Random group(first + static_cast<uint64_t>(term / 4 * step + i % step));
        return ((group.among(kPatterns) >> (term % 4)) & 1) != 0;
      });
    case Sparsity::Pruned: return prune(tensor, zero);
    case Sparsity::Scattered: return keep_if([&](int64_t /*index*/) { return random.one_in(10); });
    case Sparsity::Levels2: return cluster(tensor, 2, random);
    case Sparsity::Levels4: return cluster(tensor, 4, random);
    case Sparsity::Levels16: return cluster(tensor, 16, random);
    case Sparsity::Levels32: return cluster(tensor, 32, random);
  }
}

}  // namespace tosavec
