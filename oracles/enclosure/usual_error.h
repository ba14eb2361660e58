#pragma once

#include <vector>

#include "tosavec/core/interpreter.h"

namespace tosavec::oracle {

/// How far an ordinary implementation's sum may be off. The specification's bound is far wider, as
/// it takes every rounding to err alike.
struct UsualError {
  double size = 0;
  /// Some order of the terms may overflow, and so give an infinity or NaN.
  bool may_overflow = false;
};

/// For each element of each output of a floating-point dot product.
std::vector<std::vector<UsualError>> usual_dot_product_errors(const OpCall& call,
                                                              const Tensors& reference);

}  // namespace tosavec::oracle
