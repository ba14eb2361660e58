// Each step has a statement or a call of its own wherever it adds to the graph beside another, as
// compilers evaluate arguments in different orders and a suite must have the same bytes.

#include "tosavec/generator/models/spellings.h"

#include <cmath>
#include <numbers>

namespace tosavec::models {
namespace {

using Id = ValueId;
using Model = ModelBuilder;

constexpr double kEpsilon = 1e-4;

Id less_largest(Model& m, Id x, int64_t axis) { return m.sub(x, m.reduce(Op::ReduceMax, x, axis)); }

Id normalised_powers(Model& m, Id x, int64_t axis) {
  const Id powers = m.apply(Op::Exp, {x});
  return m.mul(powers, m.apply(Op::Reciprocal, {m.reduce(Op::ReduceSum, powers, axis)}));
}

Id softmax(Model& m, Id x, int64_t axis = 2) {
  return normalised_powers(m, less_largest(m, x, axis), axis);
}

Id log_softmax(Model& m, const Shape& shape) {
  const Id shifted = less_largest(m, m.input(shape, 4), 2);
  return m.sub(shifted,
               m.apply(Op::Log, {m.reduce(Op::ReduceSum, m.apply(Op::Exp, {shifted}), 2)}));
}

Id scaled(Model& m, Id x) { return m.mul(x, m.per_channel(x, 0.5, 2)); }
Id shifted(Model& m, Id x) { return m.add(x, m.per_channel(x, -1, 1)); }
Id mean_square(Model& m, Id x) { return m.plus(m.mean(m.mul(x, x)), kEpsilon); }
Id over_root(Model& m, Id x) { return m.mul(x, m.apply(Op::Rsqrt, {mean_square(m, x)})); }

Id centred_input(Model& m, const Shape& shape) {
  const Id x = m.input(shape);
  return m.sub(x, m.mean(x));
}

Id layer_norm_by_power(Model& m, const Shape& shape) {
  const Id centred = centred_input(m, shape);
  const Id variance = mean_square(m, centred);
  const Id deviation = m.apply(Op::Pow, {variance, m.number(0.5, variance)});
  return shifted(m, scaled(m, m.mul(centred, m.apply(Op::Reciprocal, {deviation}))));
}

/// As TensorFlow writes it: x * factor + (beta - mean * factor).
Id layer_norm_by_factor(Model& m, const Shape& shape) {
  const Id x = m.input(shape);
  const Id mean = m.mean(x);
  const Id inverse = m.apply(Op::Rsqrt, {mean_square(m, m.sub(x, mean))});
  const Id factor = m.mul(inverse, m.per_channel(x, 0.5, 2));
  const Id beta = m.per_channel(x, -1, 1);
  const Id offset = m.sub(beta, m.mul(mean, factor));
  return m.add(m.mul(x, factor), offset);
}

Id gated(Model& m, Id x, Id wave) {
  const Id gate = m.plus(wave, 1);
  return m.mul(m.times(x, 0.5), gate);
}

Id gelu_by_erf(Model& m, const Shape& shape) {
  const Id x = m.input(shape, 3);
  return gated(m, x, m.apply(Op::Erf, {m.times(x, 1 / std::numbers::sqrt2)}));
}

Id gelu_by_tanh(Model& m, const Shape& shape) {
  const Id x = m.input(shape, 3);
  const Id inner = m.add(x, m.times(m.mul(m.mul(x, x), x), 0.044715));
  return gated(m, x,
               m.apply(Op::Tanh, {m.times(inner, std::numbers::sqrt2 * std::numbers::inv_sqrtpi)}));
}

Id gelu_by_sigmoid(Model& m, const Shape& shape) {
  const Id x = m.input(shape, 3);
  return m.mul(x, m.apply(Op::Sigmoid, {m.times(x, 1.702)}));
}

Id silu(Model& m, const Shape& shape) {
  const Id x = m.input(shape, 6);
  return m.mul(x, m.apply(Op::Sigmoid, {x}));
}

Id silu_by_exp(Model& m, const Shape& shape) {
  const Id x = m.input(shape, 6);
  return m.mul(x, m.apply(Op::Reciprocal, {m.plus(m.apply(Op::Exp, {m.negate(x)}), 1)}));
}

Id gated_silu(Model& m, const Shape& shape) {
  const Id gate = silu(m, shape);
  return m.mul(gate, m.input(shape));
}

Id hard_silu(Model& m, const Shape& shape) {
  const Id x = m.input(shape, 8);
  return m.times(m.mul(x, m.apply(Op::Clamp, {m.plus(x, 3)}, {.min_val = 0, .max_val = 6})),
                 1.0 / 6);
}

/// The two halves of the last axis, the second negated and first.
Id turned(Model& m, Id x) {
  const Shape shape = m.shape_of(x);
  const int64_t half = shape.back() / 2;
  const Id first = m.slice(x, 0, half);
  const Id second = m.negate(m.slice(x, half, shape.back() - half));
  return m.apply(Op::Concat, {second, first}, {.axis = std::ssize(shape) - 1});
}

Id rotated(Model& m, Id x, Id across) {
  const Shape angles{1, m.shape_of(x)[1], m.shape_of(x)[2]};
  const Id along = m.mul(x, m.input(angles, 1));
  return m.add(along, m.mul(across, m.input(angles, 1)));
}

Id rope_by_halves(Model& m, const Shape& shape) {
  const Id x = m.input(shape);
  return rotated(m, x, turned(m, x));
}

Id rope_by_pairs(Model& m, const Shape& shape) {
  const Id x = m.input(shape);
  return rotated(m, x,
                 m.reshape(turned(m, m.reshape(x, {shape[0], shape[1], shape[2] / 2, 2})), shape));
}

/// As many keys as queries only where all sizes are alike, and a long cache behind one query.
Shape shape_of_keys(const Shape& shape) {
  return {shape[0], shape[1] == shape[2] ? shape[1] : shape[1] == 1 ? 577 : shape[1] + 7, shape[2]};
}

/// Each query sees the keys up to its own, which are the last.
Tensor causal_mask(DType type, const Shape& scores, double seen, double hidden) {
  Tensor mask(type, {1, scores[1], scores[2]});
  for (int64_t i = 0; i < mask.size(); ++i)
    mask.set_number(i, i % scores[2] <= i / scores[2] + scores[2] - scores[1] ? seen : hidden);
  return mask;
}

Id scores_of(Model& m, Id queries, Id keys) {
  return m.matmul(queries, m.apply(Op::Transpose, {keys}, {.perms = {0, 2, 1}}));
}

double score_scale(const Shape& shape) { return 1 / std::sqrt(static_cast<double>(shape[2])); }

Id scaled_scores(Model& m, const Shape& shape) {
  const Id queries = m.input(shape);
  return m.times(scores_of(m, queries, m.input(shape_of_keys(shape))), score_scale(shape));
}

Id attended(Model& m, Id scores, const Shape& shape) {
  const Id weights = softmax(m, scores);
  return m.matmul(weights, m.input(shape_of_keys(shape)));
}

Id attention_by_adding(Model& m, const Shape& shape) {
  const Id scores = scaled_scores(m, shape);
  const Tensor mask = causal_mask(m.type, m.shape_of(scores), 0, -largest_finite(m.type));
  return attended(m, m.add(scores, m.input(mask)), shape);
}

Id attention_by_selecting(Model& m, const Shape& shape) {
  const Id scores = scaled_scores(m, shape);
  const Id mask = m.constant(causal_mask(DType::Bool, m.shape_of(scores), 1, 0));
  return attended(m, m.apply(Op::Select, {mask, scores, m.number(-HUGE_VAL, scores)}, {}, m.type),
                  shape);
}

/// All heads share their keys and values, and the queries are scaled.
Id attention_with_shared_heads(Model& m, const Shape& shape) {
  const Id queries = m.times(m.input(shape), score_scale(shape));
  const auto shared = [&] {
    const Id one = m.input({1, shape_of_keys(shape)[1], shape[2]});
    return m.apply(Op::Tile, {one, m.shape({shape[0], 1, 1})});
  };
  const Id weights = softmax(m, scores_of(m, queries, shared()));
  return m.matmul(weights, shared());
}

Id image(Model& m, const Shape& shape) { return m.input({shape[0], shape[1], shape[1], shape[2]}); }

Id convolved(Model& m, Id x) {
  const int64_t channels = m.shape_of(x).back();
  const double size = 1 / std::sqrt(static_cast<double>(3 * channels));
  const Id weights = m.weights({channels, 3, 3, channels}, -size, size);
  const Id bias = m.weights({channels}, -1, 1);
  const Id none = m.zero(m.type);
  return m.apply(
      Op::Conv2d, {x, weights, bias, none, none},
      {.stride = {1, 1}, .pad = {1, 1, 1, 1}, .dilation = {1, 1}, .acc_type = DType::Fp32});
}

Id batch_norm(Model& m, Id x) {
  const Id centred = m.sub(x, m.per_channel(x, -1, 1));
  const Id inverse = m.apply(Op::Rsqrt, {m.plus(m.per_channel(x, 0.25, 2), kEpsilon)});
  return shifted(m, scaled(m, m.mul(centred, inverse)));
}

Id relu6(Model& m, Id x) { return m.apply(Op::Clamp, {x}, {.min_val = 0, .max_val = 6}); }

constexpr double kStep = 1.0 / 32;
constexpr double kZeroPoint = 11;

Id quantised(Model& m, Id x) {
  return m.cast(m.plus(m.times(x, 1 / kStep), kZeroPoint), DType::Int8);
}

Id dequantised(Model& m, Id x) {
  const Id real = m.cast(x, m.type);
  return m.times(m.sub(real, m.number(kZeroPoint, real)), kStep);
}

Id product_of_dequantised(Model& m, const Shape& shape) {
  const Id left = dequantised(m, m.bytes(shape));
  return m.matmul(left, dequantised(m, m.bytes({shape[0], shape[2], shape[2]})));
}

}  // namespace

const std::vector<Spelling>& all_spellings() {
  using Sizes = const Shape&;
  const std::vector<Shape> scores{{12, 197, 197}, {1, 1, 49152}};
  const std::vector<Shape> tokens{{1, 197, 768}, {1, 1, 576}};
  const std::vector<Shape> heads{{12, 197, 64}, {9, 1, 64}};
  const std::vector<Shape> images{{1, 56, 64}, {1, 7, 256}};
  // clang-format off
  static const std::vector<Spelling> spellings{
    {"softmax-max",       Op::Exp,     [](Model& m, Sizes s) { return softmax(m, m.input(s, 4)); }, scores},
    {"softmax-steep",     Op::Exp,     [](Model& m, Sizes s) { return softmax(m, m.plus(m.input(s, 4), 100)); }, scores},
    {"softmax-inner",     Op::Exp,     [](Model& m, Sizes s) { return softmax(m, m.input(s, 4), 1); }, {scores[0]}},
    {"softmax-plain",     Op::Exp,     [](Model& m, Sizes s) { return normalised_powers(m, m.input(s), 2); }, {scores[0]}},
    {"softmax-wide",      Op::Exp,     [](Model& m, Sizes s) { return m.cast(softmax(m, m.cast(m.input(s, 4), DType::Fp32)), m.type); }, scores},
    {"softmax-log",       Op::Exp,     log_softmax, scores},
    {"layernorm-root",    Op::Rsqrt,   [](Model& m, Sizes s) { return shifted(m, scaled(m, over_root(m, centred_input(m, s)))); }, tokens},
    {"layernorm-power",   Op::Rsqrt,   layer_norm_by_power, tokens},
    {"layernorm-factor",  Op::Rsqrt,   layer_norm_by_factor, tokens},
    {"rmsnorm-root",      Op::Rsqrt,   [](Model& m, Sizes s) { return scaled(m, over_root(m, m.input(s))); }, tokens},
    {"rmsnorm-wide",      Op::Rsqrt,   [](Model& m, Sizes s) { return scaled(m, m.cast(over_root(m, m.cast(m.input(s, 400), DType::Fp32)), m.type)); }, tokens},
    {"gelu-erf",          Op::Erf,     gelu_by_erf, tokens},
    {"gelu-tanh",         Op::Tanh,    gelu_by_tanh, tokens},
    {"gelu-sigmoid",      Op::Sigmoid, gelu_by_sigmoid, tokens},
    {"silu-sigmoid",      Op::Sigmoid, silu, tokens},
    {"silu-exp",          Op::Exp,     silu_by_exp, tokens},
    {"silu-gated",        Op::Sigmoid, gated_silu, tokens},
    {"silu-hard",         Op::Clamp,   hard_silu, tokens},
    {"rope-halves",       Op::Concat,  rope_by_halves, heads},
    {"rope-pairs",        Op::Concat,  rope_by_pairs, heads},
    {"attention-add",     Op::Matmul,  attention_by_adding, heads},
    {"attention-select",  Op::Matmul,  attention_by_selecting, heads},
    {"attention-shared",  Op::Matmul,  attention_with_shared_heads, heads},
    {"convnorm-after",    Op::Conv2d,  [](Model& m, Sizes s) { return relu6(m, batch_norm(m, convolved(m, image(m, s)))); }, images},
    {"convnorm-folded",   Op::Conv2d,  [](Model& m, Sizes s) { return shifted(m, scaled(m, convolved(m, image(m, s)))); }, images},
    {"convnorm-before",   Op::Conv2d,  [](Model& m, Sizes s) { return convolved(m, shifted(m, scaled(m, image(m, s)))); }, images},
    {"quantise-there",    Op::Cast,    [](Model& m, Sizes s) { return dequantised(m, quantised(m, m.input(s, 8))); }, tokens},
    {"quantise-back",     Op::Cast,    [](Model& m, Sizes s) { return quantised(m, dequantised(m, m.bytes(s))); }, tokens},
    {"quantise-product",  Op::Cast,    product_of_dequantised, {tokens[1]}},
  };
  // clang-format on
  return spellings;
}

}  // namespace tosavec::models
