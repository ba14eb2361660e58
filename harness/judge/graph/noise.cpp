#include "tosavec/harness/judge/graph/noise.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "tosavec/core/operators/table.h"
#include "tosavec/core/wide_loops.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/positions.h"

namespace tosavec {
namespace {

float amplification(const RunStyle& style) { return style.errors == Errors::Excessive ? 4 : 1; }

/// Half of the gap between 1 and the next value.
float unit_of(DType type) { return std::ldexp(1.0F, -1 - info(type).fraction_bits); }

float either_sign(Random& random) { return random.one_in(2) ? 1 : -1; }

/// An approximation tends to err to one side, and such errors add up where random ones cancel.
void choose_direction(Noise& noise, const RunStyle& style, Random& random) {
  if (style.number % 4 == 2) return;
  const bool is_alike_throughout = style.number < 2;
  const float sign = !is_alike_throughout ? either_sign(random) : style.number == 0 ? 1 : -1;
  (style.number % 4 == 3 ? noise.outward : noise.lean) = 0.8F * sign;
  noise.scatter = 0.2F;
}

/// The specification's bounds on functions are straight lines in |x| and |y|, so four points give
/// them. POW's also grows with its exponent, of which the first stands for all.
void take_bound(Noise& noise, const OpCall& call) {
  const bool is_resize = call.op == Op::Resize;
  const oracle::ElementRule rule(call, {},
                                 is_resize ? oracle::largest_finite_magnitude(call.in[0]) : 0);
  if (call.op == Op::Pow) {
    noise.relative = static_cast<float>(rule.bound(4, call.in[1].number(0), 1));
    return;
  }
  const auto at = [&](double x, double y) { return static_cast<float>(rule.bound(x, 0, y)); };
  noise.absolute = at(0, 0);
  noise.slope = at(1, 0) - at(0, 0);
  noise.relative = at(0, 1) - at(0, 0);
  noise.relative_slope = at(1, 1) - at(0, 1) - noise.slope;
}

/// The least that survives being added to an FP32 result in one case of three.
constexpr float kLeastGapsInFp32 = 0.75F;

Noise rounding_noise(const OpCall& call, DType operand_type, const RunStyle& style) {
  const DType type = call.out[0].type();
  Noise noise{.type = type, .spares_exact = true};
  const bool is_cast = is_float(operand_type) && (call.op == Op::Cast || is_small_float(type));
  const bool loses_nothing = call.op == Op::Floor || call.op == Op::Ceil ||
                             (is_cast && !is_small_float(type) &&
                              info(type).fraction_bits >= info(operand_type).fraction_bits);
  if (loses_nothing) return noise;
  const bool may_truncate = is_cast || oracle::allowed_ulps(call) > 0.5;
  if (may_truncate && style.errors != Errors::Usual && style.number % 4 < 2) {
    noise.gaps = 1;
    noise.outward = -0.5F;
    noise.scatter = style.rounds ? 0 : 0.5F;
  } else if (type == DType::Fp32) {
    noise.gaps = kLeastGapsInFp32;
  } else if (!style.rounds || style.errors == Errors::Excessive) {
    noise.gaps = 0.5F;
  }
  return noise;
}

/// Winograd's transforms round their results, and the way back magnifies those errors and spreads
/// them over a tile. This is their size in units of a typical sum's: F(4x4, 3x3) in FP16 and FP32,
/// and F(2x2, 3x3) in BF16, which has too few bits for a larger tile.
float transform_error(const OpCall& call) {
  const bool has_window = call.op == Op::DepthwiseConv2d
                              ? call.in[1].dim(0) * call.in[1].dim(1) > 1
                              : call.in[1].size() > call.in[1].dim(0) * call.in[1].shape().back();
  const bool may_transform =
      has_window && !call.attrs.local_bound &&
      std::ranges::all_of(call.attrs.stride, [](int64_t n) { return n == 1; });
  return may_transform ? std::min(32 * unit_of(call.out[0].type()), 0x1p-6F) : 0;
}

float mean_of_finite(const Tensor& tensor) {
  double sum = 0;
  for (const float value : std::span(tensor.data<float>(), tensor.size()))
    sum += std::isfinite(value) ? value : 0;
  return static_cast<float>(sum / static_cast<double>(tensor.size()));
}

/// A loop of known length over local arrays is vectorised at -O2.
constexpr int64_t kChunk = 256;
using Chunk = std::array<float, kChunk>;

/// Each chunk reads these from a random place, which is far quicker than a draw for each element.
const std::vector<float>& noise_draws() {
  static const std::vector<float> draws = [] {
    std::vector<float> all(1 << 16);
    Random random(0);
    for (size_t i = 0; i < all.size() / 2; ++i) {
      // Each draw occurs with both signs, so that the table has no bias.
      all[i] = static_cast<float>(random.real(-1, 1));
      all[all.size() - 1 - i] = -all[i];
    }
    return all;
  }();
  return draws;
}

/// Without a branch, which would keep the loop below from being vectorised.
float pick(bool first, float a, float b) {
  const uint32_t mask = 0U - static_cast<uint32_t>(first);
  return std::bit_cast<float>((std::bit_cast<uint32_t>(a) & mask) |
                              (std::bit_cast<uint32_t>(b) & ~mask));
}

struct Grid {
  float smallest_normal;
  float epsilon;
  /// The bits of an FP32 value of which one is set if it needs rounding.
  uint32_t inexact_bits;
  /// These count as set in every value.
  uint32_t forced_bits;
};

TOSAVEC_WIDE_LOOPS Chunk moved_chunk(const Chunk& ys, const Chunk& xs, const float* draws,
                                     const Noise n, const Grid grid) {
  const auto larger = [](float a, float b) { return pick(a > b, a, b); };
  Chunk results;
  for (int64_t i = 0; i < kChunk; ++i) {
    const float y = ys[i];
    const float size = std::abs(y);
    const float x = pick(std::abs(xs[i]) < FLT_MAX, std::abs(xs[i]), FLT_MAX);
    const auto bits = std::bit_cast<uint32_t>(y);
    const float gap =
        larger(std::bit_cast<float>(bits & 0x7F800000U), grid.smallest_normal) * grid.epsilon;
    const float bound = (n.relative + n.relative_slope * x) * size + n.absolute + n.slope * x;
    const float most = larger(n.most, n.most_relative * size);
    const float reach = n.gaps * gap + pick(bound < most, bound, most);
    const float direction = n.lean + n.outward * std::copysign(1.0F, y) + n.scatter * draws[i];
    const float moved = y + direction * reach + n.drift * y * (size / larger(x, size));
    const float if_finite = pick(std::abs(moved) <= FLT_MAX, moved, y);
    results[i] =
        pick(((bits | grid.forced_bits) & grid.inexact_bits) == 0, y, pick(x == 0, y, if_finite));
  }
  return results;
}

}  // namespace

Noise elementwise_noise(const OpCall& call, DType operand_type, const RunStyle& style,
                        Random& random) {
  const DType type = call.out[0].type();
  const bool is_ulp = oracle::accuracy_of(call) == oracle::Accuracy::Ulp;
  const bool is_function = call.op == Op::Reciprocal || call.op == Op::Rsqrt || call.op == Op::Erf;
  const bool only_rounds = is_ulp ? !is_function : call.op == Op::Cast || is_small_float(type);
  Noise noise{.type = type};
  if (only_rounds) {
    noise = rounding_noise(call, operand_type, style);
  } else if (style.errors == Errors::Usual && type != DType::Fp32) {
    // Such a function is usually computed in FP32, or looked up.
    noise.gaps = style.rounds ? 0.5F : 0.75F;
  } else {
    if (is_ulp) {
      noise.gaps = static_cast<float>(oracle::allowed_ulps(call));
    } else {
      take_bound(noise, call);
    }
    if (style.errors == Errors::Usual) noise.most = noise.most_relative = 0x1p-6F;
    noise.moves_zero = style.errors != Errors::Usual;
    choose_direction(noise, style, random);
  }
  for (float* part : {&noise.lean, &noise.outward, &noise.scatter}) *part *= amplification(style);
  return noise;
}

Noise sum_noise(const OpCall& call, const Tensor& magnitudes, const RunStyle& style,
                Random& random) {
  const DType type = call.out[0].type();
  const DType accumulator = oracle::accumulator_type(call);
  const bool is_lax = style.errors != Errors::Usual;
  const auto length = static_cast<float>(oracle::dot_product_length(call));
  const float root = std::sqrt(length);
  const float unit = unit_of(accumulator) * (oracle::may_sum_coarsely(call) ? 0x1p10F : 1);
  Noise noise{.type = type, .gaps = style.rounds && type != DType::Fp32 ? 0 : 0.5F};
  if (accumulator == DType::Fp32) {
    // FP32 has room for any order and any way of rounding: half of the bound on the variance.
    noise.slope = unit * (1 + root);
  } else {
    // The roundings of partial sums add up as a random walk.
    noise.relative = unit * root * (is_lax ? 0.8F : 0.4F);
    noise.slope = unit * (is_lax ? 0.8F : 0.4F);
    noise.absolute = root * static_cast<float>(smallest_normal(accumulator)) *
                     (style.flushes && is_lax ? 0.5F : unit);
  }
  if (is_lax || type == DType::Fp32) {
    // Like terms of one sign all round the same way.
    noise.drift = either_sign(random) * std::min(unit * length / 16, 0.125F) * amplification(style);
    // Each product may be rounded to the result's type.
    noise.slope += unit_of(type) / root;
    if (info(call.op).has_input(Operand::Role::Bias) && transform_error(call) > 0)
      noise.absolute += transform_error(call) * 1.5F * mean_of_finite(magnitudes) / root;
  }
  noise.scatter = amplification(style);
  return noise;
}

void add_channel_noise(Tensor& sums, const Tensor& magnitudes, const OpCall& call,
                       DType weight_type, Random& random) {
  const bool is_image = sums.rank() >= 4 && sums.dim(1) > 1 && sums.dim(2) > 1;
  if (!is_image || !info(call.op).has_input(Operand::Role::Bias) || info(weight_type).bits != 16)
    return;
  const int64_t channels = sums.shape().back();
  const float unit = unit_of(weight_type);
  const float root = std::sqrt(static_cast<float>(oracle::dot_product_length(call)));
  std::vector<float> gains;
  std::vector<float> offsets;
  for (int64_t c = 0; c < channels; ++c) {
    gains.push_back(unit * static_cast<float>(random.real(-1, 1)));
    offsets.push_back(unit / root * static_cast<float>(random.real(-1, 1)));
  }
  for (int64_t first = 0; first < sums.size(); first += channels) {
    float* ys = sums.data<float>() + first;
    const float* xs = magnitudes.data<float>() + first;
    for (int64_t c = 0; c < channels; ++c) {
      const float moved = ys[c] + gains[c] * ys[c] + offsets[c] * xs[c];
      ys[c] = pick(std::abs(moved) <= FLT_MAX, moved, ys[c]);
    }
  }
}

void add_noise(Tensor& y, const Tensor& x, const Noise& noise, Random& random) {
  const int fraction_bits = info(noise.type).fraction_bits;
  // An FP32 result that ends in eight zeros was most likely exact.
  const uint32_t spare_bits = (1U << std::max(23 - fraction_bits, 8)) - 1;
  const Grid grid{is_block_scaled(noise.type) ? 0 : static_cast<float>(smallest_normal(noise.type)),
                  2 * unit_of(noise.type), noise.spares_exact ? spare_bits : ~0U,
                  noise.moves_zero ? 1U : 0U};
  const std::vector<float>& draws = noise_draws();
  const uint64_t seed = random.next();
  oracle::for_each_piece(y.size(), 1, [&](int64_t begin, int64_t end) {
    Random places(seed + begin);
    Chunk ys{};
    Chunk xs{};
    for (int64_t first = begin; first < end; first += kChunk) {
      const int64_t count = std::min(kChunk, end - first);
      std::copy_n(y.data<float>() + first, count, ys.begin());
      std::copy_n(x.data<float>() + first, count, xs.begin());
      const float* own_draws = &draws[places.index(draws.size() - kChunk)];
      std::copy_n(moved_chunk(ys, xs, own_draws, noise, grid).begin(), count,
                  y.data<float>() + first);
    }
  });
}

}  // namespace tosavec
