#pragma once

#include <mpfr.h>

#include <algorithm>
#include <cmath>

#include "support.h"

namespace tosavec::testing {

class Real {
 public:
  explicit Real(double value, int bits = 160) {
    mpfr_init2(value_, bits);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Real(const Real&) = delete;
  ~Real() { mpfr_clear(value_); }
  mpfr_ptr get() { return value_; }

 private:
  mpfr_t value_;
};

struct Format {
  DType type;
  int precision;
  int least_exponent;  ///< of the smallest subnormal
  double largest;
};

inline Format format_of(DType type) {
  static constexpr Format kFormats[] = {{DType::Fp32, 24, -149, 0x1.fffffep127},
                                        {DType::Fp16, 11, -24, 65504},
                                        {DType::Bf16, 8, -133, 0x1.fep127},
                                        {DType::Fp8E5M2, 3, -16, 57344},
                                        {DType::Fp8E4M3, 4, -9, 448},
                                        {DType::Fp6E3M2, 3, -4, 28},
                                        {DType::Fp6E2M3, 4, -3, 7.5},
                                        {DType::Fp4E2M1, 2, -1, 6},
                                        {DType::MxInt8, 7, -6, 127.0 / 64}};
  return *std::ranges::find(kFormats, type, &Format::type);
}

/// As if the format had no largest value.
inline double rounded_without_overflow(const Format& format, double value) {
  const mpfr_exp_t usual = mpfr_get_emin();
  mpfr_set_emin(format.least_exponent + 1);
  Real rounded(0, format.precision);
  mpfr_subnormalize(rounded.get(), mpfr_set_d(rounded.get(), value, MPFR_RNDN), MPFR_RNDN);
  const double result = mpfr_get_d(rounded.get(), MPFR_RNDN);
  mpfr_set_emin(usual);
  return result;
}

/// For the formats that have an infinity, or a NaN in its place.
inline double correctly_rounded(const Format& format, double value) {
  const double result = rounded_without_overflow(format, value);
  if (std::isnan(value) || std::abs(result) <= format.largest) return result;
  return format.type == DType::Fp8E4M3 ? NAN : std::copysign(HUGE_VAL, value);
}

}  // namespace tosavec::testing
