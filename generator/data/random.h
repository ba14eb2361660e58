#pragma once

#include <cstdint>
#include <string_view>

namespace tosavec {

/// A SplitMix64 stream. The standard library's distributions differ between platforms, and suites
/// must not.
class Random {
 public:
  explicit Random(uint64_t seed, std::string_view name = {}) : state_(seed) {
    for (const char letter : name) state_ = next() ^ static_cast<unsigned char>(letter);
  }

  uint64_t next() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }

  /// Both ends included.
  int64_t between(int64_t least, int64_t most) {
    __extension__ using Wide = unsigned __int128;
    const uint64_t span = static_cast<uint64_t>(most) - static_cast<uint64_t>(least) + 1;
    if (span == 0) return static_cast<int64_t>(static_cast<uint64_t>(least) + next());
    return static_cast<int64_t>(static_cast<uint64_t>(least) +
                                static_cast<uint64_t>((Wide{next()} * span) >> 64));
  }

  size_t index(size_t count) { return between(0, static_cast<int64_t>(count) - 1); }
  bool one_in(int64_t odds) { return between(1, odds) == 1; }

  double real(double least, double most) {
    const double part = static_cast<double>(next() >> 11) * 0x1p-53;
    return least * (1 - part) + most * part;
  }

  template <typename List>
  auto among(const List& options) {
    return options[index(std::size(options))];
  }

 private:
  uint64_t state_;
};

}  // namespace tosavec
