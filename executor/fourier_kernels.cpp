// FFT2D and RFFT2D, in FP64.

#include <bit>
#include <vector>

#include "tosavec/executor/copying.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/fourier_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/functions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

/// A complex image, or a row of one.
struct Planes {
  Tensor real;
  Tensor imag;
};

Planes make_planes(int64_t size) {
  return {scratch(DType::Fp64, {size}), scratch(DType::Fp64, {size})};
}

/// e^(-2 pi i step / steps) for each step, or its conjugate. Whole quarter turns are exact.
Planes make_roots(int64_t steps, bool inverse) {
  const DF64 d;
  Planes roots = make_planes(steps);
  for_each_vector(d, steps, [&](auto place) HWY_ATTR {
    const VF64 quarters =
        hn::Mul(hn::Iota(d, static_cast<double>(place.at)), splat(4 / static_cast<double>(steps)));
    const VF64 anchored = hn::Add(quarters, splat(kIntegerAnchor));
    const VF64 angle = hn::Mul(hn::Sub(quarters, hn::Sub(anchored, splat(kIntegerAnchor))),
                               splat(std::numbers::pi / 2));
    const auto whole = hn::BitCast(DI64(), anchored);
    place.store(sine_in_quadrant(angle, hn::Add(whole, hn::Set(DI64(), 1))), d,
                roots.real.data<double>());
    place.store(sine_in_quadrant(angle, hn::Add(whole, hn::Set(DI64(), inverse ? 0 : 2))), d,
                roots.imag.data<double>());
  });
  return roots;
}

/// Transforms each column of [rows][columns]. In Stockham's order every butterfly works on two
/// dense runs that share one root, and the result needs no bit reversal.
void transform_columns(Planes& image, Planes& spare, int64_t rows, const Planes& roots) {
  const DF64 d;
  int64_t run = image.real.size() / rows;
  for (int64_t half = rows / 2; half >= 1; half /= 2, run *= 2) {
    for (int64_t i = 0; i < half; ++i) {
      const int64_t root = i * roots.real.size() / (2 * half);
      const VF64 cosine = splat(roots.real.data<double>()[root]);
      const VF64 sine = splat(roots.imag.data<double>()[root]);
      const double* real = image.real.data<double>() + i * run;
      const double* imag = image.imag.data<double>() + i * run;
      double* to_real = spare.real.data<double>() + 2 * i * run;
      double* to_imag = spare.imag.data<double>() + 2 * i * run;
      for_each_vector(d, run, [&](auto place) HWY_ATTR {
        const VF64 a_real = place.load(d, real);
        const VF64 a_imag = place.load(d, imag);
        const VF64 b_real = place.load(d, real + half * run);
        const VF64 b_imag = place.load(d, imag + half * run);
        const VF64 x = hn::Sub(a_real, b_real);
        const VF64 y = hn::Sub(a_imag, b_imag);
        place.store(hn::Add(a_real, b_real), d, to_real);
        place.store(hn::Add(a_imag, b_imag), d, to_imag);
        place.store(hn::Sub(hn::Mul(x, cosine), hn::Mul(y, sine)), d, to_real + run);
        place.store(hn::Add(hn::Mul(x, sine), hn::Mul(y, cosine)), d, to_imag + run);
      });
    }
    std::swap(image, spare);
  }
}

Planes flipped(const Planes& image, int64_t rows, int64_t columns) {
  return {transposed(image.real, 1, rows, columns), transposed(image.imag, 1, rows, columns)};
}

Planes transform_fast(Planes image, int64_t height, int64_t width, const Planes& roots) {
  Planes spare = make_planes(height * width);
  transform_columns(image, spare, height, roots);
  image = flipped(image, height, width);
  transform_columns(image, spare, width, roots);
  return flipped(image, width, height);
}

/// Term by term. Butterflies mix every input into every output, which is wrong for a NaN or an
/// infinity, and can pass a local bound when the inputs differ enormously in size.
Planes transform_directly(const Planes& image, int64_t height, int64_t width, const Planes& roots,
                          bool has_imag) {
  const DF64 d;
  const DI64 di;
  const int64_t steps = roots.real.size();
  const int width_bits = std::countr_zero(static_cast<uint64_t>(width));
  Planes result = make_planes(height * width);
  for_each_vector(d, height * width, [&](auto place) HWY_ATTR {
    const auto outputs = hn::Iota(di, place.at);
    const auto y_step =
        multiply_wide(hn::ShiftRightSame(outputs, width_bits), hn::Set(di, steps / height));
    const auto x_step =
        multiply_wide(hn::And(outputs, hn::Set(di, width - 1)), hn::Set(di, steps / width));
    VF64 real = hn::Zero(d);
    VF64 imag = hn::Zero(d);
    for (int64_t i = 0; i < height * width; ++i) {
      const auto y_angle = multiply_wide(y_step, hn::Set(di, i >> width_bits));
      const auto x_angle = multiply_wide(x_step, hn::Set(di, i & (width - 1)));
      const auto root = hn::And(hn::Add(y_angle, x_angle), hn::Set(di, steps - 1));
      const VF64 cosine = hn::GatherIndex(d, roots.real.data<double>(), root);
      const VF64 sine = hn::GatherIndex(d, roots.imag.data<double>(), root);
      const VF64 x = splat(image.real.data<double>()[i]);
      const VF64 y = splat(image.imag.data<double>()[i]);
      // RFFT2D leaves out an imaginary term whose two angles are both whole half turns.
      const auto within_half_turn =
          hn::And(hn::Or(y_angle, x_angle), hn::Set(di, std::max<int64_t>(steps / 2, 1) - 1));
      const auto left_out =
          hn::RebindMask(d, hn::Eq(within_half_turn, hn::Set(di, has_imag ? -1 : 0)));
      real = hn::Add(real, hn::Sub(hn::Mul(x, cosine), hn::Mul(y, sine)));
      imag = hn::Add(imag,
                     hn::IfThenZeroElse(left_out, hn::Add(hn::Mul(x, sine), hn::Mul(y, cosine))));
    }
    place.store(real, d, result.real.data<double>());
    place.store(imag, d, result.imag.data<double>());
  });
  return result;
}

/// FP64 butterflies err by about 2^-50 of the largest input, and a local bound allows 2^-24 of the
/// terms that count. That holds while all inputs lie within this ratio of each other.
constexpr double kWidestRatio = 0x1p24;

bool suits_butterflies(const OpCall& call, int64_t offset, int64_t count) {
  float smallest = std::numeric_limits<float>::max();
  float largest = 0;
  for (const Tensor& input : call.in) {
    for (const float value : std::span(input.data<float>() + offset, count)) {
      if (!std::isfinite(value)) return false;
      smallest = std::min(smallest, std::abs(value));
      largest = std::max(largest, std::abs(value));
    }
  }
  return !call.attrs.local_bound || largest <= smallest * kWidestRatio;
}

void fourier(const OpCall& call) {
  const int64_t height = call.in[0].dim(1);
  const int64_t width = call.in[0].dim(2);
  const int64_t size = height * width;
  const int64_t kept = call.out[0].dim(2);
  const bool has_imag = call.in.size() == 2;
  const Planes roots = make_roots(std::max(height, width), call.attrs.inverse);
  parallel_for(call.in[0].dim(0), kGrain / 16 / size, [&](int64_t begin, int64_t end) HWY_ATTR {
    const DF64 d;
    for (int64_t batch = begin; batch < end; ++batch) {
      Planes image = make_planes(size);
      for_each_vector(d, size, [&](auto place) HWY_ATTR {
        place.store(load_as(place, d, call.in[0].data<float>() + batch * size), d,
                    image.real.data<double>());
        place.store(
            has_imag ? load_as(place, d, call.in[1].data<float>() + batch * size) : hn::Zero(d), d,
            image.imag.data<double>());
      });
      const Planes result = suits_butterflies(call, batch * size, size)
                                ? transform_fast(image, height, width, roots)
                                : transform_directly(image, height, width, roots, has_imag);
      for (int64_t row = 0; row < height; ++row) {
        const int64_t offset = (batch * height + row) * kept;
        for_each_vector(d, kept, [&](auto place) HWY_ATTR {
          store_result<DF64>(place, place.load(d, result.real.data<double>() + row * width),
                             call.out[0].data<float>() + offset);
          store_result<DF64>(place, place.load(d, result.imag.data<double>() + row * width),
                             call.out[1].data<float>() + offset);
        });
      }
    }
  });
}

}  // namespace

void add_fourier_kernels(Kernels& kernels) { kernels[Op::Fft2d] = kernels[Op::Rfft2d] = fourier; }

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
