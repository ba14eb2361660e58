#pragma once

#include "tosavec/oracles/accuracy.h"

// The checks behind judge(). `reference` holds the oracle's unrounded outputs for the call's
// inputs.

namespace tosavec::oracle {

/// For every kind of accuracy but DotProduct.
std::optional<Violation> judge_elements(const OpCall& call, const Tensor& reference,
                                        const StatedBounds& stated);

std::optional<Violation> judge_dot_product(const OpCall& call, std::span<const Tensor> reference,
                                           const StatedBounds& stated);

/// The greatest magnitude in a tensor; NaN if it holds one.
double largest_magnitude(const Tensor& tensor);

}  // namespace tosavec::oracle
