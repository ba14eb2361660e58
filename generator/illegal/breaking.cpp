#include "tosavec/generator/illegal/breaking.h"

#include <algorithm>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/validate.h"
#include "tosavec/executor/executor.h"
#include "tosavec/generator/illegal/mutations.h"

namespace tosavec {
namespace {

/// Tells how well a changed graph breaks the wanted rule.
class RuleCheck {
 public:
  RuleCheck(size_t subject, const Verdict& wanted, const Level& level)
      : subject_(subject), wanted_(wanted), device_{level} {}

  /// Broken::No unless the graph does better than `to_beat`.
  [[nodiscard]] Broken operator()(const Graph& graph, Broken to_beat) const {
    const Operator& node = graph.main().operators[subject_];
    const std::vector<bool> constants = find_constants(graph.main());
    const std::vector<const Rule*> rules =
        broken_rules({graph, graph.main(), node, device_, {}, &constants});
    const auto named = std::ranges::count(rules, wanted_.rule, &Rule::name);
    const bool may_break_later = rules.empty() && shows_later(node);
    if (named == 0 && !may_break_later) return Broken::No;
    const Broken result = named == std::ssize(rules) ? Broken::Alone : Broken::WithOthers;
    return result > to_beat && holds_in_file(graph) ? result : Broken::No;
  }

  [[nodiscard]] bool depends_on_data(const Operator& node) const {
    return std::ranges::any_of(info(node.op).rules, [&](const Rule& rule) {
      return rule.name == wanted_.rule && !rule.broken;
    });
  }

 private:
  /// Whether the rule shows only when the graph runs, or in a subgraph.
  [[nodiscard]] bool shows_later(const Operator& node) const {
    return depends_on_data(node) || wanted_.rule == rule::kMaxNesting;
  }

  /// Whether the graph gets the wanted verdict after it is written and read again.
  [[nodiscard]] bool holds_in_file(Graph graph) const {
    try {
      const Tensors inputs = take_inputs(graph);
      const Graph stored = parse_graph(serialize_graph(graph, Encoding::Binary), Encoding::Binary);
      const Verdict verdict = Executor().run(stored, inputs, {device_}).verdict;
      // An operand's CONST may pass the same limit first. Older suites keep such tests.
      const Op op = graph.main().operators[subject_].op;
      const bool must_be_its_own =
          graph.version.release() >= kDraft && wanted_.kind == Verdict::Kind::Unpredictable;
      if (must_be_its_own && verdict.op.value_or(op) != op) return false;
      return verdict.kind == wanted_.kind && verdict.rule == wanted_.rule;
    } catch (const Error&) {
      return false;
    }
  }

  size_t subject_;
  const Verdict& wanted_;
  Device device_;
};

}  // namespace

Broken break_rule(Graph& graph, size_t subject, const Verdict& wanted, const Level& level,
                  uint64_t variation) {
  const RuleCheck check(subject, wanted, level);
  const Broken already = check(graph, Broken::No);
  // Only the space can nest deeper. A mutation could just keep the graph from running, and so from
  // showing that the deep branch is not taken.
  if (already != Broken::No || wanted.rule == rule::kMaxNesting) return already;
  const Operator& node = graph.main().operators[subject];
  const Mutations mutations =
      check.depends_on_data(node) ? data_mutations(graph, node) : structure_mutations(graph, node);
  Broken best = Broken::No;
  Graph best_graph;
  Graph changed;
  for (size_t i = 0; i < mutations.size() && best != Broken::Alone; ++i) {
    changed = graph;
    Operator& changed_node = changed.main().operators[subject];
    mutations[(variation + i) % mutations.size()](changed, changed_node);
    for (const bool reinfer : {false, true}) {
      if (reinfer) reinfer_outputs(changed, changed_node);
      const Broken broken = check(changed, best);
      if (broken <= best) continue;
      best = broken;
      best_graph = changed;
    }
  }
  if (best != Broken::No) graph = std::move(best_graph);
  return best;
}

}  // namespace tosavec
