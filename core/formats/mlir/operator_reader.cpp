#include "tosavec/core/formats/mlir/operator_reader.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/mlir/spellings.h"
#include "tosavec/core/formats/mlir/wildcards.h"
#include "tosavec/core/numbers/representable.h"
#include "tosavec/core/operators/table.h"

namespace tosavec::mlir {
namespace {

/// Whether the operator gives the same bits for an unsigned tensor as for a signed one.
bool ignores_sign(Op op) {
  const Family family = info(op).family;
  return family == Family::DataLayout || family == Family::ScatterGather ||
         family == Family::DataNodes || family == Family::ControlFlow || family == Family::Custom ||
         op == Op::Select || op == Op::Equal || op == Op::BitwiseAnd || op == Op::BitwiseOr ||
         op == Op::BitwiseXor || op == Op::BitwiseNot;
}

class OperatorReader {
 public:
  OperatorReader(const Part& part, const Operation& operation, Op op, std::vector<Typed> operands,
                 const std::vector<Typed>& results)
      : part_(part),
        operation_(operation),
        entry_(info(op)),
        given_(operation.attributes),
        read_{.attributes = Attributes{},
              .operands = std::move(operands),
              .is_older = operation.name != operation_name(op)},
        input_(read_.operands.empty() ? Typed{} : read_.operands.front()),
        output_(results.empty() ? Typed{} : results.front()) {}

  ReadOperator read() && {
    const Op op = entry_.op;
    if (const std::optional<Text> nested = given_.find("quantization_info")) {
      for (const Attribute& zero_point : read_dictionary(part_, *nested).entries)
        given_.entries.push_back(zero_point);
    }
    refuse_foreign_features();
    if (entry_.family == Family::ControlFlow) return std::move(read_);
    for (const AttributeField& field : entry_.attributes) read_attribute(field);
    // The types decided, even once there were flags.
    if (op == Op::Rescale && read_.is_older) {
      read_.attributes.input_unsigned |= input_.is_unsigned;
      read_.attributes.output_unsigned |= output_.is_unsigned;
    }
    if (op == Op::Cast) read_.attributes.input_unsigned |= input_.is_unsigned;
    if (op == Op::Pad) raise_pad();
    if (entry_.releases.first != kDraft) append_former_attributes();
    replace_wildcards(part_.source, operation_.name, op, read_.operands, output_);
    return std::move(read_);
  }

 private:
  [[noreturn]] void fail_lacking(std::string_view name) const {
    part_.source.fail(operation_.name,
                      fmt::format("{} lacks the attribute '{}'", operation_.name, name));
  }

  void refuse_foreign_features() const {
    const auto decline = [&](Text at, std::string_view what) {
      part_.source.decline(at, fmt::format("{} of {} is not in TOSA", entry_.name, what));
    };
    const bool has_unsigned =
        output_.is_unsigned || std::ranges::any_of(read_.operands, &Typed::is_unsigned);
    // A CAST reads its input as unsigned where the type or the attribute says so.
    const bool takes_unsigned =
        entry_.op == Op::Rescale || (entry_.op == Op::Cast && !output_.is_unsigned);
    if (has_unsigned && !takes_unsigned && !ignores_sign(entry_.op))
      decline(operation_.name, "an unsigned type");
    for (const Attribute& attribute : given_.entries) {
      if (attribute.is_keyword &&
          std::ranges::count(entry_.attributes, attribute.name, &AttributeField::name) == 0)
        decline(attribute.name, "the attribute " + excerpt(attribute.name));
    }
  }

  template <typename Enum>
  Enum read_enum(Text text) const {
    const Text word = read_enum_word(part_, text);
    const auto names = enum_names(Enum{});
    const auto found = std::find_if(names.begin() + 1, names.end(),
                                    [&](std::string_view name) { return enum_word(name) == word; });
    if (found == names.end())
      part_.source.fail(text, "the mode " + excerpt(word) + " is not known");
    return static_cast<Enum>(found - names.begin());
  }

  /// Today's CLAMP has its bounds in its input's type.
  [[nodiscard]] double read_bound(Text text) const {
    const double bound = read_number(part_, text);
    if (!is_bound_of(input_.type, output_.type, bound))
      part_.source.fail(text, fmt::format("{} does not fit {}", bound, type_name(input_.type)));
    return bound;
  }

  /// So TRANSPOSE had it before 1.0, and an attribute beside that meant nothing.
  [[nodiscard]] bool has_order_as_operand() const {
    if (entry_.op != Op::Transpose || read_.operands.size() != 2) return false;
    const Typed& order = read_.operands[1];
    return order.data && (order.type == DType::Int32 || order.type == DType::Int64) &&
           order.shape == Shape{std::ssize(input_.shape)} && order.name != input_.name;
  }

  void read_attribute(const AttributeField& field) {
    const std::optional<Text> text = given_.find_either(field.name);
    const auto read = [&]<typename T>(T Attributes::*member) {
      T& value = read_.attributes.*member;
      if (!text || has_order_as_operand()) {
        supply(member, field.name);
      } else if constexpr (std::is_same_v<T, Ints>) {
        value = read_integers(part_, *text);
      } else if constexpr (std::is_same_v<T, DType>) {
        value = read_element_type(part_, *text).type;
      } else if constexpr (std::is_enum_v<T>) {
        value = read_enum<T>(*text);
      } else if constexpr (std::is_same_v<T, bool>) {
        value = read_bool(part_, *text);
      } else if constexpr (std::is_same_v<T, double>) {
        value = read_bound(*text);
      } else if constexpr (std::is_same_v<T, std::string>) {
        value = read_string(part_, *text);
      } else {
        value = read_integer(part_, *text);
      }
    };
    std::visit(read, field.member);
  }

  // For an attribute that is not there: its default, or what an older form says in its place.

  template <typename T>
  void supply(T Attributes::* /*member*/, std::string_view name) const {
    if (!std::is_same_v<T, NanMode> && !std::is_same_v<T, std::string>) fail_lacking(name);
  }

  void supply(bool Attributes::*member, std::string_view name) {
    if (member == &Attributes::input_unsigned) {
      read_.attributes.input_unsigned = input_.is_unsigned;
    } else if (member == &Attributes::output_unsigned) {
      read_.attributes.output_unsigned = output_.is_unsigned;
    } else if (member != &Attributes::local_bound) {
      fail_lacking(name);
    }
  }

  void supply(RoundingMode Attributes::*member, std::string_view name) {
    const std::optional<Text> twice = given_.find("double_round");
    if (!twice) fail_lacking(name);
    read_.attributes.*member =
        read_bool(part_, *twice) ? RoundingMode::Double : RoundingMode::Single;
    read_.is_older = true;
  }

  void supply(DType Attributes::*member, std::string_view /*name*/) {
    const DType widest = is_float(output_.type) ? DType::Fp32 : DType::Int32;
    const bool widens = entry_.op == Op::AvgPool2d || output_.type == DType::Bf16;
    read_.attributes.*member = widens ? widest : output_.type;
    read_.is_older = true;
  }

  void supply(Ints Attributes::*member, std::string_view name) {
    if (entry_.op != Op::Transpose || read_.operands.size() != 2) fail_lacking(name);
    read_.attributes.*member = constant_integers(1, name);
    read_.operands.pop_back();
  }

  void supply(double Attributes::*member, std::string_view name) {
    const DType type = input_.type;
    const bool is_least = member == &Attributes::min_val;
    const std::optional<Text> text =
        given_.find(fmt::format("{}_{}", is_least ? "min" : "max", is_float(type) ? "fp" : "int"));
    // reluN has only an upper bound.
    if (!text && !(is_least && operation_.name != operation_name(Op::Clamp))) fail_lacking(name);
    const double bound = text ? read_number(part_, *text) : 0;
    read_.is_older = true;
    if (is_float(type)) {
      read_.attributes.*member = round_to(type, bound);
      return;
    }
    const IntegerRange range = integer_range(type);
    read_.attributes.*member =
        std::clamp(bound, static_cast<double>(range.min), static_cast<double>(range.max));
  }

  /// Of an operand that 1.0 takes as an attribute or a shape.
  Ints constant_integers(size_t position, std::string_view name) {
    const Tensor& data = read_.operands[position].data;
    if (!data || is_float(data.type())) {
      part_.source.decline(operation_.name,
                           fmt::format("{} must be constant integers in TOSA 1.0", name));
    }
    read_.is_older = true;
    Ints numbers = data.integers();
    for (int64_t& number : numbers) number = std::clamp<int64_t>(number, INT32_MIN, INT32_MAX);
    return numbers;
  }

  void raise_pad() {
    std::vector<Typed>& operands = read_.operands;
    if (operands.size() > 1 && operands[1].type != DType::ShapeValue &&
        (operands[1].shape.size() == 2 || operands.size() == 2 || operands[2].shape.empty()))
      operands[1] = unnamed_constant(shape_tensor(constant_integers(1, "padding")));
    if (operands.size() == 3 && operands[2].shape.empty() && operands[2].data) {
      operands[2] = unnamed_constant(operands[2].data.reshaped({1}));
      read_.is_older = true;
    }
  }

  [[nodiscard]] DType type_of(const Operand& operand) const {
    if (operand.form == Operand::Form::ShapeInput) return DType::ShapeValue;
    if (operand.fixed_type != DType::Unknown) return operand.fixed_type;
    if (operand.column < 0) return read_.attributes.scale32 ? DType::Int32 : DType::Int16;
    if (operand.role == Operand::Role::WeightZeroPoint) return read_.operands[1].type;
    return operand.column == 0 ? input_.type : output_.type;
  }

  /// Zero points, shifts, multipliers and shapes.
  void append_former_attributes() {
    while (read_.operands.size() < entry_.inputs.size()) {
      const Operand& operand = entry_.inputs[read_.operands.size()];
      if (!operand.compile_time_constant && operand.form != Operand::Form::ShapeInput) return;
      const std::optional<Text> text = given_.find_either(operand.name);
      const bool is_scalar = operand.form == Operand::Form::Scalar;
      if (!text && !is_scalar) return;
      const Ints values = !text       ? Ints{0}
                          : is_scalar ? Ints{read_integer(part_, *text)}
                                      : read_integers(part_, *text);
      read_.operands.push_back(unnamed_constant(as_constant(operand, values)));
      read_.is_older = true;
    }
  }

  [[nodiscard]] Tensor as_constant(const Operand& operand, const Ints& values) const {
    const DType type = type_of(operand);
    if (is_float(type))
      return Tensor::of_numbers(type, {std::ssize(values)}, {values.begin(), values.end()});
    const bool as_unsigned = operand.column == 0
                                 ? read_.attributes.input_unsigned || input_.is_unsigned
                                 : operand.column == 1 && read_.attributes.output_unsigned;
    // A value that its type cannot hold is kept whole, for validation to reject.
    const bool fits = type == DType::ShapeValue || std::ranges::all_of(values, [&](int64_t value) {
                        return integer_range(type, as_unsigned).contains(value);
                      });
    return Tensor::of_integers(fits ? type : DType::Int32, {std::ssize(values)}, values);
  }

  const Part& part_;
  const Operation& operation_;
  const OperatorInfo& entry_;
  Dictionary given_;
  ReadOperator read_;
  Typed input_;
  Typed output_;
};

}  // namespace

ReadOperator read_operator(const Part& part, const Operation& operation, Op op,
                           std::vector<Typed> operands, const std::vector<Typed>& results) {
  return OperatorReader(part, operation, op, std::move(operands), results).read();
}

}  // namespace tosavec::mlir
