#include <bit>

#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

OperatorInfo matmul() {
  return {.op = Op::Matmul,
          .name = "MATMUL",
          .inputs = {{"A", 0, rank(3)},
                     {"B", 0, rank(3)},
                     with_role(Operand::Role::InputZeroPoint, scalar_constant("A_zp", 0)),
                     with_role(Operand::Role::WeightZeroPoint, scalar_constant("B_zp", 0))},
          .outputs = {{"output", 1, rank(3)}},
          .rows = {{{Int8, Int32}, kInt},
                   {{Int16, Int48}, kInt | kInt16},
                   {{Fp8E4M3, Fp16}, kFp | kFp8E4M3},
                   {{Fp8E5M2, Fp16}, kFp | kFp8E5M2},
                   {{Fp16, Fp16}, kFp},
                   {{Fp16, Fp32}, kFp},
                   {{Bf16, Fp32}, kFp | kBf16},
                   {{Fp32, Fp32}, kFp}},
          .infer = [](const OpView& view) -> std::optional<Shape> {
            return Shape{view.in(0).shape[0], view.in(0).shape[1], view.in(1).shape[2]};
          },
          .rules =
              {
                  zero_point_only_for_int8("InputZeroPointNotZero", 2, 0),
                  zero_point_only_for_int8("InputZeroPointNotZero", 3, 1),
                  error_if("MatmulBatchShapeMismatch",
                           [](const OpView& view) {
                             return view.in(0).shape[0] != view.in(1).shape[0];
                           }),
                  error_if("MatmulInputShapeMismatch",
                           [](const OpView& view) {
                             return view.in(0).shape[2] != view.in(1).shape[1];
                           }),
                  output_shape("MatmulOutputShapeMismatch"),
                  requirement(rule::kOverflow),
              },
          .family = Family::Tensor};
}

OperatorInfo fourier(Op op, std::string_view name, std::vector<Operand> inputs,
                     std::vector<AttributeField> attributes, ShapeInference infer) {
  const auto is_power_of_two = [](int64_t size) {
    return size > 0 && std::has_single_bit(static_cast<uint64_t>(size));
  };
  return {.op = op,
          .name = name,
          .inputs = std::move(inputs),
          .outputs = {{"output_real", 0, rank(3)}, {"output_imag", 0, rank(3)}},
          .attributes = std::move(attributes),
          .rows = {{{Fp32}, kFp | kFft}},
          .infer = infer,
          .rules =
              {
                  error_if("KernelNotPowerOfTwo",
                           [=](const OpView& view) {
                             return !is_power_of_two(view.in(0).shape[1]) ||
                                    !is_power_of_two(view.in(0).shape[2]);
                           }),
                  output_dimensions("BatchMismatch", 0, 0),
                  output_dimensions("FFTOutputShapeMismatch", 1, 2),
                  level_check("MaxKernel",
                              [](const OpView& view) {
                                return std::max(view.in(0).shape[1], view.in(0).shape[2]) >
                                       view.level().max_kernel;
                              }),
              },
          .releases = {60},
          .family = Family::Tensor};
}

std::optional<Shape> infer_half_spectrum(const OpView& view) {
  const Shape& input = view.in(0).shape;
  return Shape{input[0], input[1], input[2] / 2 + 1};
}

}  // namespace

Entries matrix_operators() {
  const Operand real{"input_real", 0, rank(3)};
  OperatorInfo fft = fourier(Op::Fft2d, "FFT2D", {real, {"input_imag", 0, rank(3)}},
                             {{"inverse", &Attributes::inverse}, kLocalBound}, same_as_input);
  fft.rules.push_back(error_if("FFTInputShapeMismatch", [](const OpView& view) {
    return view.in(0).shape != view.in(1).shape;
  }));
  return {matmul(), fft, fourier(Op::Rfft2d, "RFFT2D", {real}, {kLocalBound}, infer_half_spectrum)};
}

}  // namespace tosavec::entries
