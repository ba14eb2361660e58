#include "tosavec/oracles/accuracy/accuracy.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "tosavec/core/float_format.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::oracle {
namespace {

std::optional<Violation> judge_on(const OpCall& call, const StatedBounds& stated) {
  Tensors reference;
  for (const Tensor& output : call.out) {
    reference.emplace_back(is_float(output.type()) ? DType::Fp64 : output.type(), output.shape());
  }
  compute({call.op, call.attrs, call.in, reference});
  if (accuracy_of(call.op, call.attrs, call.out[0].type()) == Accuracy::DotProduct) {
    return judge_dot_product(call, reference, stated);
  }
  return judge_elements(call, reference[0], stated);
}

/// Replaces subnormal values by zeros of their sign. Returns whether there were any.
bool flush_subnormals(Tensors& tensors) {
  bool any = false;
  for (Tensor& tensor : tensors) {
    if (!is_float(tensor.type()) || is_fp8(tensor.type())) continue;
    tensor = tensor.clone();
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const double value = tensor.number(i);
      if (value == 0 || !(std::abs(value) < smallest_normal(tensor.type()))) continue;
      tensor.set_number(i, std::copysign(0.0, value));
      any = true;
    }
  }
  return any;
}

}  // namespace

std::string_view to_string(Accuracy accuracy) {
  static constexpr std::array kNames = {"exact",          "ULP",
                                        "absolute error", "reduce product",
                                        "dot product",    "relative to the largest input",
                                        "inexact rescale"};
  return kNames[static_cast<size_t>(accuracy)];
}

double allowed_ulps(Op op) {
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

Accuracy accuracy_of(Op op, const Attributes& attrs, DType output_type) {
  if (op == Op::Rescale && attrs.rounding_mode == RoundingMode::Inexact)
    return Accuracy::InexactRescale;
  if (!is_float(output_type)) return Accuracy::Exact;
  switch (op) {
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
    case Op::Fft2d:
    case Op::Rfft2d:
    case Op::ReduceSum: return Accuracy::DotProduct;
    case Op::ReduceProduct: return Accuracy::ReduceProduct;
    case Op::Resize: return Accuracy::RelativeToInput;
    default: return allowed_ulps(op) > 0 ? Accuracy::Ulp : Accuracy::Exact;
  }
}

std::string to_string(const Violation& violation, const Shape& shape) {
  if (violation.element < 0) {
    return fmt::format("the {} is {}, over the bound of {}", violation.rule, violation.actual,
                       violation.bound);
  }
  return fmt::format("element {} is {}, expected {}{} ({})",
                     tosavec::to_string(position_of(shape, violation.element)), violation.actual,
                     violation.reference,
                     violation.bound > 0 ? fmt::format(" within {}", violation.bound) : "",
                     violation.rule);
}

std::optional<Violation> judge(const OpCall& call, const StatedBounds& stated) {
  std::optional<Violation> violation = judge_on(call, stated);
  if (!violation) return violation;
  // An implementation may flush subnormal inputs: all of them, or none.
  Tensors flushed(call.in.begin(), call.in.end());
  if (!flush_subnormals(flushed)) return violation;
  Attributes attrs = call.attrs;
  // Flushing can take POW out of its domain, which is not the test's fault.
  attrs.wide_domain = true;
  return judge_on({call.op, attrs, flushed, call.out}, stated) ? violation : std::nullopt;
}

std::optional<Violation> judge_exact(const Tensor& actual, const Tensor& reference) {
  if (identical(actual, reference)) return std::nullopt;
  Tensor output = actual;
  return judge_elements({Op::Identity, {}, {&reference, 1}, {&output, 1}}, reference, {});
}

}  // namespace tosavec::oracle
