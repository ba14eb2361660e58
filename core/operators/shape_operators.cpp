// The draft's operators on shapes. A shape's one dimension is its length.

#include "tosavec/core/operators/entries.h"
#include "tosavec/core/operators/rules/shape_arithmetic.h"

namespace tosavec::entries {
namespace {

int64_t length_of(const OpView& view, size_t index) { return view.in(index).shape[0]; }

/// Broken where computing the result fails the REQUIRE of that name.
Rule result_requirement(const char* name) {
  return requirement(name, [=](const OpView& view) {
    try {
      shape_result(view);
      return false;
    } catch (const RequireFailure& failure) {
      return std::string_view(failure.what()) == name;
    }
  });
}

bool is_too_long(const OpView& view) {
  const ValueIds& limited = view.node.op == Op::ConcatShape ? view.node.outputs : view.node.inputs;
  return std::ranges::any_of(limited, [&](ValueId id) {
    const Value& value = view.block.values[id];
    return value.type == DType::ShapeValue && value.shape[0] > view.level().max_shape_len;
  });
}

OperatorInfo on_shapes(Op op, std::string_view name, std::vector<Operand> inputs,
                       ShapeInference infer, const Rules& rules) {
  OperatorInfo entry{.op = op,
                     .name = name,
                     .inputs = std::move(inputs),
                     .rows = {{{}, kProfiles | kShape}},
                     .infer = infer,
                     .rules = rules + Rules{level_check(rule::kMaxShapeLen, is_too_long)},
                     .releases = kSinceDraft,
                     .family = Family::ShapeOperators};
  if (infer == nullptr) return entry;
  entry.outputs = {shape_operand("output")};
  entry.rules.push_back(output_shape("OutputShapeRankMismatch"));
  return entry;
}

OperatorInfo on_two_shapes(Op op, std::string_view name, const Rules& rules,
                           ShapeInference infer = same_as_input) {
  const Rule lengths = error_if("InputShapeRankMismatch", [](const OpView& view) {
    return length_of(view, 0) != length_of(view, 1);
  });
  return on_shapes(op, name, {shape_operand("input1"), shape_operand("input2")}, infer,
                   Rules{lengths} + rules);
}

OperatorInfo on_one_shape(Op op, std::string_view name) {
  return on_shapes(op, name, {shape_operand("input")}, same_as_input,
                   {result_requirement(rule::kShapeDomain)});
}

OperatorInfo assert_equal() {
  const auto differ = [](const OpView& view) {
    const auto agree = [&](int64_t a, int64_t b) {
      return a == b || (view.attrs().allow_broadcast && (a == 1 || b == 1));
    };
    return length_of(view, 0) == length_of(view, 1) &&
           !std::ranges::equal(view.known(0)->integers(), view.known(1)->integers(), agree);
  };
  OperatorInfo entry = on_two_shapes(Op::AssertEqualShape, "ASSERT_EQUAL_SHAPE",
                                     {error_if("AssertShapeNotEqual", differ)}, nullptr);
  entry.attributes = {{"allow_broadcast", &Attributes::allow_broadcast}};
  return entry;
}

OperatorInfo concat_shape() {
  const auto infer = [](const OpView& view) -> std::optional<Shape> {
    int64_t length = 0;
    for (size_t i = 0; i < view.node.inputs.size(); ++i) length += length_of(view, i);
    return Shape{length};
  };
  const auto has_empty_input = [](const OpView& view) {
    return std::ranges::any_of(view.node.inputs,
                               [&](ValueId id) { return view.block.values[id].shape[0] == 0; });
  };
  const Operand shapes{"input", -1, rank(1), Operand::Form::List, false, DType::ShapeValue};
  return on_shapes(
      Op::ConcatShape, "CONCAT_SHAPE", {shapes}, infer,
      {structural_error_if("ConcatNoInputList",
                           [](const OpView& view) { return view.node.inputs.empty(); }),
       error_if("ConcatShapeRankZeroInput", has_empty_input)});
}

OperatorInfo slice_shape() {
  const auto infer = [](const OpView& view) -> std::optional<Shape> {
    const double size = view.scalar(2).value_or(0);
    if (!(size >= 1 && size <= INT32_MAX)) return std::nullopt;
    return Shape{static_cast<int64_t>(size)};
  };
  const auto passes_end = [](const OpView& view) {
    return view.scalar(1).value_or(0) + view.scalar(2).value_or(0) >
           static_cast<double>(length_of(view, 0));
  };
  return on_shapes(
      Op::SliceShape, "SLICE_SHAPE",
      {shape_operand("input"), scalar_constant("start", -1, Int32),
       scalar_constant("size", -1, Int32)},
      infer,
      {error_if("StartSizeNotConstant",
                [](const OpView& view) { return !view.is_constant(1) || !view.is_constant(2); }),
       error_if("StartSmallerZero",
                [](const OpView& view) { return view.scalar(1).value_or(0) < 0; }),
       error_if("SizeSmallerEqualZero",
                [](const OpView& view) { return view.scalar(2).value_or(1) <= 0; }),
       error_if("StartSizeOutsideBounds", passes_end)});
}

}  // namespace

Entries shape_operators() {
  const Rule overflow = result_requirement(rule::kOverflow);
  const Rule domain = result_requirement(rule::kShapeDomain);
  return {
      on_two_shapes(Op::AddShape, "ADD_SHAPE", {overflow}),
      on_two_shapes(Op::SubShape, "SUB_SHAPE", {overflow}),
      on_two_shapes(Op::MulShape, "MUL_SHAPE", {overflow}),
      on_two_shapes(Op::MaxShape, "MAX_SHAPE", {}),
      on_two_shapes(Op::MinShape, "MIN_SHAPE", {}),
      on_two_shapes(Op::ModShape, "MOD_SHAPE", {domain}),
      on_two_shapes(Op::DivCeilShape, "DIV_CEIL_SHAPE", {domain}),
      on_two_shapes(Op::DivFloorShape, "DIV_FLOOR_SHAPE", {domain}),
      on_one_shape(Op::Exp2Shape, "EXP2_SHAPE"),
      on_one_shape(Op::Log2CeilShape, "LOG2_CEIL_SHAPE"),
      on_one_shape(Op::Log2FloorShape, "LOG2_FLOOR_SHAPE"),
      assert_equal(),
      concat_shape(),
      slice_shape(),
  };
}

}  // namespace tosavec::entries
