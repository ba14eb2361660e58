#include "tosavec/core/validate.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "tosavec/core/error.h"
#include "tosavec/core/graphs/operator_checks.h"
#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/graphs/shape_folding.h"
#include "tosavec/core/unknown_sizes.h"

namespace tosavec {
namespace {

using Kind = Verdict::Kind;

/// The deepest nesting at which each block is entered. Recursion counts as past every level.
std::vector<int64_t> nesting_depths(const Graph& graph) {
  std::vector<int64_t> depths(graph.blocks.size());
  if (graph.blocks.size() == 1 &&
      std::ranges::none_of(graph.main().operators, [](const Operator& node) {
        return node.op == Op::CondIf || node.op == Op::WhileLoop;
      })) {
    return depths;
  }
  std::set<size_t> frontier{0};
  for (int64_t depth = 1; depth <= kLevelNone.max_nesting && !frontier.empty(); ++depth) {
    std::set<size_t> entered;
    for (const size_t index : frontier) {
      for (const Operator& node : graph.blocks[index].operators) {
        const Attributes& attrs = node.attributes;
        if (node.op != Op::CondIf && node.op != Op::WhileLoop) continue;
        for (const std::string* name : node.op == Op::CondIf
                                           ? std::array{&attrs.then_graph, &attrs.else_graph}
                                           : std::array{&attrs.cond_graph, &attrs.body_graph}) {
          if (const Block* block = graph.find_block(*name))
            entered.insert(block - graph.blocks.data());
        }
      }
    }
    for (const size_t index : entered) depths[index] = depth;
    frontier = std::move(entered);
  }
  return depths;
}

Verdict check_variables(const Graph& graph) {
  std::map<std::string_view, const Value*> first_seen;
  std::set<std::string_view> declared;
  for (const Block& block : graph.blocks) {
    for (const Value& value : block.values) {
      if (value.variable.empty()) continue;
      const Value* first = first_seen.emplace(value.variable, &value).first->second;
      if (first->type != value.type || first->shape != value.shape) {
        return {Kind::Unpredictable, "VariableMismatch",
                fmt::format("variable '{}'", value.variable)};
      }
    }
    for (const Operator& node : block.operators) {
      if (node.op != Op::Variable) continue;
      const std::string& name = block.values[node.outputs[0]].variable;
      if (!declared.insert(name).second) {
        return {Kind::Unpredictable, "VariableDeclaredTwice", fmt::format("variable '{}'", name)};
      }
    }
  }
  return {};
}

}  // namespace

std::vector<const Rule*> broken_rules(const OpView& view) {
  std::vector<const Rule*> broken;
  const bool has_row = find_type_row(view) != nullptr;
  for (const Rule& rule : info(view.node.op).rules) {
    if (rule.on_types && has_row) continue;
    if (!rule.broken || !rule.releases.contain(view.release()) || !rule.broken(view)) continue;
    broken.push_back(&rule);
    if (rule.structural) break;
  }
  return broken;
}

Verdict validate(const OpView& view) {
  // A shape that was an attribute in an older file has a CONST_SHAPE here.
  if (!info(view.node.op).releases.contain(view.release()) && view.node.op != Op::ConstShape) {
    return {Kind::Error, "OperatorNotInVersion", describe(view), view.node.op};
  }
  const std::vector<const Rule*> broken = broken_rules(view);
  if (broken.empty()) return {};
  // Unpredictable overrides error. But a dimension below 1 is mostly what an error implies, as with
  // an empty SLICE, and the pseudocode never touches such a tensor.
  const auto precedence = [](const Rule* rule) {
    if (rule->kind == Rule::Kind::LevelCheck) return 0;
    if (rule->kind == Rule::Kind::ErrorIf) return 2;
    return rule->name == rule::kDimensionSmallerOne ? 3 : 1;
  };
  const Rule* first = std::ranges::min(broken, {}, precedence);
  return {first->kind == Rule::Kind::ErrorIf ? Kind::Error : Kind::Unpredictable,
          std::string(first->name), describe(view), view.node.op};
}

Verdict validate(const Graph& graph, const Device& device) {
  if (has_unknown_sizes(graph))
    throw Unsupported("a graph has no verdict until its sizes are known");
  Verdict worst;
  for_each_operator(graph, device, [&](const OpView& view) {
    if (worst.kind == Kind::Unpredictable) return;
    Verdict verdict = validate(view);
    if (verdict.kind > worst.kind) worst = std::move(verdict);
  });
  for (const Block& block : graph.blocks) {
    if (worst.valid()) worst = validate_wiring(block, graph.version.release());
  }
  return worst.valid() ? check_variables(graph) : worst;
}

std::vector<bool> find_constants(const Block& block) {
  std::vector<bool> constants(block.values.size());
  for (const Operator& node : block.operators) {
    if (!is_constant(node)) continue;
    for (const ValueId id : node.outputs) constants[id] = block.values[id].variable.empty();
  }
  return constants;
}

void for_each_operator(const Graph& graph, const Device& device,
                       const std::function<void(const OpView&)>& visit) {
  const std::vector<int64_t> depths = nesting_depths(graph);
  for (size_t index = 0; index < graph.blocks.size(); ++index) {
    const Block& block = graph.blocks[index];
    const std::vector<bool> constants = find_constants(block);
    const std::vector<Tensor> folded = fold_shapes(graph, block, device.level, constants);
    for (const Operator& node : block.operators)
      visit({graph, block, node, device, {}, &constants, depths[index], &folded});
  }
}

Features needed_features(const Graph& graph) {
  Features profiles = feature::kProfiles;
  Features extensions = 0;
  for_each_operator(graph, {}, [&](const OpView& view) {
    const Features needs = needed_features(view);
    profiles &= needs;
    extensions |= needs & feature::kExtensions;
  });
  return (profiles != 0 ? profiles : feature::kProfiles) | extensions;
}

}  // namespace tosavec
