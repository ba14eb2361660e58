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

/// RESIZE, whose nearest element follows from a fraction that is computed in `fraction_type`.
void resize(const OpCall& call, DType fraction_type);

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

}  // namespace tosavec::oracle
