#include <bit>

#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

/// The size of B's axis of terms, and of its axis of columns.
std::pair<int64_t, int64_t> terms_and_columns(const OpView& view) {
  const Shape& b = view.in(1).shape;
  const std::pair sizes{b[b.size() - 2], b.back()};
  return view.node.op == Op::Matmul ? sizes : std::pair{sizes.second, sizes.first};
}

/// The axes before the last two. The draft aligns them at their ends, and broadcasts them.
std::optional<Shape> batch_shape(const OpView& view) {
  Shape a(view.in(0).shape.begin(), view.in(0).shape.end() - 2);
  Shape b(view.in(1).shape.begin(), view.in(1).shape.end() - 2);
  if (view.release() < kDraft) return a == b ? std::optional(a) : std::nullopt;
  if (a.size() < b.size()) std::swap(a, b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (size_t axis = 0; axis < a.size(); ++axis) {
    if (a[axis] == 1) a[axis] = b[axis];
    if (b[axis] != 1 && b[axis] != a[axis]) return std::nullopt;
  }
  return a;
}

std::optional<Shape> infer_product(const OpView& view) {
  const Shape& a = view.in(0).shape;
  const Shape batches = batch_shape(view).value_or(Shape(a.begin(), a.end() - 2));
  return batches + Shape{a[a.size() - 2], terms_and_columns(view).second};
}

/// From rows of A, B and the output. Ours have A, the output, and B only where it differs from A.
Rows mixed_rows(Rows rows) {
  for (TypeRow& row : rows) {
    std::swap(row.types[1], row.types[2]);
    if (row.types[2] == row.types[0]) row.types.pop_back();
  }
  return rows;
}

OperatorInfo matrix_product(Op op, std::string_view name, Rows rows) {
  const auto matrices = [](std::string_view operand_name, int column) {
    return Operand{.name = operand_name,
                   .column = column,
                   .ranks = rank(3),
                   .other_ranks = Ranks{2, kAnyRank, kSinceDraft}};
  };
  const auto of_b = [](Operand operand) {
    operand.optional_column = 2;
    return operand;
  };
  return {.op = op,
          .name = name,
          .inputs = {matrices("A", 0), of_b(matrices("B", 0)),
                     with_role(Operand::Role::InputZeroPoint, scalar_constant("A_zp", 0)),
                     of_b(with_role(Operand::Role::WeightZeroPoint, scalar_constant("B_zp", 0)))},
          .outputs = {matrices("output", 1)},
          .rows = std::move(rows),
          .infer = infer_product,
          .rules =
              {
                  zero_point_only_for_int8("InputZeroPointNotZero", 2, 0),
                  zero_point_only_for_int8("InputZeroPointNotZero", 3, 1),
                  error_if("MatmulBatchShapeMismatch",
                           [](const OpView& view) { return !batch_shape(view); }),
                  error_if("MatmulInputShapeMismatch",
                           [](const OpView& view) {
                             return view.in(0).shape.back() != terms_and_columns(view).first;
                           }),
                  output_shape("MatmulOutputShapeMismatch"),
                  requirement(rule::kOverflow),
              },
          .releases = op == Op::Matmul ? Releases{} : kSinceDraft,
          .family = Family::Tensor};
}

Rows integer_product_rows() { return {{{Int8, Int32}, kInt}, {{Int16, Int48}, kInt | kInt16}}; }

OperatorInfo matmul() {
  const Rows rows = integer_product_rows() + Rows{{{Fp8E4M3, Fp16}, kFp | kFp8E4M3},
                                                  {{Fp8E5M2, Fp16}, kFp | kFp8E5M2},
                                                  {{Fp16, Fp16}, kFp},
                                                  {{Fp16, Fp32}, kFp},
                                                  {{Bf16, Fp32}, kFp | kBf16},
                                                  {{Fp32, Fp32}, kFp}};
  const Types fp8{Fp8E4M3, Fp8E5M2};
  return matrix_product(Op::Matmul, "MATMUL",
                        with_new_rows(rows, mixed_rows(product({fp8, fp8, {Fp16, Fp32}}))));
}

OperatorInfo matmul_t() {
  const Types narrow = Types{Fp8E4M3, Fp8E5M2, Fp16, Bf16} + kBlockTypes;
  const Types all = narrow + Types{Fp32};
  Rows rows = mixed_rows(product({narrow, narrow, {Bf16}}) + product({all, all, {Fp32}}));
  // Two FP16 operands give FP16 in place of BF16.
  *std::ranges::find(rows, Types{Fp16, Bf16}, &TypeRow::types) = {{Fp16, Fp16}, kFp};
  // The specification has added these, and Arm's released tools refuse them.
  const Types fp8{Fp8E4M3, Fp8E5M2};
  rows = rows + only_by_name(mixed_rows(product({fp8, fp8, {Fp16}})));
  return matrix_product(Op::MatmulT, "MATMUL_T", integer_product_rows() + rows);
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
  return {matmul(), matmul_t(), fft,
          fourier(Op::Rfft2d, "RFFT2D", {real}, {kLocalBound}, infer_half_spectrum)};
}

}  // namespace tosavec::entries
