#include "tosavec/harness/judge/graph/estimate_walk.h"

#include <algorithm>
#include <map>
#include <utility>

#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/graphs/checked_graph.h"
#include "tosavec/core/graphs/operator_checks.h"
#include "tosavec/core/graphs/shape_folding.h"
#include "tosavec/core/validate.h"

namespace tosavec {
namespace {

/// Conditions of one walk that may go either way. Each doubles the work that follows it.
constexpr int kMostOpenConditions = 12;

/// What a tensor may be if `condition` picks between `if_true` and `if_false`.
Estimate join(const Estimate& condition, const Estimate& if_true, const Estimate& if_false) {
  oracle::Ranges ranges = if_true.all_ranges();
  const oracle::Ranges others = if_false.all_ranges();
  for (size_t i = 0; i < ranges.size(); ++i) ranges[i].add(others[i]);

  return {.value = (condition.value.integer(0) != 0 ? if_true : if_false).value,
          .exact = false,
          .given = false,
          .may_be_wider = if_true.may_be_wider || if_false.may_be_wider,
          .ranges = std::make_shared<const oracle::Ranges>(std::move(ranges))};
}

class EstimateWalk {
 public:
  EstimateWalk(const Graph& graph, const Device& device, const WalkSteps& steps)
      : graph_(graph), device_(device), steps_(steps), is_legal_(validate(graph, device).valid()) {
    for (const Block& block : graph.blocks) {
      plans_.emplace_back(graph, block, device.level);
      for (const Value& value : block.values) {
        if (!value.variable.empty() && value.data)
          variables_.emplace(value.variable, Estimate{value.data});
      }
    }
  }

  Estimates run_block(const Block& block, Estimates inputs) {
    const bool is_entry = &block == &graph_.main();
    if (!is_legal_) stop_unless_valid(validate_wiring(block, graph_.version.release()));
    const CheckedGraph::Plan& plan = plans_[&block - graph_.blocks.data()];
    Estimates live(block.values.size());
    std::vector<int64_t> readers_left = plan.readers;

    const auto store = [&](const ValueIds& ids, Estimates estimates) {
      // Those of an operator that is not needed are empty.
      estimates.resize(ids.size());
      for (size_t i = 0; i < ids.size(); ++i) {
        const std::string& variable = block.values[ids[i]].variable;
        if (is_entry && variable.empty()) steps_.made(ids[i], estimates[i]);
        if (!estimates[i].value) continue;
        (variable.empty() ? live[ids[i]] : variables_[variable]) = std::move(estimates[i]);
      }
    };
    const auto load = [&](const ValueIds& ids) {
      Estimates estimates;
      for (const ValueId id : ids) {
        const std::string& variable = block.values[id].variable;
        estimates.push_back(variable.empty() ? live[id] : read_variable(variable));
        if (--readers_left[id] == 0) live[id] = {};
      }
      return estimates;
    };

    store(block.inputs, std::move(inputs));
    ++depth_;
    size_t done = 0;
    for (const size_t index : plan.order) {
      check_stop();
      if (is_entry) report_operator_progress(done++, plan.order.size());
      const Operator& node = block.operators[index];
      Estimates operands = load(node.inputs);
      const bool is_needed = !is_entry || steps_.needed.empty() || steps_.needed[index];
      store(node.outputs,
            is_needed ? run_operator(block, plan, node, std::move(operands)) : Estimates{});
    }
    --depth_;
    return load(block.outputs);
  }

 private:
  static void stop_unless_valid(Verdict verdict) {
    if (!verdict.valid()) throw NotValid{std::move(verdict)};
  }

  Estimate read_variable(const std::string& name) {
    const auto found = variables_.find(name);
    if (found != variables_.end()) return found->second;
    throw NotValid{{Verdict::Kind::Unpredictable, rule::kVariableNotWritten,
                    fmt::format("variable '{}'", name)}};
  }

  Estimates run_operator(const Block& block, const CheckedGraph::Plan& plan, const Operator& node,
                         Estimates inputs) {
    Tensors values;
    for (const Estimate& input : inputs) values.push_back(input.value);
    const OpView view{graph_, block,           node,       device_,
                      values, &plan.constants, depth_ - 1, &plan.folded};
    if (!is_legal_ || has_late_parameter(view)) stop_unless_valid(validate(view));
    if (is_folded(node.op, view.release())) {
      Estimates shapes;
      for (const Tensor& shape : folded_outputs(view)) shapes.push_back({shape});
      return shapes;
    }
    const Attributes& attrs = node.attributes;
    switch (node.op) {
      case Op::Const:
      case Op::ConstShape: return {{view.out().data}};
      case Op::Variable: return {};
      case Op::Identity:
      case Op::VariableRead:
      case Op::VariableWrite: return inputs;
      case Op::CondIf: {
        const Estimates arguments(inputs.begin() + 1, inputs.end());
        return branch(
            inputs[0], [&] { return run_block(*graph_.find_block(attrs.then_graph), arguments); },
            [&] { return run_block(*graph_.find_block(attrs.else_graph), arguments); });
      }
      case Op::WhileLoop: return run_loop(attrs, std::move(inputs));
      case Op::Custom: throw no_handler(attrs);
      default: break;
    }
    try {
      return steps_.compute(view, inputs);
    } catch (const RequireFailure& failure) {
      throw NotValid{{Verdict::Kind::Unpredictable, failure.what(), describe(view), node.op}};
    }
  }

  Estimates run_loop(const Attributes& attrs, Estimates state) {
    const Block& body = *graph_.find_block(attrs.body_graph);
    bool in_doubt = false;
    while (true) {
      const Estimate condition = run_block(*graph_.find_block(attrs.cond_graph), state)[0];
      if (condition.ranges && !condition.ranges->front().is_single()) {
        return branch(
            condition, [&] { return run_loop(attrs, run_block(body, state)); },
            [&] { return state; });
      }
      in_doubt |= is_in_doubt(condition);
      if (condition.value.integer(0) == 0) break;
      count_iteration(iterations_);
      state = run_block(body, std::move(state));
    }
    if (in_doubt) doubt(state);
    return state;
  }

  Estimates branch(const Estimate& condition, const std::function<Estimates()>& if_true,
                   const std::function<Estimates()>& if_false) {
    if (!condition.ranges || condition.ranges->front().is_single()) {
      Estimates results = condition.value.integer(0) != 0 ? if_true() : if_false();
      if (is_in_doubt(condition)) doubt(results);
      return results;
    }
    if (++open_conditions_ > kMostOpenConditions) throw TooManyPaths{};
    const std::map<std::string, Estimate> before = variables_;
    Estimates results = if_true();
    const std::map<std::string, Estimate> after_true = std::exchange(variables_, before);
    const Estimates others = if_false();
    for (size_t i = 0; i < results.size(); ++i) results[i] = join(condition, results[i], others[i]);
    if (after_true.size() != variables_.size()) throw TooManyPaths{};
    for (auto& [name, state] : variables_) {
      if (!after_true.contains(name)) throw TooManyPaths{};
      state = join(condition, after_true.at(name), state);
    }
    return results;
  }

  /// The first tier has no ranges, and knows only that a condition might have been otherwise.
  static bool is_in_doubt(const Estimate& condition) {
    return !condition.exact && !condition.ranges;
  }

  void doubt(Estimates& results) {
    const auto mark = [](Estimate& estimate) {
      estimate.exact = false;
      estimate.given = false;
      estimate.origin_decides = false;
      estimate.may_be_wider = is_float(estimate.value.type());
    };
    std::ranges::for_each(results, mark);
    for (auto& [name, state] : variables_) mark(state);
  }

  const Graph& graph_;
  const Device& device_;
  const WalkSteps& steps_;
  bool is_legal_;
  std::vector<CheckedGraph::Plan> plans_;
  std::map<std::string, Estimate> variables_;
  int64_t depth_ = 0;
  int64_t iterations_ = 0;
  int open_conditions_ = 0;
};

}  // namespace

void walk_estimates(const TestCase& test, const Device& device, const WalkSteps& steps) {
  Estimates inputs;
  for (const Tensor& input : test.inputs) inputs.push_back({input});
  EstimateWalk(test.graph, device, steps).run_block(test.graph.main(), std::move(inputs));
}

}  // namespace tosavec
