#include <algorithm>
#include <cmath>

#include "tosavec/core/formats/json.h"
#include "tosavec/core/formats/nested_lists.h"
#include "tosavec/core/formats/numpy_types.h"
#include "tosavec/core/formats/tensor_file.h"

namespace tosavec {
namespace {

/// Python writes NaN and infinities as bare words, which JSON lacks. Quoted, they parse.
std::string quote_special_values(std::string_view text) {
  std::string quoted;
  size_t copied = 0;
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] != 'N' && text[i] != 'I') continue;
    const size_t start = text[i] == 'I' && text[i - 1] == '-' && i > 1 ? i - 1 : i;
    const std::string_view word = text[i] == 'N' ? "NaN" : start < i ? "-Infinity" : "Infinity";
    if (std::string_view("[,: \t\r\n").find(text[start - 1]) == std::string_view::npos ||
        !text.substr(start).starts_with(word))
      continue;
    quoted += fmt::format("{}\"{}\"", text.substr(copied, start - copied), word);
    copied = start + word.size();
    i = copied - 1;
  }
  quoted += text.substr(copied);
  return quoted;
}

/// Most of a file of Arm's is indentation, which the parser is slow to pass.
std::string without_indentation(std::string_view text) {
  std::string rest;
  while (!text.empty()) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size()) + 1);
    rest += line;
    text.remove_prefix(line.size());
  }
  return rest;
}

Json parse_with_special_values(std::string_view text) try {
  return parse_json(quote_special_values(without_indentation(text)));
} catch (const Error&) {
  // So that the error names the place in the file.
  return parse_json(quote_special_values(text));
}

bool store(const Json& element, Tensor& tensor, int64_t index) {
  if (element.is_boolean() && tensor.type() == DType::Bool) {
    tensor.set_integer(index, element.get<bool>() ? 1 : 0);
  } else if (!is_float(tensor.type()) && element.is_number_float()) {
    // Some writers give whole numbers a point.
    const auto number = element.get<double>();
    return number == std::trunc(number) && std::abs(number) <= 0x1p53 &&
           store(static_cast<int64_t>(number), tensor, index);
  } else if (!is_float(tensor.type())) {
    if (!element.is_number_integer() ||
        (element.is_number_unsigned() && element.get<uint64_t>() > INT64_MAX) ||
        !integer_range(tensor.type()).contains(element.get<int64_t>())) {
      return false;
    }
    tensor.set_integer(index, element.get<int64_t>());
  } else if (element.is_number()) {
    if (!is_in_range(tensor.type(), element.get<double>())) return false;
    tensor.set_number(index, element.get<double>());
  } else if (element == "NaN" || element == "Infinity" || element == "-Infinity") {
    const double special = std::stod(element.get<std::string>());
    if (!is_in_range(tensor.type(), special)) return false;
    tensor.set_number(index, special);
  } else {
    return false;
  }
  return true;
}

void flatten(const Json& node, std::span<const int64_t> shape, std::vector<const Json*>& elements) {
  if (shape.empty()) return elements.push_back(&node);
  if (!node.is_array() || std::ssize(node) != shape.front()) {
    throw Error("'data' is ragged: after {} elements comes a row that is not {} long",
                elements.size(), shape.front());
  }
  for (const Json& child : node) flatten(child, shape.subspan(1), elements);
}

std::string element_text(const Tensor& tensor, int64_t index) {
  if (tensor.type() == DType::Bool) return tensor.integer(index) != 0 ? "true" : "false";
  if (!is_float(tensor.type())) return std::to_string(tensor.integer(index));
  const double value = tensor.number(index);
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  // With a point or an exponent, so that -0 is not read as the integer 0.
  return Json(value).dump();
}

}  // namespace

Tensor parse_json_tensor(std::string_view text) {
  const Json json = parse_with_special_values(text);
  if (!json.is_object() || !json.contains("type") || !json.contains("data"))
    throw Error("a JSON tensor needs 'type' and 'data'");
  const auto name = get_or<std::string>(json, "type");
  const bool wide_unsigned = name == "uint32" || name == "uint64";
  const auto* const known =
      std::ranges::find(kNumpyTypes, wide_unsigned ? "int64" : name, &NumpyType::name);
  if (known == kNumpyTypes.end()) throw Error("the element type '{}' is not supported", name);

  Shape shape;
  for (const Json* node = &json["data"]; node->is_array(); node = &node->front()) {
    if (shape.emplace_back(std::ssize(*node)) == 0) break;
  }
  std::vector<const Json*> elements;
  flatten(json["data"], shape, elements);
  Tensor tensor(known->type, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (!store(*elements[i], tensor, i)) {
      throw Error("element {} is {}, which is not of type {}", to_string(position_of(shape, i)),
                  elements[i]->dump().substr(0, 40), name);
    }
  }
  return tensor;
}

std::string serialize_json_tensor(const Tensor& typed) {
  const Tensor tensor = typed.reinterpreted(numpy_storage(typed.type()));
  std::string text = fmt::format("{{\"type\": \"{}\", \"data\":\n", numpy_type(tensor.type()).name);
  text += nested_lists(tensor.shape(), ",\n",
                       [&](int64_t index) { return element_text(tensor, index); });
  return text + "}\n";
}

}  // namespace tosavec
