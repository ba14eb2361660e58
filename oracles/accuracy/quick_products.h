#pragma once

#include "tosavec/core/op_call.h"

// Most of the work of judging is products, so those have a tuned form here. It adds the same terms
// in the same order as the oracle's loops, and is tested to give their bits. A BLAS would not: its
// order depends on the CPU, and so would a verdict at the edge of a bound.
namespace tosavec::oracle {

/// As compute(), and many times faster on convolutions and matrix products.
void compute_quickly(const OpCall& call);

/// The accuracy bound of a dot product: `call` holds magnitudes, constant coefficients are replaced
/// by theirs, and no multiplication by padding is skipped.
void compute_dot_product_bound(const OpCall& call);

}  // namespace tosavec::oracle
