#pragma once

#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>

#include "tosavec/core/attributes.h"
#include "tosavec/core/tensor.h"
#include "tosavec/core/verdict.h"

// Every integer is an int64_t and every real a double, so an operator is written once for all
// widths.

namespace tosavec::oracle {

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <typename T>
T read(const Tensor& tensor, int64_t index) {
  if constexpr (std::is_integral_v<T>) {
    return tensor.integer(index);
  } else {
    return tensor.number(index);
  }
}

template <typename T>
std::vector<T> read_all(const Tensor& tensor) {
  std::vector<T> values(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) values[i] = read<T>(tensor, i);
  return values;
}

/// An integer keeps its low bits.
inline void write(Tensor& tensor, int64_t index, int64_t value) {
  tensor.set_integer(index, value);
}
inline void write(Tensor& tensor, int64_t index, bool value) {
  tensor.set_integer(index, value ? 1 : 0);
}
inline void write(Tensor& tensor, int64_t index, double value) { tensor.set_number(index, value); }

/// Calls `action` with a zero of the scalar type that stands for `type`.
template <typename Action>
void with_scalar(DType type, Action action) {
  if (is_float(type)) {
    action(0.0);
  } else {
    action(int64_t{0});
  }
}

/// The REQUIRE in the specification's additions and subtractions. Reals have none.
inline int64_t fitting(int64_t value, IntegerRange range) {
  require(range.contains(value), rule::kOverflow);
  return value;
}
inline double fitting(double value, IntegerRange /*range*/) { return value; }

inline constexpr IntegerRange kInt32Range{INT32_MIN, INT32_MAX};

inline int64_t larger(int64_t a, int64_t b, NanMode /*mode*/) { return a >= b ? a : b; }
inline int64_t smaller(int64_t a, int64_t b, NanMode /*mode*/) { return a < b ? a : b; }

inline double with_nan(double a, double b, NanMode mode) {
  if (mode == NanMode::Propagate) return kNan;
  return std::isnan(a) ? b : a;
}
inline double larger(double a, double b, NanMode mode) {
  if (std::isnan(a) || std::isnan(b)) return with_nan(a, b, mode);
  return a >= b ? a : b;
}
inline double smaller(double a, double b, NanMode mode) {
  if (std::isnan(a) || std::isnan(b)) return with_nan(a, b, mode);
  return a < b ? a : b;
}

inline int64_t scale_32(int64_t value, int64_t multiplier, int64_t shift, bool double_round) {
  require(multiplier >= 0, rule::kNegativeMultiplier);
  require(2 <= shift && shift <= 62, rule::kShiftRange);
  const int64_t half = int64_t{1} << (shift - 1);
  require(-half <= value && value < half, rule::kScaleInputRange);
  int64_t round = half;
  if (double_round && shift > 31) round += value >= 0 ? (1 << 30) : -(1 << 30);
  return (value * multiplier + round) >> shift;
}

inline int64_t scale_16(int64_t value, int64_t multiplier, int64_t shift) {
  require(multiplier >= 0, rule::kNegativeMultiplier);
  require(2 <= shift && shift <= 62, rule::kShiftRange);
  return fitting((value * multiplier + (int64_t{1} << (shift - 1))) >> shift, kInt32Range);
}

}  // namespace tosavec::oracle
