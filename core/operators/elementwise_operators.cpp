#include <cmath>

#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

size_t broadcast_inputs(const OpView& view) { return view.node.op == Op::Select ? 3 : 2; }

bool input_ranks_differ(const OpView& view) {
  return view.rank(1) != view.rank(0) || view.rank(broadcast_inputs(view) - 1) != view.rank(0);
}

std::optional<Shape> infer_broadcast(const OpView& view) {
  if (input_ranks_differ(view)) return std::nullopt;
  Shape shape = view.in(0).shape;
  for (size_t input = 1; input < broadcast_inputs(view); ++input) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t size = view.in(input).shape[axis];
      if (shape[axis] == 1) shape[axis] = size;
      if (size != 1 && size != shape[axis]) return std::nullopt;
    }
  }
  return shape;
}

OperatorInfo binary(Op op, std::string_view name, Rows rows, const Rules& rules = {},
                    std::vector<AttributeField> attributes = {}) {
  const int output_column = static_cast<int>(rows.front().types.size()) - 1;
  return {.op = op,
          .name = name,
          .inputs = {{"input1", 0}, {"input2", 0}},
          .outputs = {{"output", output_column}},
          .attributes = std::move(attributes),
          .rows = std::move(rows),
          .infer = infer_broadcast,
          .rules =
              Rules{
                  error_if("RankMismatch",
                           [](const OpView& view) {
                             return input_ranks_differ(view) ||
                                    std::ssize(view.out().shape) != view.rank(0);
                           }),
                  error_if("BroadcastShapesMismatch",
                           [](const OpView& view) {
                             return !input_ranks_differ(view) && !infer_broadcast(view);
                           }),
                  output_dimensions("DimensionMismatch"),
              } +
              rules,
          .family = Family::ElementwiseBinary};
}

OperatorInfo unary(Op op, std::string_view name, Rows rows,
                   Family family = Family::ElementwiseUnary, Releases releases = {}) {
  return {.op = op,
          .name = name,
          .inputs = {{family == Family::Activation ? "input" : "input1", 0}},
          .outputs = {{"output", 0}},
          .rows = std::move(rows),
          .infer = same_as_input,
          .rules = {output_shape("DimensionMismatch")},
          .releases = releases,
          .family = family};
}

OperatorInfo comparison(Op op, std::string_view name) {
  OperatorInfo entry = binary(op, name,
                              {{{Int32, Bool}, kInt},
                               {{Fp16, Bool}, kFp},
                               {{Bf16, Bool}, kFp | kBf16},
                               {{Fp32, Bool}, kFp},
                               {{Int64, Bool}, kProfiles | kInt64}});
  entry.family = Family::Comparison;
  return entry;
}

OperatorInfo mul() {
  const auto shifts_other_than_int32 = [](const OpView& view) {
    return view.in(0).type != Int32 && view.scalar(2).value_or(0) != 0;
  };
  OperatorInfo entry = binary(
      Op::Mul, "MUL",
      {{{Int8, Int32}, kInt},
       {{Int16, Int32}, kInt},
       {{Int32, Int32}, kProfiles},
       {{Fp16, Fp16}, kFp},
       {{Bf16, Bf16}, kFp | kBf16},
       {{Fp32, Fp32}, kFp},
       {{Int64, Int64}, kProfiles | kInt64}},
      {requirement(rule::kShiftRange,
                   [](const OpView& view) {
                     const double shift = view.scalar(2).value_or(0);
                     return shift < 0 || shift > 63;
                   }),
       requirement("ShiftNotZero", shifts_other_than_int32, {70}),
       error_if("ShiftNotZero", shifts_other_than_int32, {0, 60}), requirement(rule::kOverflow)});
  entry.inputs.push_back(scalar_constant("shift", -1, Int8));
  return entry;
}

OperatorInfo table() {
  OperatorInfo entry = unary(Op::Table, "TABLE",
                             {{{Int8, Int8, Int8}, kInt}, {{Int16, Int16, Int32}, kInt | kInt16}},
                             Family::ElementwiseBinary);
  entry.inputs.push_back({"table", 1, rank(1), Operand::Form::Tensor, true});
  entry.outputs[0].column = 2;
  entry.rules = entry.rules + Rules{requirement("WrongTableSize",
                                                [](const OpView& view) {
                                                  return view.in(1).shape[0] !=
                                                         (view.in(0).type == Int8 ? 256 : 513);
                                                }),
                                    requirement(rule::kTableSlope)};
  return entry;
}

OperatorInfo negate() {
  OperatorInfo entry = unary(Op::Negate, "NEGATE", kIntegerRows + kFloatRows + Rows{kRowInt64});
  entry.inputs =
      entry.inputs + std::vector{scalar_constant("input1_zp", 0), scalar_constant("output_zp", 0)};
  entry.rules = entry.rules + Rules{zero_point_only_for_int8("InputZeroPointNotZero", 1, 0),
                                    zero_point_only_for_int8("OutputZeroPointNotZero", 2, 0),
                                    requirement(rule::kOverflow)};
  return entry;
}

OperatorInfo clamp() {
  OperatorInfo entry = unary(Op::Clamp, "CLAMP", Rows{kRowInt8, kRowInt16Extension} + kFloatRows,
                             Family::Activation);
  entry.attributes = {
      {"min_val", &Attributes::min_val}, {"max_val", &Attributes::max_val}, kNanMode};
  entry.rules = entry.rules + Rules{error_if("MaxSmallerMin",
                                             [](const OpView& view) {
                                               return view.attrs().max_val < view.attrs().min_val;
                                             }),
                                    error_if("BoundIsNan", [](const OpView& view) {
                                      return std::isnan(view.attrs().min_val) ||
                                             std::isnan(view.attrs().max_val);
                                    })};
  return entry;
}

OperatorInfo select() {
  OperatorInfo entry =
      binary(Op::Select, "SELECT", Rows{kRowBool} + kIntegerRows + kFloatRows + Rows{kRowInt64});
  entry.family = Family::ElementwiseTernary;
  entry.inputs = {{.name = "input1", .fixed_type = Bool}, {"input2", 0}, {"input3", 0}};
  return entry;
}

}  // namespace

Entries elementwise_operators() {
  const Rows integers = kIntegerRows + Rows{kRowInt64};
  const Rows wide_in_both{{{Int32}, kProfiles}, kRowInt64};
  const Rows integers_in_both = Rows{{{Int8}, kProfiles}, {{Int16}, kProfiles}} + wide_in_both;
  const Rows wide_and_floats = Rows{kRowInt32, kRowInt64} + kFloatRows;
  const Rule overflow = requirement(rule::kOverflow);
  const Rule shift_range = requirement(rule::kShiftRange);
  OperatorInfo abs = unary(Op::Abs, "ABS", wide_and_floats);
  abs.rules.push_back(overflow);
  return {
      clamp(),
      unary(Op::Erf, "ERF", kFloatRows, Family::Activation, {80}),
      unary(Op::Sigmoid, "SIGMOID", kFloatRows, Family::Activation),
      unary(Op::Tanh, "TANH", kFloatRows, Family::Activation),

      binary(Op::Add, "ADD", wide_in_both + kFloatRows, {overflow}),
      binary(Op::ArithmeticRightShift, "ARITHMETIC_RIGHT_SHIFT", integers, {shift_range},
             {{"round", &Attributes::round}}),
      binary(Op::BitwiseAnd, "BITWISE_AND", integers),
      binary(Op::BitwiseOr, "BITWISE_OR", integers),
      binary(Op::BitwiseXor, "BITWISE_XOR", integers),
      binary(Op::IntDiv, "INTDIV", wide_in_both, {requirement(rule::kDivisionByZero), overflow}),
      binary(Op::LogicalAnd, "LOGICAL_AND", {kRowBool}),
      binary(Op::LogicalLeftShift, "LOGICAL_LEFT_SHIFT", integers_in_both, {shift_range}),
      binary(Op::LogicalRightShift, "LOGICAL_RIGHT_SHIFT", integers_in_both, {shift_range}),
      binary(Op::LogicalOr, "LOGICAL_OR", {kRowBool}),
      binary(Op::LogicalXor, "LOGICAL_XOR", {kRowBool}),
      binary(Op::Maximum, "MAXIMUM", wide_and_floats, {}, {kNanMode}),
      binary(Op::Minimum, "MINIMUM", wide_and_floats, {}, {kNanMode}),
      mul(),
      binary(Op::Pow, "POW", kFloatRows, {requirement(rule::kPowDomain, {}, kSince1)}),
      binary(Op::Sub, "SUB", wide_in_both + kFloatRows, {overflow}),
      table(),

      abs,
      unary(Op::BitwiseNot, "BITWISE_NOT", integers),
      unary(Op::Ceil, "CEIL", kFloatRows),
      unary(Op::Clz, "CLZ", {kRowInt32, kRowInt64}),
      unary(Op::Cos, "COS", kFloatRows, Family::ElementwiseUnary, kSince1),
      unary(Op::Exp, "EXP", kFloatRows),
      unary(Op::Floor, "FLOOR", kFloatRows),
      unary(Op::Log, "LOG", kFloatRows),
      unary(Op::LogicalNot, "LOGICAL_NOT", {kRowBool}),
      negate(),
      unary(Op::Reciprocal, "RECIPROCAL", kFloatRows),
      unary(Op::Rsqrt, "RSQRT", kFloatRows),
      unary(Op::Sin, "SIN", kFloatRows, Family::ElementwiseUnary, kSince1),

      select(),
      comparison(Op::Equal, "EQUAL"),
      comparison(Op::Greater, "GREATER"),
      comparison(Op::GreaterEqual, "GREATER_EQUAL"),
  };
}

}  // namespace tosavec::entries
