// FFT2D and RFFT2D, in FP64.

#include <bit>
#include <vector>

#include "tosavec/core/context.h"
#include "tosavec/executor/movement/copying.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/kernels/fourier_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/functions-inl.h"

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
void transform_columns(Planes& image, Planes& spare, int64_t rows, int64_t columns,
                       const Planes& roots) {
  const DF64 d;
  int64_t run = columns;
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

/// One image of a call. RFFT2D's input has no `imag`.
template <typename T>
struct Image {
  T* real;
  T* imag;
  int64_t height;
  int64_t width;
};

/// Transforms each row of `from` into a column of `to`, which keeps as many results as it is high.
/// Rows go a strip at a time, so that the working memory stays in cache.
template <typename From, typename To>
void transform_rows(Image<From> from, Image<To> to, const Planes& roots) {
  const int64_t strip = std::min<int64_t>(from.height, 32);
  Planes part = make_planes(from.width * strip);
  Planes spare = make_planes(from.width * strip);
  for (int64_t top = 0; top < from.height; top += strip) {
    const int64_t count = std::min(strip, from.height - top);
    for (const auto& [source, plane] :
         {std::pair{from.real, part.real.data<double>()}, {from.imag, part.imag.data<double>()}}) {
      for (int64_t x = 0; x < from.width; ++x) {
        for (int64_t y = 0; y < count; ++y)
          plane[x * count + y] = source == nullptr ? 0 : source[(top + y) * from.width + x];
      }
    }
    transform_columns(part, spare, from.width, count, roots);
    for (int64_t y = 0; y < to.height; ++y) {
      std::copy_n(part.real.data<double>() + y * count, count, to.real + y * to.width + top);
      std::copy_n(part.imag.data<double>() + y * count, count, to.imag + y * to.width + top);
    }
  }
}

void transform_fast(Image<const float> input, Image<float> output, const Planes& roots) {
  Planes planes = make_planes(output.width * output.height);
  const Image<double> flipped{planes.real.data<double>(), planes.imag.data<double>(), output.width,
                              output.height};
  transform_rows(input, flipped, roots);
  transform_rows(flipped, output, roots);
}

/// Term by term. Butterflies mix every input into every output, which is wrong for a NaN or an
/// infinity, and can pass a local bound when the inputs differ enormously in size.
void transform_directly(Image<const float> input, Image<float> output, const Planes& roots) {
  const int64_t height = input.height;
  const int64_t width = input.width;
  const bool has_imag = input.imag != nullptr;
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
    check_stop();
    VF64 real = hn::Zero(d);
    VF64 imag = hn::Zero(d);
    for (int64_t i = 0; i < height * width; ++i) {
      const auto y_angle = multiply_wide(y_step, hn::Set(di, i >> width_bits));
      const auto x_angle = multiply_wide(x_step, hn::Set(di, i & (width - 1)));
      const auto root = hn::And(hn::Add(y_angle, x_angle), hn::Set(di, steps - 1));
      const VF64 cosine = hn::GatherIndex(d, roots.real.data<double>(), root);
      const VF64 sine = hn::GatherIndex(d, roots.imag.data<double>(), root);
      const VF64 x = splat(input.real[i]);
      const VF64 y = splat(has_imag ? input.imag[i] : 0);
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
  for (int64_t y = 0; y < height; ++y) {
    std::copy_n(result.real.data<double>() + y * width, output.width,
                output.real + y * output.width);
    std::copy_n(result.imag.data<double>() + y * width, output.width,
                output.imag + y * output.width);
  }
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
    for (int64_t batch = begin; batch < end; ++batch) {
      const Image<const float> input{call.in[0].data<float>() + batch * size,
                                     has_imag ? call.in[1].data<float>() + batch * size : nullptr,
                                     height, width};
      const Image<float> output{call.out[0].data<float>() + batch * height * kept,
                                call.out[1].data<float>() + batch * height * kept, height, kept};
      if (suits_butterflies(call, batch * size, size)) {
        transform_fast(input, output, roots);
      } else {
        transform_directly(input, output, roots);
      }
    }
  });
}

}  // namespace

void add_fourier_kernels(Kernels& kernels) { kernels[Op::Fft2d] = kernels[Op::Rfft2d] = fourier; }

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
