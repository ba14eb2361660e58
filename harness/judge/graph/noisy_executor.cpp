#include "tosavec/harness/judge/graph/noisy_executor.h"

#include <algorithm>
#include <cmath>

#include <bit>
#include "tosavec/core/graphs/plain_call.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/oracles/accuracy/bounds.h"

namespace tosavec {
namespace {

bool is_16_bit_float(DType type) { return type == DType::Fp16 || type == DType::Bf16; }

/// A product widens its weights a panel at a time, which is quicker than a copy of them all.
bool is_large_weight(const OpCall& call, size_t index) {
  return index == 1 && call.in[1].size() >= (1 << 16) && call.op != Op::DepthwiseConv2d &&
         info(call.op).has_input(Operand::Role::WeightZeroPoint);
}

bool only_moves(const OpCall& call) {
  const Family family = info(call.op).family;
  return (family == Family::DataLayout || family == Family::ScatterGather) &&
         std::ranges::none_of(call.in, [&](const Tensor& operand) {
           return operand.type() == DType::Fp32 && call.out[0].type() != DType::Fp32;
         });
}

/// `wide` is in FP32, and holds values of `type`.
void flush_in_place(Tensor& wide, DType type) {
  const auto normal = static_cast<float>(smallest_normal(type));
  for (float& value : std::span(wide.data<float>(), wide.size()))
    value = std::abs(value) < normal ? std::copysign(0.0F, value) : value;
}

bool is_finite_bf16(const Tensor& tensor) {
  constexpr uint16_t kExponent = 0x7F80;
  return std::ranges::none_of(std::span(tensor.data<uint16_t>(), tensor.size()),
                              [](uint16_t bits) { return (bits & kExponent) == kExponent; });
}

/// Half a ULP below a power of two lies another value of the type, so even a correctly rounded
/// result may be that one. `wide` is in FP32.
void step_below_powers_of_two(Tensor& wide, DType type) {
  const float factor = 1 - std::ldexp(1.0F, -1 - info(type).fraction_bits);
  for (float& value : std::span(wide.data<float>(), wide.size())) {
    if ((std::bit_cast<uint32_t>(value) & 0x7FFFFFU) == 0) value *= factor;
  }
}

Tensors outputs_in_fp32(std::span<const Tensor> outputs) {
  Tensors wide;
  for (const Tensor& output : outputs) {
    wide.push_back(is_16_bit_float(output.type())
                       ? Tensor(DType::Fp32, output.shape(), Tensor::kUnlimited)
                       : output);
  }
  return wide;
}

void round_either_way(const OpCall& rescale, Random& random) {
  for (int64_t i = 0; i < rescale.out[0].size(); ++i) {
    const oracle::InexactRange range = oracle::inexact_rescale_range(rescale, i);
    rescale.out[0].set_number(i, random.one_in(2) ? range.least : range.most);
  }
}

}  // namespace

Tensor NoisyExecutor::converted(const Tensor& tensor, DType type) const {
  if (tensor.type() == type || !is_float(tensor.type())) return tensor;
  Tensor result(type, tensor.shape(), Tensor::kUnlimited);
  executor_.compute({Op::Cast, {}, {&tensor, 1}, {&result, 1}});
  return result;
}

Tensors NoisyExecutor::operands_for(const OpCall& call, bool flushes) const {
  Tensors operands(call.in.begin(), call.in.end());
  for (size_t i = 0; i < operands.size(); ++i) {
    const DType type = operands[i].type();
    // Only FP16 has subnormals that are large enough to count among many weights.
    const bool is_flushed = flushes && is_float(type) && !is_small_float(type) &&
                            (type == DType::Fp16 || !is_large_weight(call, i));
    if (is_16_bit_float(type) && (is_flushed || !is_large_weight(call, i))) {
      operands[i] = converted(operands[i], DType::Fp32);
    } else if (is_flushed) {
      operands[i] = operands[i].clone();
    }
    if (is_flushed) flush_in_place(operands[i], type);
  }
  return operands;
}

void NoisyExecutor::compute(const OpView& view, const OpCall& call, const RunStyle& style,
                            Random& random) {
  if (only_moves(call)) return executor_.compute(call);
  if (PlainCall::exists_for(call.op) && call.op != Op::CastToBlockScaled)
    return compute(view, PlainCall(call).call(), style, random);
  const DType type = call.out[0].type();
  const oracle::Accuracy accuracy = oracle::accuracy_of(call);
  const bool errs = accuracy != oracle::Accuracy::Exact && !style.is_plain;
  Tensors operands = operands_for(call, style.flushes);
  Tensors results = outputs_in_fp32(call.out);
  Attributes attrs = call.attrs;
  if (is_float(attrs.acc_type)) attrs.acc_type = DType::Fp32;
  const OpCall wide{call.op, attrs, operands, results, call.release};

  // So few bits cannot hold an error, so it goes into what they are rounded from.
  if (errs && is_small_float(type) && operands[0].type() == DType::Fp32) {
    operands[0] = operands[0].clone();
    add_noise(operands[0], operands[0], elementwise_noise(call, view.in(0).type, style, random),
              random);
  }
  if (call.op == Op::Cast && operands[0].type() == results[0].type()) {
    results[0] = operands[0].clone();
  } else {
    executor_.compute(wide);
  }

  if (errs && accuracy == oracle::Accuracy::InexactRescale) {
    round_either_way(wide, random);
  } else if (errs && results[0].type() == DType::Fp32) {
    if (accuracy == oracle::Accuracy::DotProduct) {
      add_errors_of_sums(view, call, wide, style, random);
    } else {
      const bool has_x = accuracy == oracle::Accuracy::AbsoluteError && call.op != Op::Pow;
      add_noise(results[0], has_x ? operands[0] : results[0],
                elementwise_noise(call, view.in(0).type, style, random), random);
      const bool is_real_cast = call.op == Op::Cast && is_float(view.in(0).type);
      if (style.steps_down && accuracy == oracle::Accuracy::Ulp && !is_real_cast)
        step_below_powers_of_two(results[0], type);
    }
  }
  for (size_t i = 0; i < results.size(); ++i) {
    const DType declared = call.out[i].type();
    if (style.flushes && results[i].type() == DType::Fp32) flush_in_place(results[i], declared);
    call.out[i] = style.rounds ? converted(results[i], declared) : results[i];
  }
}

void NoisyExecutor::add_errors_of_sums(const OpView& view, const OpCall& call, const OpCall& wide,
                                       const RunStyle& style, Random& random) {
  Tensors kept = magnitudes_[&view.node];
  if (kept.empty()) {
    kept = magnitudes_of(wide);
    // A subgraph's operator may run on other data each time, and the next run may have numbers
    // where this one has none.
    if (view.nesting == 0 && std::ranges::all_of(kept, is_finite_bf16))
      magnitudes_[&view.node] = kept;
  }
  for (size_t i = 0; i < kept.size(); ++i) {
    const Tensor magnitudes = converted(kept[i], DType::Fp32);
    add_noise(wide.out[i], magnitudes, sum_noise(call, magnitudes, style, random), random);
    if (call.in.size() > 1)
      add_channel_noise(wide.out[i], magnitudes, call, view.in(1).type, random);
    if (style.errors == Errors::Usual || style.number != 2) continue;
    // Where some order of the terms overflows, one run does.
    const double largest = largest_finite(oracle::accumulator_type(call));
    for (int64_t e = 0; e < magnitudes.size(); ++e) {
      if (magnitudes.number(e) > largest) wide.out[i].set_number(e, NAN);
    }
  }
}

Tensors NoisyExecutor::magnitudes_of(const OpCall& wide) const {
  Tensors sums;
  if (oracle::is_fourier(wide.op)) {
    for (const Tensor& bound : oracle::dot_product_bounds(wide, wide.in, true)) {
      Tensor& narrow = sums.emplace_back(DType::Bf16, bound.shape(), Tensor::kUnlimited);
      for (int64_t i = 0; i < bound.size(); ++i) narrow.set_number(i, bound.number(i));
    }
    return sums;
  }
  Tensors sizes(wide.in.begin(), wide.in.end());
  for (Tensor& size : sizes) {
    if (!is_float(size.type())) continue;
    const Tensor operand = is_small_float(size.type()) ? converted(size, DType::Fp32) : size;
    size = Tensor(operand.type(), operand.shape(), Tensor::kUnlimited);
    executor_.compute({Op::Abs, {}, {&operand, 1}, {&size, 1}});
  }
  sums.emplace_back(DType::Fp32, wide.out[0].shape(), Tensor::kUnlimited);
  executor_.compute(wide.on(sizes, sums));
  return {converted(sums[0], DType::Bf16)};
}

}  // namespace tosavec
