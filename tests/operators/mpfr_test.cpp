// The oracle's FP64 functions and the narrow floating-point formats, against correctly rounded
// values.

#include <cmath>

#include "mpfr_support.h"
#include "tosavec/core/numbers/float_format.h"
#include "tosavec/generator/data/data.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::testing {
namespace {

int sigmoid(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_neg(result, x, rounding);
  mpfr_exp(result, result, rounding);
  mpfr_add_ui(result, result, 1, rounding);
  return mpfr_ui_div(result, 1, result, rounding);
}

Tensor sample(const Fill& fill, uint64_t seed) {
  Tensor values(DType::Fp32, {3000});
  Random random(seed);
  fill(values, random);
  return values;
}

Tensor unrounded(Op op, const Tensors& inputs) {
  Tensor result(DType::Fp64, inputs[0].shape());
  oracle::compute({op, {}, inputs, {&result, 1}});
  return result;
}

/// Within four units in the last place of FP64, or nearer to zero than any narrower type can tell.
void expect_close(double actual, double exact, double x) {
  const bool same = actual == exact || (std::isnan(actual) && std::isnan(exact));
  EXPECT_TRUE(same || std::abs(actual - exact) <= std::max(std::abs(exact) * 0x1p-50, 0x1p-1000))
      << actual << " for " << exact << " at " << x;
}

TEST(Mpfr, AgreesWithTheOraclesFunctions) {
  using Function = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  const std::pair<Op, Function> functions[] = {{Op::Exp, mpfr_exp},    {Op::Log, mpfr_log},
                                               {Op::Sin, mpfr_sin},    {Op::Cos, mpfr_cos},
                                               {Op::Tanh, mpfr_tanh},  {Op::Erf, mpfr_erf},
                                               {Op::Sigmoid, sigmoid}, {Op::Rsqrt, mpfr_rec_sqrt}};
  Tensor inputs = sample(fill::mixed(fill::reals(-12, 12), fill::extremes(), 2), 1);
  // Where a sweep of all of FP32 finds the executor furthest from the oracle, or nearest a bound.
  int64_t place = 0;
  for (const uint32_t bits :
       {0xbf81eadfU, 0x337fffffU, 0x1f116ab8U, 0x28640ec6U, 0xd5cafb2aU, 0x3c800577U, 0xf908cd73U,
        0x39800000U, 0xb9b89bbaU, 0x3d8045e8U, 0xc07ad446U, 0xbe104170U, 0x34000000U, 0x013a18e3U})
    inputs.set_bits(place++, bits);
  for (const auto& [op, function] : functions) {
    const Tensor results = unrounded(op, {inputs});
    for (int64_t i = 0; i < inputs.size(); ++i) {
      const double x = inputs.number(i);
      Real exact(x);
      function(exact.get(), exact.get(), MPFR_RNDN);
      // The specification gives RSQRT(-0) its sign, and MPFR does not.
      const double sign = op == Op::Rsqrt && x == 0 ? std::copysign(1.0, x) : 1;
      expect_close(results.number(i), sign * mpfr_get_d(exact.get(), MPFR_RNDN), x);
    }
  }
}

TEST(Mpfr, AgreesWithTheOraclesPower) {
  Tensor bases = sample(fill::reals(0.001, 30), 2);
  Tensor exponents = sample(fill::reals(-20, 20), 3);
  // The worst pair of a sweep.
  bases.set_bits(0, 0x287fffff);
  exponents.set_number(0, 2.5);
  const Tensor results = unrounded(Op::Pow, {bases, exponents});
  for (int64_t i = 0; i < bases.size(); ++i) {
    Real exact(bases.number(i));
    mpfr_pow(exact.get(), exact.get(), Real(exponents.number(i)).get(), MPFR_RNDN);
    expect_close(results.number(i), mpfr_get_d(exact.get(), MPFR_RNDN), bases.number(i));
  }
}

TEST(Mpfr, AgreesWithRoundingAtAndBesideEveryTie) {
  for (const Format& format : {format_of(DType::Fp16), format_of(DType::Bf16),
                               format_of(DType::Fp8E5M2), format_of(DType::Fp8E4M3)}) {
    EXPECT_EQ(largest_finite(format.type), format.largest);
    double step = std::ldexp(1.0, format.least_exponent);
    uint32_t bits = 0;
    for (double value = 0; value <= format.largest; ++bits) {
      ASSERT_EQ(decode_float(format.type, bits), value);
      if (value >= std::ldexp(step, format.precision)) step *= 2;
      const double tie = value + step / 2;
      for (const double x :
           {value, tie, -tie, std::nextafter(tie, 0.0), std::nextafter(tie, HUGE_VAL)}) {
        const double expected = correctly_rounded(format, x);
        const double actual = round_to(format.type, x);
        ASSERT_TRUE(std::isnan(expected)
                        ? std::isnan(actual)
                        : actual == expected && std::signbit(actual) == std::signbit(x))
            << x;
      }
      value += step;
    }
    EXPECT_FALSE(std::isfinite(decode_float(format.type, bits)));
  }
}

}  // namespace
}  // namespace tosavec::testing
