#pragma once

#include <string_view>

#include "tosavec/generator/data/random.h"

namespace tosavec {

/// One of `count` disjoint parts of any set of named tests.
struct Shard {
  int index = 1;  ///< from 1
  int count = 1;

  [[nodiscard]] bool holds(std::string_view name) const {
    return static_cast<int>(Random(0, name).index(count)) + 1 == index;
  }
};

}  // namespace tosavec
