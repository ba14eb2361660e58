#include "tosavec/generator/sweep/sweep_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "tosavec/core/text.h"
#include "tosavec/generator/data/random.h"

namespace tosavec {
namespace {

Tensor scalar_of(DType type, int64_t value) { return Tensor::of_integers(type, {1}, {value}); }

class RowList {
 public:
  RowList(SweepRow plain, uint64_t seed, std::vector<SweepRow>& rows)
      : plain_(std::move(plain)), random_(seed, plain_.name), rows_(rows) {}

  void add_all() {
    switch (plain_.op) {
      case Op::Maximum:
      case Op::Minimum: return add_nan_modes();
      case Op::Clamp: return add_clamps();
      case Op::Mul: return add_products();
      case Op::Negate: return add_negations();
      case Op::Table: return add_tables();
      case Op::Rescale: return add_rescales();
      case Op::ArithmeticRightShift: add("round").attributes.round = true; break;
      default: break;
    }
    add("");
  }

 private:
  SweepRow& add(const std::string& variant) {
    SweepRow& row = rows_.emplace_back(plain_);
    if (!variant.empty()) row.name += "_" + variant;
    return row;
  }

  void add_nan_modes() {
    add("");
    if (is_float(plain_.input)) add("ignore").attributes.nan_mode = NanMode::Ignore;
  }

  void add_clamps() {
    const DType type = plain_.input;
    const auto bound = [&] {
      return is_float(type) ? round_to(type, random_.real(0.5, 8))
                            : static_cast<double>(random_.between(1, integer_range(type).max - 1));
    };
    plain_.attributes.min_val = -bound();
    plain_.attributes.max_val = bound();
    add_nan_modes();
  }

  void add_products() {
    add("").constants = {scalar_of(DType::Int8, 0)};
    for (const int64_t shift : plain_.input == DType::Int32 ? Ints{1, 16, 31, 62} : Ints{})
      add(fmt::format("shift{}", shift)).constants = {scalar_of(DType::Int8, shift)};
  }

  [[nodiscard]] Tensor zero_point(DType type) {
    return scalar_of(type, type == DType::Int8 ? random_.between(-128, 127) : 0);
  }

  void add_negations() {
    add("").constants = {scalar_of(plain_.input, 0), scalar_of(plain_.input, 0)};
    if (plain_.input == DType::Int8)
      add("zp").constants = {zero_point(DType::Int8), zero_point(DType::Int8)};
  }

  /// Neighbouring entries may differ by no more than an INT16.
  void add_tables() {
    const IntegerRange range = integer_range(plain_.input);
    Tensor entries(plain_.input, {plain_.input == DType::Int8 ? 256 : 513});
    for (int64_t i = 0, last = 0; i < entries.size(); ++i) {
      last = random_.between(std::max(range.min, last + INT16_MIN),
                             std::min(range.max, last + INT16_MAX));
      entries.set_integer(i, last);
    }
    add("").constants = {entries};
  }

  /// The inputs span two to four times the output's range, as far as the REQUIREs let them.
  void add_rescale(const std::string& variant, Attributes attributes) {
    const int input_bits = info(plain_.input).bits;
    const int multiplier_bits = attributes.scale32 ? 31 : 15;
    const int least_shift = attributes.scale32 ? input_bits + 2 : std::max(input_bits - 15, 2);
    const int shift =
        std::max(multiplier_bits + input_bits - info(plain_.output).bits - 2, least_shift);
    const int64_t top = int64_t{1} << (multiplier_bits - 1);
    SweepRow& row = add(variant);
    row.constants = {scalar_of(attributes.scale32 ? DType::Int32 : DType::Int16,
                               top | random_.between(1, top - 1)),
                     scalar_of(DType::Int8, shift), zero_point(plain_.input),
                     zero_point(plain_.output)};
    row.attributes = std::move(attributes);
  }

  void add_rescales() {
    const int input_bits = info(plain_.input).bits;
    add_rescale("scale16", {});
    if (input_bits > 32) return;
    add_rescale("single", {.scale32 = true});
    add_rescale("double", {.rounding_mode = RoundingMode::Double, .scale32 = true});
    add_rescale("inexact", {.rounding_mode = RoundingMode::Inexact, .scale32 = true});
    if (input_bits > 16 || info(plain_.output).bits > 16) return;
    add_rescale("from_unsigned", {.scale32 = true, .input_unsigned = true});
    add_rescale("to_unsigned", {.scale32 = true, .output_unsigned = true});
  }

  SweepRow plain_;
  Random random_;
  std::vector<SweepRow>& rows_;
};

}  // namespace

Graph SweepRow::graph(const Version& version, const Shape& shape) const {
  Graph whole{version};
  Block& block = whole.main();
  Operator node{op, attributes};
  for (size_t i = 0; i < operands; ++i)
    node.inputs.push_back(block.add_input(fmt::format("input-{}", i), input, shape));
  for (const Tensor& constant : constants)
    node.inputs.push_back(
        block.add_constant(fmt::format("const-{}", node.inputs.size()), constant));
  block.outputs = node.outputs = {block.add_value({"result-0", output, shape})};
  block.operators.push_back(std::move(node));
  return whole;
}

bool can_be_swept(Op op) {
  const Family family = info(op).family;
  return family == Family::Activation || family == Family::ElementwiseBinary ||
         family == Family::ElementwiseUnary || family == Family::Comparison || op == Op::Cast ||
         op == Op::Rescale;
}

std::vector<SweepRow> sweep_rows(Op op, Release release, uint64_t seed) {
  const OperatorInfo& entry = info(op);
  std::vector<SweepRow> rows;
  for (const TypeRow& types : entry.rows) {
    if (!types.exists_in(release) || types.dropped ||
        std::ranges::any_of(types.types, is_microscaling))
      continue;
    SweepRow plain{
        .op = op,
        .types = &types,
        .input = types.type_of(entry.inputs[0]),
        .output = types.type_of(entry.outputs[0]),
        .operands = entry.inputs.size() > 1 && entry.inputs[1].name == "input2" ? 2U : 1U};
    plain.name = fmt::format("{}_{}", to_lower(entry.name), info(plain.input).short_name);
    if (entry.family == Family::TypeConversion)
      plain.name += fmt::format("_{}", info(plain.output).short_name);
    RowList(std::move(plain), seed, rows).add_all();
  }
  return rows;
}

}  // namespace tosavec
