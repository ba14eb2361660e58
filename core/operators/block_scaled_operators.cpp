// The operators that take block scales as operands of their own. The specification has removed
// them, but Arm's released tools still write them.

#include <utility>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

Operand scales(std::string_view name, Ranks ranks) {
  return {.name = name, .ranks = ranks, .fixed_type = Fp8E8M0, .role = Operand::Role::Scale};
}

/// The rows that have them say so in `column`.
Operand optional_scales(Ranks ranks, int column) {
  Operand operand = scales("scale", ranks);
  operand.form = Operand::Form::Optional;
  operand.optional_column = column;
  return operand;
}

/// One row for each type of values, which stands between `before` and `after`.
Rows value_rows(const Types& before, const Types& after, Features needs = 0) {
  Rows rows;
  for (const DType type : kBlockTypes) {
    TypeRow row{before + Types{value_type(type)} + after, kFp | extensions_of(type) | needs};
    for (const DType other : before + after) row.needs |= extensions_of(other) & (kBf16 | kInt64);
    rows.push_back(std::move(row));
  }
  return rows;
}

/// Calls test(values, their scales) for each operand of scales, until it is true.
template <typename Test>
bool any_scales(const OpView& view, Test test) {
  const OperatorInfo& entry = info(view.node.op);
  const auto among = [&](const std::vector<Operand>& operands, const ValueIds& ids) {
    for (size_t i = 1; i < ids.size(); ++i) {
      if (operands[i].role != Operand::Role::Scale) continue;
      const ValueId values = ids[operands[i].form == Operand::Form::Optional ? 0 : i - 1];
      if (test(view.block.values[values].shape, view.block.values[ids[i]].shape)) return true;
    }
    return false;
  };
  return among(entry.inputs, view.node.inputs) || among(entry.outputs, view.node.outputs);
}

bool has_wrong_block_size(const OpView& view) {
  const bool has_scales = any_scales(view, [](const Shape&, const Shape&) { return true; });
  return view.attrs().block_size == (has_scales ? BlockSize::One : BlockSize::ThirtyTwo);
}

Rules block_rules() {
  return {
      error_if("UnknownBlockSizeEnum",
               [](const OpView& view) { return view.attrs().block_size == BlockSize::Unknown; }),
      error_if("WrongBlockSize", has_wrong_block_size),
      error_if("WrongBlockSizeDimension",
               [](const OpView& view) {
                 return any_scales(view, [](const Shape& values, const Shape& /*scales*/) {
                   return !has_whole_blocks(values);
                 });
               }),
      error_if("ScaleShapeMismatch", [](const OpView& view) {
        return any_scales(view, [](const Shape& values, const Shape& own) {
          return has_whole_blocks(values) && own != scale_shape(values);
        });
      })};
}

OperatorInfo block_scaled(Op plain_form, OperatorInfo entry) {
  entry.attributes = {{"block_size", &Attributes::block_size}};
  entry.rules = block_rules() + entry.rules;
  entry.rows = only_by_name(entry.rows);
  entry.releases = kSinceDraft;
  entry.plain_form = plain_form;
  return entry;
}

OperatorInfo convolution() {
  Rows rows = value_rows({}, {Fp32}, kMxConv);
  std::erase_if(rows, [](const TypeRow& row) { return row.types[0] == MxInt8; });
  return block_scaled(Op::Conv2d,
                      {.op = Op::Conv2dBlockScaled,
                       .name = "CONV2D_BLOCK_SCALED",
                       .inputs = {{"input_data", 0, rank(4)},
                                  scales("input_scale", rank(4)),
                                  with_role(Operand::Role::Weight, {"weight_data", 0, rank(4)}),
                                  scales("weight_scale", rank(4)),
                                  with_role(Operand::Role::Bias, {"bias", 1, rank(1)}),
                                  window_operand("pad", &Attributes::pad),
                                  window_operand("stride", &Attributes::stride),
                                  window_operand("dilation", &Attributes::dilation)},
                       .outputs = {{"output", 1, rank(4)}},
                       .rows = rows,
                       .infer = infer_as_plain_form,
                       .rules = rules_of_plain_form(convolution_shape_rules()),
                       .family = Family::Tensor});
}

OperatorInfo matrix_product() {
  const auto infer = [](const OpView& view) -> std::optional<Shape> {
    return Shape{view.in(0).shape[0], view.in(0).shape[1], view.in(2).shape[1]};
  };
  const auto batches_differ = [](const OpView& view) {
    return view.in(2).shape[0] != 1 && view.in(2).shape[0] != view.in(0).shape[0];
  };
  const auto terms_differ = [](const OpView& view) {
    return view.in(0).shape[2] != view.in(2).shape[2];
  };
  return block_scaled(
      Op::MatmulT, {.op = Op::MatmulTBlockScaled,
                    .name = "MATMUL_T_BLOCK_SCALED",
                    .inputs = {{"A_data", 0, rank(3)},
                               scales("A_scale", rank(3)),
                               {"B_data", 0, rank(3)},
                               scales("B_scale", rank(3))},
                    .outputs = {{"output_data", 1, rank(3)}},
                    .rows = value_rows({}, {Fp32}),
                    .infer = infer,
                    .rules = {error_if("MatmulTBlockScaledBroadcastShapeMismatch", batches_differ),
                              error_if("MatmulInputShapeMismatch", terms_differ),
                              output_shape("MatmulOutputShapeMismatch")},
                    .family = Family::Tensor});
}

OperatorInfo cast_from_blocks() {
  return block_scaled(
      Op::Cast, {.op = Op::CastFromBlockScaled,
                 .name = "CAST_FROM_BLOCK_SCALED",
                 .inputs = {{"input_data", 0, kRankAtLeast1}, scales("input_scale", kRankAtLeast1)},
                 .outputs = {{"output_data", 1, kRankAtLeast1}},
                 .rows = value_rows({}, {Bf16}) + value_rows({}, {Fp32}),
                 .infer = same_as_input,
                 .rules = {output_shape("DimensionMismatch")},
                 .family = Family::TypeConversion});
}

OperatorInfo cast_to_blocks() {
  return block_scaled(Op::Cast, {.op = Op::CastToBlockScaled,
                                 .name = "CAST_TO_BLOCK_SCALED",
                                 .inputs = {{"input_data", 0, kRankAtLeast1}},
                                 .outputs = {{"output_data", 1, kRankAtLeast1},
                                             scales("output_scale", kRankAtLeast1)},
                                 .rows = value_rows({Bf16}, {}) + value_rows({Fp32}, {}),
                                 .infer = same_as_input,
                                 .rules = {output_shape("DimensionMismatch")},
                                 .family = Family::TypeConversion});
}

/// `plain`, with scales that move as its values do. Rows that have them say so in `column`.
OperatorInfo moving_scales(Op op, std::string_view name, OperatorInfo plain, Rows rows,
                           int column) {
  const Op plain_form = std::exchange(plain.op, op);
  plain.name = name;
  plain.inputs.push_back(optional_scales(plain.inputs[0].ranks, column));
  plain.outputs.push_back(plain.inputs.back());
  plain.rows = std::move(rows);
  return block_scaled(plain_form, std::move(plain));
}

}  // namespace

Entries block_scaled_operators() {
  const Rows reshaped = Rows{kRowBool} + kIntegerRows + kFp8Rows + kFloatRows + Rows{kRowInt64} +
                        value_rows({}, {Fp8E8M0});
  const Rows gathered =
      indexed_rows() + value_rows({}, {Int32, Fp8E8M0}) + value_rows({}, {Int64, Fp8E8M0});
  return {
      convolution(),
      matrix_product(),
      cast_from_blocks(),
      cast_to_blocks(),
      moving_scales(Op::ReshapeBlockScaled, "RESHAPE_BLOCK_SCALED", reshape(), reshaped, 1),
      moving_scales(Op::RowGatherBlockScaled, "ROW_GATHER_BLOCK_SCALED", row_gather(), gathered, 2),
  };
}

}  // namespace tosavec::entries
