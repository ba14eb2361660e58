#include <cmath>
#include <numbers>

#include "tosavec/core/numbers/float_format.h"
#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

struct Coefficient {
  double cos;
  double sin;
};

/// Of the angle step / steps of a turn.
Coefficient literal_root(int64_t step, int64_t steps) {
  const double angle =
      2 * std::numbers::pi * (static_cast<double>(step) / static_cast<double>(steps));
  return {std::cos(angle), std::sin(angle)};
}

Coefficient exact_root(int64_t step, int64_t steps) {
  static constexpr Coefficient kQuarters[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
  return 4 * step % steps == 0 ? kQuarters[4 * step / steps] : literal_root(step, steps);
}

Coefficient coefficient(int64_t step, int64_t steps, bool inverse, Coefficients kind) {
  const Coefficient root =
      kind == Coefficients::Exact ? exact_root(step % steps, steps) : literal_root(step, steps);
  if (kind != Coefficients::Magnitudes) return {root.cos, inverse ? -root.sin : root.sin};
  const double least = smallest_normal(DType::Fp32);
  return {std::max(std::abs(root.cos), least), std::max(std::abs(root.sin), least)};
}

}  // namespace

void fourier(const OpCall& call, Coefficients kind) {
  const bool magnitudes = kind == Coefficients::Magnitudes;
  const bool has_imag = call.op == Op::Fft2d;
  const std::vector<double> real = read_all<double>(call.in[0]);
  const std::vector<double> imag = has_imag ? read_all<double>(call.in[1]) : std::vector<double>();
  const int64_t height = call.in[0].dim(1);
  const int64_t width = call.in[0].dim(2);
  // Both are powers of two, so every angle is a whole number of the longer axis's steps.
  const int64_t steps = std::max(height, width);
  std::vector<Coefficient> circle;
  // The two axes' angles add up to less than two turns.
  for (int64_t step = 0; step < 2 * steps; ++step)
    circle.push_back(coefficient(step, steps, call.attrs.inverse, kind));
  const double minus = magnitudes ? 1 : -1;
  const auto is_half_turn = [](int64_t step, int64_t size) {
    return 2 * step == size || step == 0;
  };

  for_each_result(call.out[0].shape(), height * width, [&](const Ints& position, int64_t offset) {
    double sum_real = 0;
    double sum_imag = 0;
    for (int64_t iy = 0; iy < height; ++iy) {
      const int64_t ay = (iy * position[1]) & (height - 1);
      for (int64_t ix = 0; ix < width; ++ix) {
        const int64_t ax = (ix * position[2]) & (width - 1);
        const Coefficient w = circle[ay * (steps / height) + ax * (steps / width)];
        const int64_t at = (position[0] * height + iy) * width + ix;
        if (has_imag) {
          sum_real += real[at] * w.cos + imag[at] * w.sin;
          sum_imag += minus * real[at] * w.sin + imag[at] * w.cos;
        } else {
          sum_real += real[at] * w.cos;
          if (magnitudes || !is_half_turn(ay, height) || !is_half_turn(ax, width))
            sum_imag += minus * real[at] * w.sin;
        }
      }
    }
    write(call.out[0], offset, sum_real);
    write(call.out[1], offset, sum_imag);
  });
}

void add_fourier(Functions& functions) {
  for (const Op op : {Op::Fft2d, Op::Rfft2d})
    functions[op] = [](const OpCall& call) { fourier(call, Coefficients::Exact); };
}

}  // namespace tosavec::oracle
