// GATHER, SCATTER and ROW_GATHER.

#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

const Operand& indices() {
  static const Operand operand{
      .name = "indices", .ranks = rank(2), .fixed_type = Int32, .optional_column = 1};
  return operand;
}

OperatorInfo indexed(Op op, std::string_view name, std::vector<Operand> inputs,
                     ShapeInference infer, const Rules& rules) {
  return {
      .op = op,
      .name = name,
      .inputs = std::move(inputs),
      .outputs = {{op == Op::Scatter ? "values_out" : "output", 0, rank(3)}},

      .rows = indexed_rows() + product({kBlockTypes}) + with_int64_column(product({kBlockTypes})),
      .infer = infer,
      .rules = Rules{error_if("BatchMismatch",
                              [](const OpView& view) {
                                return view.in(0).shape[0] != view.in(1).shape[0];
                              }),
                     output_shape("DimensionMismatch"), requirement(rule::kIndexRange)} +
               rules,
      .family = Family::ScatterGather};
}

std::optional<Shape> selected_rows(const OpView& view) {
  return Shape{view.in(0).shape[0], view.in(1).shape[1], view.in(0).shape[2]};
}

std::optional<Shape> selected_runs(const OpView& view) {
  const double row_count = view.scalar(2).value_or(0);
  if (!(row_count >= 1 && row_count <= INT32_MAX)) return std::nullopt;
  return Shape{view.in(0).shape[0], view.in(1).shape[1] * static_cast<int64_t>(row_count),
               view.in(0).shape[2]};
}

}  // namespace

Rows indexed_rows() {
  Rows rows = kIntegerRows;
  for (TypeRow& row : rows) row.releases = kBeforeDraft;
  // The draft has the integers in both profiles.
  Rows integers;
  for (const DType type : {Int8, Int16, Int32, Bool})
    integers.push_back({{type}, kProfiles, kSinceDraft});
  const Rows reals = kFp8Rows + kFloatRows;
  return rows + integers + reals + with_int64_column(integers + Rows{kRowInt64} + reals);
}

OperatorInfo row_gather() {
  OperatorInfo entry = indexed(
      Op::RowGather, "ROW_GATHER",
      {{"values", 0, rank(3)}, indices(), scalar_constant("row_count", -1, Int32)}, selected_runs,
      // No extension lets the count vary, as it gives the output its shape.
      {error_if("RowCountNotConstant", [](const OpView& view) { return !view.is_constant(2); }),
       error_if("RowCountSmallerOne",
                [](const OpView& view) { return view.scalar(2).value_or(1) < 1; })});
  const Rows rows = product({{Bool, Int8, Int16, Int32, Int64}}, kProfiles) +
                    product({Types{Fp8E4M3, Fp8E5M2, Fp16, Bf16, Fp32} + kBlockTypes});
  entry.rows = rows + with_int64_column(rows);
  entry.releases = kSinceDraft;
  return entry;
}

Entries indexed_operators() {
  return {
      indexed(Op::Gather, "GATHER", {{"values", 0, rank(3)}, indices()}, selected_rows, {}),
      indexed(Op::Scatter, "SCATTER", {{"values_in", 0, rank(3)}, indices(), {"input", 0, rank(3)}},
              same_as_input,
              {error_if("InputDimensionMismatch",
                        [](const OpView& view) { return view.in(2).shape != selected_rows(view); }),
               requirement(rule::kIndexRepeated)}),
      row_gather(),
  };
}

}  // namespace tosavec::entries
