#include "tosavec/core/formats/mlir/writing/printing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/formats/mlir/spellings.h"
#include "tosavec/core/formats/nested_lists.h"
#include "tosavec/core/numbers/representable.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

/// Where MLIR's own printer turns to a blob.
constexpr int64_t kMostListed = 100;

void check_fits(int64_t value, DType type) {
  if (!integer_range(type).contains(value))
    throw Unsupported("MLIR cannot say that {} is an {}", value, mlir_type(type));
}

std::string element_text(const Tensor& tensor, int64_t index) {
  if (tensor.type() == DType::Bool) return tensor.integer(index) != 0 ? "true" : "false";
  if (tensor.type() == DType::MxInt8) return fmt::format("{} : i8", tensor.integer(index));
  // By its bits, which loses nothing and serves for NaN and infinity too.
  if (is_float(tensor.type()))
    return fmt::format("0x{:0{}X}", tensor.bits(index), 2 * tensor.element_bytes());
  check_fits(tensor.integer(index), tensor.type());
  return std::to_string(tensor.integer(index));
}

bool is_splat(const Tensor& tensor) {
  const size_t step = tensor.element_bytes();
  return std::memcmp(tensor.data(), tensor.data() + step, tensor.byte_size() - step) == 0;
}

/// Each element in as many whole bytes as its bits take, the lowest first.
std::string blob(const Tensor& tensor) {
  const int bits = info(tensor.type()).bits;
  const int digits = 2 * ((bits + 7) / 8);
  const uint64_t mask = ~uint64_t{0} >> (64 - bits);
  std::string text(tensor.size() * digits, '0');
  char* next = text.data();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (bits != 8 * tensor.element_bytes() && !is_float(tensor.type()))
      check_fits(tensor.integer(i), tensor.type());
    const uint64_t element = tensor.bits(i) & mask;
    // Within a byte, the high digit comes first.
    for (int digit = 0; digit < digits; ++digit)
      *next++ = "0123456789ABCDEF"[element >> (4 * (digit ^ 1)) & 15];
  }
  return "\"0x" + text + "\"";
}

std::string elements_text(const Tensor& tensor) {
  if (tensor.size() == 0) return "";
  if (tensor.size() > kMostListed && is_splat(tensor)) return element_text(tensor, 0);
  // LLVM 22 and 24 lay out a blob of i1 differently.
  if (tensor.size() > kMostListed && tensor.type() != DType::Bool) return blob(tensor);
  return nested_lists(tensor.shape(), ", ",
                      [&](int64_t index) { return element_text(tensor, index); });
}

/// LLVM reads a block's scale as a double, whose literal needs a point.
std::string scale_text(double scale) {
  return std::isnan(scale) ? "0x7FF8000000000000" : fmt::format("{:#}", scale);
}

/// A constant whose element type is the dialect's own: MXINT8, or a block-scaled one.
std::string typed_elements(const Tensor& tensor) {
  std::string type = mlir_type(tensor.type(), tensor.shape());
  Tensor values = tensor;
  if (is_block_scaled(tensor.type())) {
    const Planes planes = split_planes(tensor);
    values = planes.values;
    std::vector<std::string> scales;
    for (int64_t i = 0; i < planes.scales.size(); ++i)
      scales.push_back(scale_text(planes.scales.number(i)));
    // Before the brackets that end the element type and the tensor.
    type.insert(type.size() - 2, ", {" + join(scales, ", ") + "}");
  }
  const std::string suffix = values.type() == DType::MxInt8 ? "" : " : " + mlir_type(values.type());
  const auto element = [&](int64_t index) { return element_text(values, index) + suffix; };
  return fmt::format("dense<{} : {}>", type, nested_lists(values.shape(), ", ", element));
}

std::string bound_text(double value, DType type) {
  if (type == DType::MxInt8 || is_block_scaled(type))
    throw Unsupported("MLIR has no single number of the type {}", info(type).name);
  const double whole = std::isnan(value) ? 0 : std::clamp(value, -0x1p62, 0x1p62);
  const std::string number =
      element_text(Tensor::of_numbers(type, {}, {is_float(type) ? value : whole}), 0);
  return type == DType::Bool ? number : number + " : " + mlir_type(type);
}

std::string list_text(const Ints& values, DType type, MlirSyntax syntax) {
  for (const int64_t value : values) check_fits(value, type);
  if (syntax == MlirSyntax::Llvm24) return to_string(values);
  return fmt::format("array<{}{}{}>", mlir_type(type), values.empty() ? "" : ": ",
                     join(values, ", "));
}

std::string named(std::string_view name, const std::string& value, MlirSyntax syntax) {
  return syntax == MlirSyntax::Llvm24 ? fmt::format("{}({})", name, value)
                                      : fmt::format("{} = {}", name, value);
}

std::string enum_text(std::string_view name, std::string_view word, MlirSyntax syntax) {
  switch (syntax) {
    case MlirSyntax::Generic: break;
    case MlirSyntax::Llvm22: return fmt::format("{} = {}", name, word);
    case MlirSyntax::Llvm24: return fmt::format("{}<{}>", name, word);
  }
  return fmt::format("{} = #tosa.{}<{}>", name, mlir::enum_kind(name), word);
}

std::string attribute_text(const Attributes& attributes, const AttributeField& field,
                           DType input_type, MlirSyntax syntax) {
  const auto text = [&]<typename T>(T Attributes::*member) -> std::string {
    const T& value = attributes.*member;
    if constexpr (std::is_same_v<T, Ints>) {
      const DType type = member == &Attributes::perms ? DType::Int32 : DType::Int64;
      return named(field.name, list_text(value, type, syntax), syntax);
    } else if constexpr (std::is_same_v<T, DType>) {
      return named(field.name, mlir_type(value), syntax);
    } else if constexpr (std::is_enum_v<T>) {
      if (value != T::Unknown)
        return enum_text(field.name, mlir::enum_word(to_string(attributes, field)), syntax);
      // Producers leave the NaN mode of integers unset.
      if (std::is_same_v<T, NanMode> && !is_float(input_type))
        return enum_text(field.name, "PROPAGATE", syntax);
      throw Unsupported("MLIR has no word for an unknown {}", field.name);
    } else if constexpr (std::is_same_v<T, double>) {
      return named(field.name, bound_text(value, input_type), syntax);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return named(field.name, mlir_string(value), syntax);
    } else if constexpr (std::is_same_v<T, bool>) {
      return named(field.name, value ? "true" : "false", syntax);
    } else {
      check_fits(value, DType::Int32);
      return named(field.name,
                   fmt::format("{}{}", value, syntax == MlirSyntax::Llvm24 ? "" : " : i32"),
                   syntax);
    }
  };
  return std::visit(text, field.member);
}

}  // namespace

std::string mlir::type_of(const Value& value) {
  if (value.type == DType::ShapeValue)
    return fmt::format("!tosa.shape<{}>", element_count(value.shape));
  return value.ranked ? mlir_type(value.type, value.shape)
                      : fmt::format("tensor<*x{}>", mlir_type(value.type));
}

std::string mlir::attributes_of(const Block& block, const Operator& node, MlirSyntax syntax) {
  check_clamp_bounds(block, node);
  std::vector<AttributeField> fields = info(node.op).attributes;
  // LLVM 22 has no such attribute.
  if (node.op == Op::Cast && !node.attributes.input_unsigned) fields.clear();
  // LLVM 24 takes its keywords in one order.
  if (syntax == MlirSyntax::Llvm24)
    std::ranges::stable_sort(
        fields, {}, [](const AttributeField& field) { return field.name == "local_bound"; });
  const DType input_type = node.inputs.empty() ? DType::Int32 : block.values[node.inputs[0]].type;
  std::vector<std::string> all;
  for (const AttributeField& field : fields)
    all.push_back(attribute_text(node.attributes, field, input_type, syntax));
  if (is_constant(node) && !node.outputs.empty() && block.values[node.outputs[0]].data)
    all.push_back(named("values", mlir_elements(block.values[node.outputs[0]].data), syntax));
  if (all.empty()) return "";
  return syntax == MlirSyntax::Llvm24 ? " " + join(all, " ") : " {" + join(all, ", ") + "}";
}

std::string mlir_type(DType type) {
  const std::string_view name = mlir::type_name(type);
  if (name.empty()) throw Unsupported("MLIR has no unknown type");
  return std::string(name);
}

std::string mlir_type(DType type, const Shape& shape) {
  std::string sizes;
  for (const int64_t size : shape) {
    if (size < kUnknownSize) throw Unsupported("MLIR cannot say that a size is {}", size);
    sizes += size == kUnknownSize ? "?x" : fmt::format("{}x", size);
  }
  return fmt::format("tensor<{}{}>", sizes, mlir_type(type));
}

std::string mlir_elements(const Tensor& tensor) {
  if (tensor.type() == DType::MxInt8 || is_block_scaled(tensor.type()))
    return typed_elements(tensor);
  return fmt::format("dense<{}> : {}", elements_text(tensor),
                     mlir_type(tensor.type(), tensor.shape()));
}

std::string mlir_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const bool plain =
        std::isprint(static_cast<unsigned char>(letter)) != 0 && letter != '"' && letter != '\\';
    quoted += plain ? std::string(1, letter)
                    : fmt::format("\\{:02X}", static_cast<unsigned char>(letter));
  }
  return quoted + "\"";
}

}  // namespace tosavec
