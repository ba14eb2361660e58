#pragma once

#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>

#include "tosavec/core/attributes.h"
#include "tosavec/core/tensor.h"
#include "tosavec/core/verdict.h"
#include "tosavec/oracles/operators/runs.h"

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
  read_run(tensor, 0, values);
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

/// Holds any sum, difference or product of two integers.
__extension__ using WideInt = __int128;
inline WideInt wide(int64_t value) { return value; }
inline double wide(double value) { return value; }

/// The REQUIRE that a result fits the 32 bits in which `type` is computed, or the 64 of INT64.
inline int64_t fitting(WideInt value, DType type) {
  const IntegerRange range = type == DType::Int64 ? integer_range(type) : kInt32Range;
  require(range.min <= value && value <= range.max, rule::kOverflow);
  return static_cast<int64_t>(value);
}
inline double fitting(double value, DType /*type*/) { return value; }

/// The low 64 bits of a product of integers.
inline int64_t times(int64_t a, int64_t b) { return static_cast<int64_t>(wide(a) * b); }
inline double times(double a, double b) { return a * b; }

/// The bits of an integer element, read as unsigned.
inline uint64_t unsigned_bits(int64_t value, DType type) {
  const int unused = 64 - info(type).bits;
  return static_cast<uint64_t>(value) << unused >> unused;
}

inline int64_t extended(const Tensor& tensor, int64_t index, bool as_unsigned) {
  return as_unsigned ? static_cast<int64_t>(tensor.bits(index)) : tensor.integer(index);
}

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
