#include "tosavec/generator/suite/device_description.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"

namespace tosavec {
namespace {

Lack first_lack(const Graph& graph, const Level& level,
                const std::function<Lack(const OpView&)>& find) {
  Lack first;
  for_each_operator(graph, {level}, [&](const OpView& view) {
    if (!first) first = find(view);
  });
  return first;
}

bool takes_operator(const DeviceDescription& device, Op op) {
  return device.ops.empty() || device.ops.contains(op);
}

bool takes_row(const DeviceDescription& device, Op op, const TypeRow& row) {
  const auto only = device.rows.find(op);
  return only == device.rows.end() || only->second.contains(&row);
}

/// Unlike OpView::is_constant(), also in a draft, whose constants have no data yet.
bool is_made_by_constant(const OpView& view, size_t index) {
  return view.constants != nullptr ? (*view.constants)[view.node.inputs[index]]
                                   : view.is_constant(index);
}

Lack lacking_operator(const DeviceDescription& device, const OpView& view) {
  const Op op = view.node.op;
  const OperatorInfo& entry = info(op);
  // Constants come with the operators that read them.
  if (!is_constant(view.node) && !takes_operator(device, op))
    return fmt::format("the device lacks {}", entry.name);
  if (device.rows.contains(op)) {
    const TypeRow* row = find_type_row(view);
    if (row != nullptr && !takes_row(device, op, *row))
      return fmt::format("the device lacks {} {}", entry.name, to_string(*row));
  }
  for (size_t i = 0; i < view.node.inputs.size(); ++i) {
    if (device.constant_inputs.contains({op, i}) && !is_made_by_constant(view, i))
      return fmt::format("the device needs a constant {} in {}", entry.input(i).name, entry.name);
  }
  return std::nullopt;
}

Lack lacking_feature(const DeviceDescription& device, const OpView& view) {
  if (device.features == feature::kAll) return std::nullopt;
  const Features needs = needed_features(view);
  if (satisfies(device.features, needs)) return std::nullopt;
  return "the device lacks one of " + join(feature_names(needs), ", ");
}

Lack passed_limit(const OpView& view) {
  for (const Rule* rule : broken_rules(view)) {
    if (rule->kind == Rule::Kind::LevelCheck || rule->name == rule::kMaxNesting)
      return fmt::format("it is past the device's {}", rule->name);
  }
  return std::nullopt;
}

bool has_wanted_type(const DeviceDescription& device, const std::vector<DType>& types) {
  return device.dtypes.empty() ||
         std::ranges::any_of(types, [&](DType type) { return device.dtypes.contains(type); });
}

/// True if some type row that the device runs has the type.
bool knows_type(const DeviceDescription& device, DType type) {
  if (type == DType::ShapeValue) return true;
  for (const OperatorInfo& entry : all_operators()) {
    for (const TypeRow& row : entry.rows) {
      if (std::ranges::count(row.types, type) > 0 && claims_row(device, entry.op, row)) return true;
    }
  }
  return false;
}

bool limits_types(const DeviceDescription& device) {
  return device.features != feature::kAll || !device.dtypes.empty() || !device.rows.empty();
}

}  // namespace

bool claims_row(const DeviceDescription& device, Op op, const TypeRow& row) {
  return takes_operator(device, op) && takes_row(device, op, row) &&
         satisfies(device.features, row.needs) &&
         (row.types.empty() || has_wanted_type(device, row.types));
}

Lack lacking_operator(const DeviceDescription& device, const Graph& graph) {
  if (device.ops.empty() && device.rows.empty() && device.constant_inputs.empty())
    return std::nullopt;
  const std::vector<Operator>& operators = graph.main().operators;
  if (!operators.empty() && std::ranges::all_of(operators, is_constant) &&
      !takes_operator(device, operators[0].op))
    return fmt::format("the device lacks {}", info(operators[0].op).name);
  return first_lack(graph, kLevelNone,
                    [&](const OpView& view) { return lacking_operator(device, view); });
}

Lack lacking_size(const DeviceDescription& device, const Graph& graph) {
  for (const Block& block : graph.blocks) {
    for (const Value& value : block.values) {
      if (value.type == DType::ShapeValue || value.shape.empty()) continue;
      if (element_count(value.shape) > device.max_elements)
        return "it is past the device's max_elements";
      if (std::ranges::max(value.shape) > device.max_dimension)
        return "it is past the device's max_dimension";
    }
  }
  return device.level == kLevelNone ? std::nullopt : first_lack(graph, device.level, passed_limit);
}

Lack lacking_feature(const DeviceDescription& device, const Graph& graph) {
  if (device.features == feature::kAll) return std::nullopt;
  return first_lack(graph, kLevelNone,
                    [&](const OpView& view) { return lacking_feature(device, view); });
}

std::vector<DType> types_of(const OpView& view) {
  const TypeRow* row = find_type_row(view);
  if (row != nullptr && !row->types.empty()) return row->types;
  std::vector<DType> types;
  // COND_IF's first operand is its condition, which says nothing of the data.
  const size_t first = view.node.op == Op::CondIf ? 1 : 0;
  for (size_t i = first; i < view.node.inputs.size(); ++i) types.push_back(view.in(i).type);
  for (size_t i = 0; i < view.node.outputs.size(); ++i) types.push_back(view.out(i).type);
  return types;
}

bool is_wholly_within(const DeviceDescription& device, const OpView& view) {
  if (lacking_operator(device, view) || lacking_feature(device, view)) return false;
  if (!limits_types(device) || is_constant(view.node)) return true;
  const std::vector<DType> types = types_of(view);
  return has_wanted_type(device, types) &&
         std::ranges::all_of(types, [&](DType type) { return knows_type(device, type); });
}

bool is_wholly_within(const DeviceDescription& device, const Graph& graph) {
  if (lacking_size(device, graph) || lacking_operator(device, graph)) return false;
  if (!limits_types(device)) return true;
  // A change that breaks a rule may leave a tensor that no operator's row speaks for.
  for (const Block& block : graph.blocks) {
    for (const Value& value : block.values) {
      if (!knows_type(device, value.type)) return false;
    }
  }
  const bool only_constants = std::ranges::all_of(graph.main().operators, is_constant);
  bool within = true;
  for_each_operator(graph, {}, [&](const OpView& view) {
    within = within && is_wholly_within(device, view) &&
             (!only_constants || has_wanted_type(device, types_of(view)));
  });
  return within;
}

}  // namespace tosavec
