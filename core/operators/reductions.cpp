#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

std::optional<Shape> infer_reduced(const OpView& view) {
  if (!axis_in_range(view)) return std::nullopt;
  Shape shape = view.in(0).shape;
  shape[view.attrs().axis] = 1;
  return shape;
}

std::optional<Shape> infer_without_axis(const OpView& view) {
  if (!axis_in_range(view)) return std::nullopt;
  Shape shape = view.in(0).shape;
  shape.erase(shape.begin() + view.attrs().axis);
  return shape;
}

bool comparable(const OpView& view) {
  return axis_in_range(view) && std::ssize(view.out().shape) == view.rank();
}

OperatorInfo reduction(Op op, std::string_view name, Rows rows,
                       std::vector<AttributeField> attributes = {kAxis}) {
  return {.op = op,
          .name = name,
          .inputs = {{"input", 0, kRankAtLeast1}},
          .outputs = {{"output", 0, kRankAtLeast1}},
          .attributes = std::move(attributes),
          .rows = std::move(rows),
          .infer = infer_reduced,
          .rules = axis_rules() +
                   Rules{
                       rank_at_most_4(60),
                       same_rank(),
                       error_if("ShapeOfAxisNotOne",
                                [](const OpView& view) {
                                  return comparable(view) &&
                                         view.out().shape[view.attrs().axis] != 1;
                                }),
                       error_if("DimensionMismatch",
                                [](const OpView& view) {
                                  if (!comparable(view)) return false;
                                  Shape declared = view.out().shape;
                                  declared[view.attrs().axis] = 1;
                                  return declared != infer_reduced(view);
                                }),
                   },
          .family = Family::Reduction};
}

Rows index_rows() {
  Rows rows = Rows{kRowInt8, kRowInt16Extension} + kFp8Rows + kFloatRows;
  for (TypeRow& row : rows) row.types.push_back(Int32);
  const Rows integers{{{Int8}, kProfiles}, {{Int16}, kProfiles}, {{Int32}, kProfiles}, kRowInt64};
  return rows + with_int64_column(integers + kFp8Rows + kFloatRows);
}

OperatorInfo index_of_extreme(Op op, std::string_view name, std::string_view rank_rule,
                              std::string_view shape_rule) {
  return {.op = op,
          .name = name,
          .inputs = {{"input", 0, kRankAtLeast1}},
          .outputs = {{"output", 1}},
          .attributes = {kAxis, kNanMode},
          .rows = index_rows(),
          .infer = infer_without_axis,
          .rules = axis_rules() +
                   Rules{
                       rank_at_most_4(60),
                       error_if(rank_rule,
                                [](const OpView& view) {
                                  return std::ssize(view.out().shape) != view.rank() - 1;
                                }),
                       output_dimensions(shape_rule),
                   },
          .family = Family::Tensor};
}

}  // namespace

Entries reductions() {
  OperatorInfo sum = reduction(Op::ReduceSum, "REDUCE_SUM",
                               {{{Int32, Int32}, kInt},
                                {{Fp16, Fp16}, kFp},
                                {{Bf16, Fp32}, kFp | kBf16},
                                {{Fp32, Fp32}, kFp},
                                {{Int64, Int64}, kProfiles | kInt64}});
  sum.rules.push_back(requirement(rule::kOverflow));
  OperatorInfo argmin = index_of_extreme(Op::Argmin, "ARGMIN", "ArgminOutputRankMismatch",
                                         "ArgminOutputShapeMismatch");
  argmin.releases = kSinceDraft;

  const Rows ordered = kIntegerRows + kFloatRows + Rows{kRowInt64};
  return {
      index_of_extreme(Op::Argmax, "ARGMAX", "ArgmaxOutputRankMismatch",
                       "ArgmaxOutputShapeMismatch"),
      argmin,
      reduction(Op::ReduceAll, "REDUCE_ALL", {kRowBool}),
      reduction(Op::ReduceAny, "REDUCE_ANY", {kRowBool}),
      reduction(Op::ReduceMax, "REDUCE_MAX", ordered, {kAxis, kNanMode}),
      reduction(Op::ReduceMin, "REDUCE_MIN", ordered, {kAxis, kNanMode}),
      reduction(Op::ReduceProduct, "REDUCE_PRODUCT", kFloatRows),
      sum,
  };
}

}  // namespace tosavec::entries
