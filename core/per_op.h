#pragma once

#include <array>
#include <cstddef>

#include "tosavec/core/op.h"

namespace tosavec {

/// One value, at first empty, for each operator.
template <typename T>
class PerOp {
 public:
  T& operator[](Op op) { return values_[static_cast<size_t>(op)]; }
  const T& operator[](Op op) const { return values_[static_cast<size_t>(op)]; }

 private:
  std::array<T, kOpCount> values_{};
};

}  // namespace tosavec
