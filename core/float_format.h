#pragma once

#include <cstdint>

#include "tosavec/core/dtype.h"

// Scalar conversions for floating-point types of 32 bits or fewer. Files, the generator and the
// oracle use them; the executor has its own.

namespace tosavec {

double decode_float(DType type, uint32_t bits);

/// Rounds to nearest, ties to even. Overflow gives infinity, or NaN in FP8E4M3, which has none.
uint32_t encode_float(DType type, double value);

inline double round_to(DType type, double value) {
  return type == DType::Fp64 ? value : decode_float(type, encode_float(type, value));
}

double smallest_normal(DType type);
double largest_finite(DType type);

}  // namespace tosavec
