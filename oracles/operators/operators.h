#pragma once

#include "tosavec/core/op_call.h"
#include "tosavec/core/per_op.h"

namespace tosavec::oracle {

class Functions : public PerOp<void (*)(const OpCall&)> {
 public:
  using Function = void (*)(const OpCall&);
};

void add_elementwise(Functions& functions);
void add_dot_products(Functions& functions);
void add_fourier(Functions& functions);
void add_pools(Functions& functions);
void add_reductions(Functions& functions);
void add_layout(Functions& functions);
void add_resize(Functions& functions);
void add_conversions(Functions& functions);

enum class Coefficients : uint8_t {
  /// 0 and 1 at whole quarter turns.
  Exact,
  /// FP64's sines and cosines, as in the pseudocode: cos(pi / 2) is 6e-17.
  Literal,
  /// Their sizes, for a bound.
  Magnitudes,
};

/// FFT2D and RFFT2D.
void fourier(const OpCall& call, Coefficients kind);

/// The accuracy bound of a dot product: `call` holds magnitudes, constant coefficients are replaced
/// by theirs, and no multiplication by padding is skipped.
void compute_dot_product_bound(const OpCall& call);

}  // namespace tosavec::oracle
