#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "tosavec/generator/data/random.h"

namespace tosavec {

/// Where a case space gets its decisions from. This base takes the first option of each, which is
/// the default for whatever a test's name does not say.
class Choices {
 public:
  virtual ~Choices() = default;

  /// An index below `count`. Within a space, one label always means the same decision.
  virtual size_t choose(std::string_view /*label*/, size_t /*count*/) { return 0; }

  /// One of the boundary values in `options`, or any number between them.
  virtual int64_t number(std::string_view label, std::span<const int64_t> options) {
    return options[choose(label, options.size())];
  }
};

class RandomChoices : public Choices {
 public:
  /// `explore` also gives numbers that are no boundary value.
  RandomChoices(Random& random, bool explore) : random_(random), explore_(explore) {}

  size_t choose(std::string_view /*label*/, size_t count) override { return random_.index(count); }

  int64_t number(std::string_view /*label*/, std::span<const int64_t> options) override {
    const int64_t one = random_.among(options);
    if (!explore_ || random_.one_in(2)) return one;
    const int64_t other = random_.among(options);
    return random_.between(std::min(one, other), std::max(one, other));
  }

 private:
  Random& random_;
  bool explore_;
};

}  // namespace tosavec
