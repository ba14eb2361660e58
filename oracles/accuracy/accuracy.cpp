#include "tosavec/oracles/accuracy/accuracy.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/float_format.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/plain_call.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/accuracy/ranges.h"
#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::oracle {
namespace {

double ulps_in_1_0(Op op) {
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Ceil:
    case Op::Floor:
    case Op::Cast: return 0.5;
    case Op::Reciprocal: return 1;
    case Op::Rsqrt: return 2;
    case Op::Erf: return 5;
    default: return 0;
  }
}

Judgement judge_on(const OpCall& call, const StatedBounds& stated) {
  const Accuracy accuracy = accuracy_of(call);
  if (accuracy == Accuracy::ToBlocks) return judge_blocks(call);
  const Tensors reference = reference_of(call);
  if (accuracy == Accuracy::DotProduct) return judge_dot_product(call, reference, stated);
  Judgement all;
  for (size_t output = 0; output < call.out.size(); ++output) {
    Judgement own =
        judge_elements(call.on(call.in, call.out.subspan(output, 1)), reference[output], stated);
    if (own.violation) own.violation->output = output;
    all.add(own);
  }
  return all;
}

std::optional<Violation> judge_as_plain_form(const OpCall& call, const StatedBounds& stated,
                                             ErrorMeasure* measure) {
  std::optional<Violation> violation = judge(PlainCall(call).call(), stated, measure);
  if (violation && violation->rule == kBlockScaleRule) {
    // Here the scales are an output of their own.
    violation->output = 1;
    violation->element /= kBlockSize;
    for (int64_t& element : violation->elements) element /= kBlockSize;
  }
  return violation;
}

/// Replaces subnormal values by zeros of their sign. Returns whether there were any.
bool flush_subnormals(Tensors& tensors) {
  bool any = false;
  for (Tensor& tensor : tensors) {
    if (!is_float(tensor.type()) || is_small_float(tensor.type())) continue;
    const Tensor original = std::exchange(tensor, tensor.clone());
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const double value = tensor.number(i);
      if (flushed(tensor.type(), value) == 0) tensor.set_number(i, std::copysign(0.0, value));
    }
    any |= !identical(tensor, original);
  }
  return any;
}

}  // namespace

std::string_view to_string(Accuracy accuracy) {
  static constexpr std::array kNames = {"exact",           "ULP",
                                        "absolute error",  "reduce product",
                                        "dot product",     "relative to the largest input",
                                        "inexact rescale", "cast from blocks",
                                        "cast to blocks"};
  return kNames[static_cast<size_t>(accuracy)];
}

double allowed_ulps(const OpCall& call) {
  const bool is_arithmetic = call.op == Op::Add || call.op == Op::Sub || call.op == Op::Mul;
  // The draft lets BF16 results be cut off.
  const bool may_truncate = call.release >= kDraft && call.out[0].type() == DType::Bf16;
  return is_arithmetic && may_truncate ? 1 : ulps_in_1_0(call.op);
}

Accuracy accuracy_of(const OpCall& call) {
  const DType type = call.out[0].type();
  if (call.op == Op::Cast && is_block_scaled(call.in[0].type())) return Accuracy::FromBlocks;
  const bool copies = call.op == Op::Resize && call.attrs.mode == ResizeMode::Nearest;
  if (copies && call.release >= kDraft && !is_block_scaled(type)) return Accuracy::Exact;
  return accuracy_of(call.op, call.attrs, type);
}

Accuracy accuracy_of(Op op, const Attributes& attrs, DType output_type) {
  if (op == Op::Rescale && attrs.rounding_mode == RoundingMode::Inexact)
    return Accuracy::InexactRescale;
  if (!is_float(output_type)) return Accuracy::Exact;
  if (is_block_scaled(output_type) && (op == Op::Cast || op == Op::Resize))
    return Accuracy::ToBlocks;
  switch (op) {
    case Op::CastToBlockScaled: return Accuracy::ToBlocks;
    case Op::CastFromBlockScaled: return Accuracy::FromBlocks;
    case Op::Exp:
    case Op::Log:
    case Op::Pow:
    case Op::Sin:
    case Op::Cos:
    case Op::Sigmoid:
    case Op::Tanh: return Accuracy::AbsoluteError;
    case Op::AvgPool2d:
    case Op::Conv2d:
    case Op::Conv3d:
    case Op::DepthwiseConv2d:
    case Op::TransposeConv2d:
    case Op::FullyConnected:
    case Op::Matmul:
    case Op::MatmulT:
    case Op::MatmulTBlockScaled:
    case Op::Conv2dBlockScaled:
    case Op::AvgPool2dAdaptive:
    case Op::Fft2d:
    case Op::Rfft2d:
    case Op::ReduceSum: return Accuracy::DotProduct;
    case Op::ReduceProduct: return Accuracy::ReduceProduct;
    case Op::Resize: return Accuracy::RelativeToInput;
    default: return ulps_in_1_0(op) > 0 ? Accuracy::Ulp : Accuracy::Exact;
  }
}

std::string to_string(const Violation& violation, const Shape& shape) {
  if (violation.element < 0) {
    return fmt::format("the {} is {}, over the bound of {}", violation.rule, violation.actual,
                       violation.bound);
  }
  if (violation.integers) {
    return fmt::format("element {} is {}, expected {} ({})",
                       tosavec::to_string(position_of(shape, violation.element)),
                       violation.integers->first, violation.integers->second, violation.rule);
  }
  return fmt::format("element {} is {}, expected {}{} ({})",
                     tosavec::to_string(position_of(shape, violation.element)), violation.actual,
                     violation.reference,
                     violation.bound > 0 ? fmt::format(" within {}", violation.bound) : "",
                     violation.rule);
}

void ErrorMeasure::add(DType type, double actual, double reference, double bound) {
  if (!std::isfinite(reference) || !std::isfinite(actual)) return;
  signal += reference * reference;
  if (actual == reference) return;
  const double error = std::abs(actual - reference);
  noise += error * error;
  largest = std::max(largest, error);
  // A flushed result is right, however small its bound.
  const bool is_flushed = actual == 0 && flushed(type, reference) == 0;
  if (bound > 0 && !is_flushed) share_of_bound = std::max(share_of_bound, error / bound);
  if (!is_float(type) || actual != round_to(type, reference)) ++inexact;
}

void ErrorMeasure::add(const ErrorMeasure& other) {
  largest = std::max(largest, other.largest);
  share_of_bound = std::max(share_of_bound, other.share_of_bound);
  signal += other.signal;
  noise += other.noise;
  inexact += other.inexact;
}

void Judgement::add(Violation wrong) {
  const int64_t element = wrong.element;
  if (!violation) violation = std::move(wrong);
  violation->elements.push_back(element);
}

void Judgement::add(const Judgement& later) {
  measure.add(later.measure);
  if (!later.violation) return;
  if (!violation) {
    violation = later.violation;
  } else if (violation->output == later.violation->output) {
    const Ints& more = later.violation->elements;
    violation->elements.insert(violation->elements.end(), more.begin(), more.end());
  }
}

Tensor widened(const Tensor& tensor) {
  if (!is_float(tensor.type()) || tensor.type() == DType::Fp64) return tensor;
  Tensor wide(DType::Fp64, tensor.shape(), Tensor::kUnlimited);
  for (int64_t i = 0; i < tensor.size(); ++i) wide.set_number(i, tensor.number(i));
  return wide;
}

Tensors reference_of(const OpCall& call) {
  Tensors reference;
  for (const Tensor& output : call.out) {
    // Values and scales that stand apart have a meaning only in their own types.
    const bool widens = is_float(output.type()) && call.op != Op::CastToBlockScaled;
    reference.emplace_back(widens ? DType::Fp64 : output.type(), output.shape(),
                           Tensor::kUnlimited);
  }
  const OpCall unrounded = call.on(call.in, reference);
  if (is_fourier(call.op)) {
    fourier(unrounded, Coefficients::Literal);
  } else {
    compute(unrounded);
  }
  std::ranges::transform(reference, reference.begin(), widened);
  return reference;
}

std::optional<Violation> judge(const OpCall& call, const StatedBounds& stated,
                               ErrorMeasure* measure) {
  if (PlainCall::exists_for(call.op)) return judge_as_plain_form(call, stated, measure);
  Judgement judgement = judge_on(call, stated);
  // An implementation may flush subnormal inputs: all of them, or none.
  Tensors inputs(call.in.begin(), call.in.end());
  if (judgement.violation && flush_subnormals(inputs)) {
    Attributes attrs = call.attrs;
    // Flushing can take POW out of its domain, which is not the test's fault.
    attrs.wide_domain = true;
    attrs.min_val = flushed(call.out[0].type(), attrs.min_val);
    attrs.max_val = flushed(call.out[0].type(), attrs.max_val);
    Judgement with_flushing = judge_on({call.op, attrs, inputs, call.out, call.release}, stated);
    if (!with_flushing.violation) judgement = std::move(with_flushing);
  }
  if (measure != nullptr) *measure = judgement.measure;
  return std::move(judgement.violation);
}

std::optional<Violation> judge_exact(const Tensor& actual, const Tensor& reference) {
  if (identical(actual, reference)) return std::nullopt;
  Tensor output = actual;
  return judge_elements({Op::Identity, {}, {&reference, 1}, {&output, 1}}, reference, {}).violation;
}

}  // namespace tosavec::oracle
