#include "tosavec/core/formats/versions/legacy_operators.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/flatbuffer/attribute_records.h"
#include "tosavec/core/formats/flatbuffer/constant_data.h"
#include "tosavec/core/numbers/float_format.h"
#include "tosavec/core/operators/table.h"

namespace tosavec::wire {
namespace {

/// Where a former attribute takes its type from.
enum class TypeOf : uint8_t { Input, Weight, Output, Int8, Multiplier, ShapeValue };

struct Constant {
  std::string_view field;
  TypeOf type;
  bool is_list = false;
};

struct Legacy {
  std::string_view table;
  std::vector<Constant> constants;
};

const Legacy& legacy(Op op) {
  static const std::map<Op, Legacy> all = [] {
    const std::vector<Constant> input_and_weight{{"input_zp", TypeOf::Input},
                                                 {"weight_zp", TypeOf::Weight}};
    const auto shape = [](std::string_view field) {
      return Constant{field, TypeOf::ShapeValue, true};
    };
    std::map<Op, Legacy> table{
        {Op::AvgPool2d,
         {"PoolAttribute", {{"input_zp", TypeOf::Input}, {"output_zp", TypeOf::Output}}}},
        {Op::MaxPool2d, {"PoolAttribute"}},
        {Op::Conv2d, {"ConvAttribute", input_and_weight}},
        {Op::Conv3d, {"ConvAttribute", input_and_weight}},
        {Op::DepthwiseConv2d, {"ConvAttribute", input_and_weight}},
        {Op::TransposeConv2d, {"TransposeConvAttribute", input_and_weight}},
        {Op::FullyConnected, {"FullyConnectedAttribute", input_and_weight}},
        {Op::Matmul, {"MatMulAttribute", {{"a_zp", TypeOf::Input}, {"b_zp", TypeOf::Weight}}}},
        {Op::Fft2d, {"FFTAttribute"}},
        {Op::Rfft2d, {"RFFTAttribute"}},
        {Op::Clamp, {"ClampAttribute"}},
        {Op::ArithmeticRightShift, {"ArithmeticRightShiftAttribute"}},
        {Op::Mul, {"MulAttribute", {{"shift", TypeOf::Int8}}}},
        {Op::Table, {"TableAttribute", {{"table", TypeOf::Input, true}}}},
        {Op::Negate,
         {"NegateAttribute", {{"input1_zp", TypeOf::Input}, {"output_zp", TypeOf::Output}}}},
        {Op::Pad, {"PadAttribute", {shape("padding"), {"pad_const_int", TypeOf::Input}}}},
        {Op::Reshape, {"ReshapeAttribute", {shape("new_shape")}}},
        {Op::Slice, {"SliceAttribute", {shape("start"), shape("size")}}},
        {Op::Tile, {"TileAttribute", {shape("multiples")}}},
        {Op::Transpose, {"TransposeAttribute"}},
        {Op::Resize, {"ResizeAttribute", {shape("scale"), shape("offset"), shape("border")}}},
        {Op::Rescale,
         {"RescaleAttribute",
          {{"multiplier", TypeOf::Multiplier, true},
           {"shift", TypeOf::Int8, true},
           {"input_zp", TypeOf::Input},
           {"output_zp", TypeOf::Output}}}},
        {Op::Custom, {"CustomAttribute"}},
        {Op::CondIf, {"CondIfAttribute"}},
        {Op::WhileLoop, {"WhileLoopAttribute"}},
    };
    for (const OperatorInfo& entry : all_operators()) {
      const bool has_axis = std::ranges::count(entry.attributes, "axis", &AttributeField::name) > 0;
      table.emplace(entry.op, Legacy{has_axis ? "AxisAttribute" : ""});
    }
    return table;
  }();
  return all.at(op);
}

constexpr std::pair<std::string_view, std::string Attributes::*> kRenamed[] = {
    {"then_branch", &Attributes::then_graph},   {"else_branch", &Attributes::else_graph},
    {"cond_branch", &Attributes::cond_graph},   {"body_branch", &Attributes::body_graph},
    {"identifier", &Attributes::operator_name}, {"config", &Attributes::domain_name}};

DType type_of(const Constant& constant, const Operator& node, const Block& block) {
  switch (constant.type) {
    case TypeOf::Weight:
      return node.inputs.size() > 1 ? block.values[node.inputs[1]].type : DType::Unknown;
    case TypeOf::Output: return first_type(block, node.outputs);
    case TypeOf::Int8: return DType::Int8;
    case TypeOf::Multiplier: return node.attributes.scale32 ? DType::Int32 : DType::Int16;
    case TypeOf::ShapeValue: return DType::ShapeValue;
    default: return first_type(block, node.inputs);
  }
}

/// True for a zero point of a RESCALE whose signed type is flagged as unsigned.
bool holds_unsigned(const Constant& constant, const Operator& node) {
  return (constant.type == TypeOf::Input && node.attributes.input_unsigned) ||
         (constant.type == TypeOf::Output && node.attributes.output_unsigned);
}

/// A real number is a float up to 0.50, and the bytes of one after that.
double read_real(const Record& table, std::string_view field) {
  const auto& bytes = table.get<std::string>(field);
  return bytes.empty() ? table.get<double>(field) : unpack_number(bytes, DType::Fp32);
}

Record::Field real_field(double value, Release release) {
  return release <= 50 ? Record::Field(value) : pack_number(value, DType::Fp32);
}

/// The accumulator that a version without the attribute implies.
DType implied_accumulator(Op op, DType output) {
  if (op != Op::AvgPool2d) return output;
  return is_float(output) ? DType::Fp32 : DType::Int32;
}

Tensor raise_constant(const Constant& constant, const Record& table, const Operator& node,
                      const Block& block) {
  DType type = type_of(constant, node, block);
  if (constant.field == "pad_const_int" && is_float(type)) {
    return Tensor::of_numbers(type, {1}, {read_real(table, "pad_const_fp")});
  }
  Ints values =
      constant.is_list ? table.get<Ints>(constant.field) : Ints{table.get<int64_t>(constant.field)};
  if (constant.field == "new_shape" && !node.outputs.empty()) {
    const Shape& declared = block.values[node.outputs[0]].shape;
    for (size_t axis = 0; axis < std::min(values.size(), declared.size()); ++axis) {
      if (values[axis] == -1) values[axis] = declared[axis];
    }
  }
  if (constant.field == "pad_const_int" && type == DType::Bool) values[0] = values[0] != 0 ? 1 : 0;
  // A value that its type cannot hold is kept whole, for validation to reject.
  const auto fits = [&](int64_t value) {
    const auto real = static_cast<double>(value);
    return is_float(type) ? round_to(type, real) == real
                          : integer_range(type, holds_unsigned(constant, node)).contains(value);
  };
  if (!std::ranges::all_of(values, fits)) type = DType::Int32;
  return Tensor::of_integers(type, {std::ssize(values)}, values);
}

void raise_clamp(const Record& table, DType type, Attributes& attrs) {
  if (is_float(type)) {
    attrs.min_val = round_to(type, read_real(table, "min_fp"));
    attrs.max_val = round_to(type, read_real(table, "max_fp"));
    return;
  }
  const IntegerRange range = integer_range(type);
  const int64_t low = table.get<int64_t>("min_int");
  const int64_t high = table.get<int64_t>("max_int");
  // Bounds beyond the type clamp nothing. Those of an illegal operator are kept as they are.
  const bool legal = low <= high && (type == DType::Int8 || type == DType::Int16);
  attrs.min_val = static_cast<double>(legal ? std::clamp(low, range.min, range.max) : low);
  attrs.max_val = static_cast<double>(legal ? std::clamp(high, range.min, range.max) : high);
}

/// An illegal graph may pair an integer type with any bound.
int64_t integer_bound(double bound) {
  return std::isnan(bound) ? 0
                           : static_cast<int64_t>(std::clamp<double>(bound, INT32_MIN, INT32_MAX));
}

void lower_constants(const Operator& node, const Block& block, Release release, Record& table) {
  const std::vector<Constant>& constants = legacy(node.op).constants;
  if (node.inputs.size() < constants.size())
    throw Error("it lacks the operands that would be its attributes");
  size_t position = node.inputs.size() - constants.size();
  for (const Constant& constant : constants) {
    const Value& value = block.values[node.inputs[position]];
    if (!value.data || std::ranges::count(block.inputs, node.inputs[position]) > 0 ||
        !value.variable.empty()) {
      throw Error("'{}' must be a constant to become the attribute {}", value.name, constant.field);
    }
    ++position;
    if (!constant.is_list && value.data.size() != 1)
      throw Error("'{}' must hold one value", value.name);
    if (constant.field == "pad_const_int") {
      table.set("pad_const_fp",
                real_field(is_float(value.type) ? value.data.number(0) : 0, release));
      if (is_float(value.type)) continue;
    }
    Ints values;
    for (int64_t i = 0; i < value.data.size(); ++i) {
      const double number = value.data.number(i);
      if (!(std::abs(number) < 0x1p62) || number != std::trunc(number))
        throw Error("'{}' must hold integers", value.name);
      const bool as_bits = holds_unsigned(constant, node) && value.data.element_bytes() <= 2;
      values.push_back(as_bits ? static_cast<int64_t>(value.data.bits(i))
                               : static_cast<int64_t>(number));
    }
    table.set(constant.field, constant.is_list ? Record::Field(values) : values[0]);
  }
}

void check_expressible(const Operator& node, const Block& block, const Version& version) {
  const Attributes& attrs = node.attributes;
  const DType input = first_type(block, node.inputs);
  const DType output = first_type(block, node.outputs);
  const Release release = version.release();
  if (attrs.nan_mode == NanMode::Ignore && is_float(input))
    throw Error("it has no nan_mode IGNORE");
  if (attrs.rounding_mode != RoundingMode::Single && attrs.rounding_mode != RoundingMode::Double) {
    throw Error("it has no rounding modes but single and double");
  }
  if (attrs.local_bound && (release < 80 || version.patch == 0))
    throw Error("it has no local_bound");
  if (release < 80 &&
      (attrs.input_unsigned != is_unsigned(input) ||
       attrs.output_unsigned != is_unsigned(output)) &&
      node.op == Op::Rescale) {
    throw Error("it marks unsigned values by their type, not by a flag");
  }
  const bool stores_accumulator =
      release == 41 || release == 50 || (node.op == Op::AvgPool2d && release > 40);
  if (info(node.op).accumulator_column >= 0 && !stores_accumulator &&
      attrs.acc_type != implied_accumulator(node.op, output)) {
    throw Error("it has no acc_type apart from the output's type");
  }
}

}  // namespace

std::string_view legacy_attribute_table(Op op, const Version& version) {
  if (op == Op::Rfft2d && (version.release() < 80 || version.patch == 0)) return "";
  return op == Op::Custom && version.release() < 60 ? "" : legacy(op).table;
}

size_t legacy_constant_count(Op op) { return legacy(op).constants.size(); }

void raise_legacy_operator(const Record& table, const Block& block, const AddConstant& add_constant,
                           Operator& node) {
  const DType input = first_type(block, node.inputs);
  const DType output = first_type(block, node.outputs);
  Attributes& attrs = node.attributes;
  attrs = read_attributes(node.op, table, input);
  attrs.nan_mode = NanMode::Propagate;
  attrs.rounding_mode =
      table.get<int64_t>("double_round") != 0 ? RoundingMode::Double : RoundingMode::Single;
  attrs.wide_domain =
      node.op == Op::Pow || node.op == Op::LogicalLeftShift || node.op == Op::LogicalRightShift;
  for (const auto& [field, member] : kRenamed) {
    if (table.find(field) != nullptr) attrs.*member = table.get<std::string>(field);
  }
  if (info(node.op).accumulator_column >= 0) {
    attrs.acc_type = read_dtype(table, "accum_dtype");
    if (attrs.acc_type == DType::Unknown) attrs.acc_type = implied_accumulator(node.op, output);
  }
  if (node.op == Op::Rescale) {
    attrs.input_unsigned |= is_unsigned(input);
    attrs.output_unsigned |= is_unsigned(output);
  }
  if (node.op == Op::Clamp) raise_clamp(table, input, attrs);
  ValueIds added;
  for (const Constant& constant : legacy(node.op).constants) {
    added.push_back(add_constant(constant.field, raise_constant(constant, table, node, block)));
  }
  node.inputs.insert(node.inputs.end(), added.begin(), added.end());
}

Record lower_legacy_operator(const Operator& node, const Block& block, const Version& version) {
  check_expressible(node, block, version);
  const Attributes& attrs = node.attributes;
  const Release release = version.release();
  const DType input = first_type(block, node.inputs);
  // The layout keeps those of these fields that its table has.
  Record table = write_attributes(node, input, release);
  for (const auto& [field, member] : kRenamed) table.set(field, attrs.*member);
  table.set("double_round", int64_t{attrs.rounding_mode == RoundingMode::Double});
  const DType output = first_type(block, node.outputs);
  const DType accumulator = node.op == Op::Matmul ? output : attrs.acc_type;
  table.set("accum_dtype", dtype_name(accumulator, release));
  if (node.op == Op::TransposeConv2d && !node.outputs.empty())
    table.set("output_shape", block.values[node.outputs[0]].shape);
  if (node.op == Op::Clamp) {
    table.set("min_int", is_float(input) ? 0 : integer_bound(attrs.min_val));
    table.set("max_int", is_float(input) ? 0 : integer_bound(attrs.max_val));
    table.set("min_fp", real_field(is_float(input) ? attrs.min_val : 0, release));
    table.set("max_fp", real_field(is_float(input) ? attrs.max_val : 0, release));
  }
  lower_constants(node, block, release, table);
  return table;
}

}  // namespace tosavec::wire
