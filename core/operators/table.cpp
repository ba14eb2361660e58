#include "tosavec/core/operators/table.h"

#include <algorithm>

#include "tosavec/core/operators/entries.h"
#include "tosavec/core/text.h"

namespace tosavec {

bool TypeRow::exists_in(Release release) const {
  return releases.contain(release) && std::ranges::all_of(types, [=](DType type) {
           return info(type).releases.contain(release);
         });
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
          layout_operators, resize_operator, conversions, graph_operators}) {
      for (OperatorInfo& entry : family()) {
        entry.group = folder_name(entry.family);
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
