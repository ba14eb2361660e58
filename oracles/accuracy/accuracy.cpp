#include "tosavec/oracles/accuracy/accuracy.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/graphs/plain_call.h"
#include "tosavec/core/numbers/float_format.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/accuracy/other_readings.h"
#include "tosavec/oracles/accuracy/ranges.h"
#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/runs.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::oracle {
namespace {

Judgement judge_on(const OpCall& call, const StatedBounds& stated) {
  const Accuracy accuracy = accuracy_of(call);
  if (accuracy == Accuracy::ToBlocks || may_recast_blocks(call)) return judge_blocks(call, stated);
  const Tensors reference = reference_of(call);
  if (accuracy == Accuracy::DotProduct) return judge_dot_product(call, reference, stated);
  Judgement all;
  for (size_t output = 0; output < call.out.size(); ++output) {
    Judgement own =
        judge_elements(call.on(call.in, call.out.subspan(output, 1)), reference[output], stated);
    if (own.violation) own.violation->output = output;
    all.add(own);
  }
  if (const Tensor other = all.violation ? other_exact_result(call, reference[0]) : Tensor()) {
    if (Judgement second = judge_elements(call, other, stated); !second.violation) return second;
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

}  // namespace

std::string_view to_string(Accuracy accuracy) {
  static constexpr std::array kNames = {"exact",           "ULP",
                                        "absolute error",  "reduce product",
                                        "dot product",     "relative to the largest input",
                                        "inexact rescale", "cast from blocks",
                                        "cast to blocks"};
  return kNames[static_cast<size_t>(accuracy)];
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
  read_run(tensor, 0, std::span(wide.data<double>(), wide.size()));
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
    compute_quickly(unrounded);
  }
  std::ranges::transform(reference, reference.begin(), widened);
  return reference;
}

std::optional<Violation> judge(const OpCall& call, const StatedBounds& stated,
                               ErrorMeasure* measure) {
  if (PlainCall::exists_for(call.op)) return judge_as_plain_form(call, stated, measure);
  Judgement judgement = judge_on(call, stated);
  for (const Tensors& inputs :
       judgement.violation ? flushed_inputs(call) : std::vector<Tensors>()) {
    Attributes attrs = call.attrs;
    // Flushing can take POW out of its domain, which is not the test's fault.
    attrs.wide_domain = true;
    attrs.min_val = flushed(call.out[0].type(), attrs.min_val);
    attrs.max_val = flushed(call.out[0].type(), attrs.max_val);
    Judgement with_flushing = judge_on({call.op, attrs, inputs, call.out, call.release}, stated);
    if (with_flushing.violation) continue;
    judgement = std::move(with_flushing);
    break;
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
