#pragma once

#include "tosavec/oracles/accuracy/accuracy.h"

// The checks behind judge(). `reference` holds the oracle's unrounded outputs for the call's
// inputs.

namespace tosavec::oracle {

/// Adds an element's violation, if it has one, to those of the elements before it.
inline void gather(std::optional<Violation>& all, const std::optional<Violation>& one) {
  if (!one) return;
  if (!all) all = one;
  all->elements.push_back(one->element);
}

/// For every kind of accuracy but DotProduct.
std::optional<Violation> judge_elements(const OpCall& call, const Tensor& reference,
                                        const StatedBounds& stated);

std::optional<Violation> judge_dot_product(const OpCall& call, std::span<const Tensor> reference,
                                           const StatedBounds& stated);

/// For each output of a dot product, that of the operands' magnitudes, in FP64.
std::vector<Tensor> dot_product_bounds(const OpCall& call);

/// How far the result of an operator of kind AbsoluteError may lie from `reference`. Only POW has a
/// `y`.
double absolute_error(Op op, DType type, double x, double y, double reference);

/// The results that one element of a RESCALE with inexact rounding may have.
struct InexactRange {
  double least;
  double most;
  double centre;
  double bound;
};
InexactRange inexact_rescale_range(const OpCall& call, int64_t index);

/// The greatest magnitude in a tensor; NaN if it holds one.
double largest_magnitude(const Tensor& tensor);

}  // namespace tosavec::oracle
