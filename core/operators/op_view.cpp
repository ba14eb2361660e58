#include "tosavec/core/operators/op_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "tosavec/core/operators/table.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

constexpr int64_t kMostElementsShown = 8;
constexpr size_t kMostOperandsShown = 8;

std::string describe_value(const Value& value, const Tensor* data) {
  if (!value.declared) return fmt::format("'{}' (not declared)", value.name);
  std::string text = fmt::format("'{}' {}", value.name, describe(value.type, value.shape));
  if (data == nullptr || data->size() > kMostElementsShown) return text;
  std::vector<std::string> elements;
  for (int64_t i = 0; i < data->size(); ++i) elements.push_back(data->text(i));
  return fmt::format("{} = {{{}}}", text, join(elements, ", "));
}

const Tensor* folded_input(const OpView& view, size_t index) {
  if (view.folded == nullptr || view.folded->empty()) return nullptr;
  const Tensor& shape = (*view.folded)[view.node.inputs[index]];
  return shape ? &shape : nullptr;
}

}  // namespace

bool OpView::is_constant(size_t index) const {
  if (folded_input(*this, index) != nullptr) return true;
  return in(index).data && (constants == nullptr || (*constants)[node.inputs[index]]);
}

const Tensor* OpView::known(size_t index) const {
  if (!running.empty()) return &running[index];
  if (const Tensor* shape = folded_input(*this, index)) return shape;
  return is_constant(index) ? &in(index).data : nullptr;
}

std::optional<double> OpView::scalar(size_t index) const {
  const Tensor* tensor = known(index);
  if (tensor == nullptr || tensor->size() == 0) return std::nullopt;
  return tensor->number(0);
}

Ints OpView::shape_values(size_t index) const {
  const Tensor* tensor = known(index);
  Ints values = tensor != nullptr ? tensor->integers() : Ints{};
  for (int64_t& value : values) value = std::clamp(value, -(int64_t{1} << 31), int64_t{1} << 31);
  return values;
}

std::string describe(const OpView& view) {
  const OperatorInfo& entry = info(view.node.op);
  std::vector<std::string> arguments;
  for (size_t i = 0; i < std::min(view.node.inputs.size(), kMostOperandsShown); ++i) {
    arguments.push_back(describe_value(view.in(i), view.known(i)));
  }
  if (view.node.inputs.size() > kMostOperandsShown) {
    arguments.push_back(fmt::format("... {} inputs", view.node.inputs.size()));
  }
  for (const AttributeField& field : entry.attributes_in(view.release())) {
    arguments.push_back(fmt::format("{}={}", field.name, to_string(view.attrs(), field)));
  }
  std::vector<std::string> results;
  for (size_t i = 0; i < std::min(view.node.outputs.size(), kMostOperandsShown); ++i) {
    results.push_back(describe_value(view.out(i), nullptr));
  }
  return fmt::format("{}({}) -> ({})", entry.name, join(arguments, ", "), join(results, ", "));
}

}  // namespace tosavec
