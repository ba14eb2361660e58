#include "tosavec/core/operators/table.h"

#include <algorithm>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/operators/entries.h"
#include "tosavec/core/text.h"

namespace tosavec {

bool TypeRow::exists_in(Release release) const {
  return releases.contain(release) && std::ranges::all_of(types, [=](DType type) {
           return info(type).releases.contain(release);
         });
}

bool TypeRow::has(const Operand& operand) const {
  return operand.form != Operand::Form::Optional || operand.optional_column < std::ssize(types);
}

DType TypeRow::type_of(const Operand& operand) const {
  const bool is_longer =
      operand.optional_column >= 0 && operand.optional_column < std::ssize(types);
  const int column = is_longer ? operand.optional_column : operand.column;
  if (column < 0) return operand.fixed_type;
  const bool is_zero_point = operand.role == Operand::Role::InputZeroPoint ||
                             operand.role == Operand::Role::WeightZeroPoint;
  return is_zero_point && is_block_scaled(types[column]) ? DType::Fp32 : types[column];
}

Ranks Operand::ranks_in(Release release) const {
  return other_ranks && other_ranks->releases.contain(release) ? *other_ranks : ranks;
}

std::string to_string(const TypeRow& row) {
  std::vector<std::string> names;
  for (const DType type : row.types) names.emplace_back(info(type).short_name);
  return names.empty() ? "any" : join(names, ",");
}

std::string_view to_string(Rule::Kind kind) {
  if (kind == Rule::Kind::ErrorIf) return "ERROR_IF";
  return kind == Rule::Kind::LevelCheck ? "LEVEL_CHECK" : "REQUIRE";
}

std::vector<AttributeField> OperatorInfo::attributes_in(Release release) const {
  std::vector<AttributeField> fields = attributes;
  std::erase_if(fields,
                [=](const AttributeField& field) { return !field.releases.contain(release); });
  return fields;
}

Shape OperatorInfo::output_shape(size_t index, const Shape& inferred) const {
  return output(index).role == Operand::Role::Scale ? scale_shape(inferred) : inferred;
}

bool OperatorInfo::has_input(Operand::Role role) const { return position_of(role) < inputs.size(); }

size_t OperatorInfo::position_of(Operand::Role role) const {
  return std::ranges::find(inputs, role, &Operand::role) - inputs.begin();
}

const Operand& OperatorInfo::input(size_t index) const {
  return inputs[std::min(index, inputs.size() - 1)];
}

const Operand& OperatorInfo::output(size_t index) const {
  return outputs[std::min(index, outputs.size() - 1)];
}

std::span<const OperatorInfo> all_operators() {
  static const std::vector<OperatorInfo> table = [] {
    using namespace entries;
    Entries all(kOpCount);
    for (const auto family :
         {convolutions, pools, matrix_operators, elementwise_operators, reductions,
          layout_operators, indexed_operators, resize_operator, conversions, graph_operators,
          block_scaled_operators, shape_operators}) {
      for (OperatorInfo& entry : family()) {
        add_signature_rules(entry);
        all[static_cast<size_t>(entry.op)] = std::move(entry);
      }
    }
    return all;
  }();
  return table;
}

const OperatorInfo& info(Op op) { return all_operators()[static_cast<size_t>(op)]; }

std::vector<const Rule*> distinct_rules(const OperatorInfo& entry, Release release) {
  std::vector<const Rule*> rules;
  for (const Rule& rule : entry.rules) {
    if (rule.releases.contain(release) && std::ranges::count(rules, rule.name, &Rule::name) == 0)
      rules.push_back(&rule);
  }
  return rules;
}

std::optional<Op> find_operator(std::string_view name) {
  const auto table = all_operators();
  const auto found = std::ranges::find(table, to_upper(name), &OperatorInfo::name);
  return found == table.end() ? std::nullopt : std::optional(found->op);
}

bool is_level_check(std::string_view rule) {
  return !rule.empty() && std::ranges::any_of(all_operators(), [&](const OperatorInfo& entry) {
    return std::ranges::any_of(entry.rules, [&](const Rule& own) {
      return own.name == rule && own.kind == Rule::Kind::LevelCheck;
    });
  });
}

}  // namespace tosavec
