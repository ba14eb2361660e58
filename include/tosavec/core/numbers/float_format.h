#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

#include "tosavec/core/dtype.h"

// Scalar conversions for floating-point types of 32 bits or fewer. Files, the generator and the
// oracle use them; the executor has its own.

namespace tosavec {

/// For the exponents of normal FP64 values.
inline double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

double decode_narrow_float(DType type, uint32_t bits);
uint32_t encode_narrow_float(DType type, double value);

inline double decode_float(DType type, uint32_t bits) {
  return type == DType::Fp32 ? std::bit_cast<float>(bits) : decode_narrow_float(type, bits);
}

/// Rounds to nearest, ties to even. Overflow gives infinity, or NaN in FP8E4M3, which has none.
/// FP4, FP6 and MXINT8 have neither: they saturate, and give zero for NaN. FP8UE8M0 takes the
/// magnitude. A block-scaled element gets the scale that suits it alone.
inline uint32_t encode_float(DType type, double value) {
  if (type != DType::Fp32 || std::isnan(value)) return encode_narrow_float(type, value);
  return std::bit_cast<uint32_t>(static_cast<float>(value));
}

/// The same for many elements, which have the type's own width.
void decode_floats(DType type, const void* from, std::span<double> to);
void encode_floats(DType type, std::span<const double> values, void* to);

inline double round_to(DType type, double value) {
  return type == DType::Fp64 ? value : decode_float(type, encode_float(type, value));
}

/// False for a number that the type could hold only by overflowing, saturating or losing its sign,
/// and for an infinity or a NaN that it lacks. Rounding does not count.
bool is_in_range(DType type, double value);

double smallest_normal(DType type);
double largest_finite(DType type);

}  // namespace tosavec
