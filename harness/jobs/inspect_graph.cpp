#include "tosavec/harness/jobs/inspect_graph.h"

#include <algorithm>
#include <map>

#include "tosavec/core/validate.h"

namespace tosavec {
namespace {

Json describe_value(const Value& value) {
  return {{"name", value.name},
          {"type", info(value.type).name},
          {"shape", value.ranked ? Json(value.shape) : Json()}};
}

Json describe_values(const Block& block, const ValueIds& ids) {
  Json values = Json::array();
  for (const ValueId id : ids) values.push_back(describe_value(block.values[id]));
  return values;
}

Json describe_variables(const Graph& graph) {
  std::map<std::string, const Value*> by_name;
  for (const Block& block : graph.blocks) {
    for (const Value& value : block.values) {
      if (!value.variable.empty()) by_name.emplace(value.variable, &value);
    }
  }
  Json variables = Json::array();
  for (const auto& [name, value] : by_name) {
    variables.push_back(describe_value(*value));
    variables.back()["name"] = name;
  }
  return variables;
}

std::map<std::string, int64_t> count_operators(const Graph& graph) {
  std::map<std::string, int64_t> counts;
  for (const Block& block : graph.blocks) {
    for (const Operator& node : block.operators) ++counts[std::string(info(node.op).name)];
  }
  return counts;
}

size_t constant_bytes(const Graph& graph) {
  size_t bytes = 0;
  for (const Block& block : graph.blocks) {
    for (const Value& value : block.values) bytes += value.data.byte_size();
  }
  return bytes;
}

bool has_unknown_shapes(const Graph& graph) {
  return std::ranges::any_of(graph.blocks, [](const Block& block) {
    return std::ranges::any_of(block.values, [](const Value& value) {
      return !value.ranked || std::ranges::count(value.shape, kUnknownSize) > 0;
    });
  });
}

bool fits(const Graph& graph, const Level& level) {
  bool fits_all = true;
  for_each_operator(graph, {level}, [&](const OpView& view) {
    for (const Rule* rule : broken_rules(view)) fits_all &= rule->kind != Rule::Kind::LevelCheck;
  });
  return fits_all;
}

/// Null if the graph fits no level.
Json needed_level(const Graph& graph) {
  if (fits(graph, kLevel8K)) return "8K";
  return fits(graph, kLevelNone) ? Json("none") : Json();
}

/// needed_features() names both profiles where either will do, and also where both are needed.
bool needs_both_profiles(const Graph& graph) {
  Features common = feature::kProfiles;
  for_each_operator(graph, {}, [&](const OpView& view) { common &= needed_features(view); });
  return common == 0;
}

}  // namespace

Json inspect_graph(const Graph& graph) {
  const Block& main = graph.main();
  const Features needs = needed_features(graph);
  Json report{{"version", to_string(graph.version)},
              {"draft", graph.version.draft},
              {"inputs", describe_values(main, main.inputs)},
              {"outputs", describe_values(main, main.outputs)},
              {"variables", describe_variables(graph)},
              {"operators", count_operators(graph)},
              {"constant_bytes", constant_bytes(graph)},
              {"profiles", feature_names(needs & feature::kProfiles)},
              {"needs_both_profiles", needs_both_profiles(graph)},
              {"extensions", feature_names(needs & feature::kExtensions)},
              {"level", nullptr},
              {"verdict", nullptr},
              {"warnings", graph.warnings}};
  // These two wait for the shapes of the inputs.
  if (has_unknown_shapes(graph)) return report;
  report["level"] = needed_level(graph);
  const Verdict verdict = validate(graph, {kLevelNone});
  report["verdict"] = to_string(verdict.kind);
  if (!verdict.valid()) {
    report["rule"] = verdict.rule;
    report["detail"] = verdict.detail;
  }
  return report;
}

}  // namespace tosavec
