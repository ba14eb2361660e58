#include "tosavec/core/interpreter.h"

#include <algorithm>

#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/graphs/checked_graph.h"
#include "tosavec/core/graphs/operator_checks.h"
#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/graphs/shape_folding.h"
#include "tosavec/core/limits.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"

namespace tosavec {
namespace {

/// Unwinds the walk when the data makes the graph illegal or unpredictable.
struct Stop {
  Verdict verdict;
};

using Plan = CheckedGraph::Plan;

void check_fits(const Value& value, const Tensor& tensor) {
  if (!tensor || tensor.type() != value.type || tensor.shape() != value.shape) {
    throw Error("tensor '{}' should be {} but is {}", value.name, describe(value.type, value.shape),
                describe(tensor.type(), tensor.shape()));
  }
}

/// An operator that is illegal counts only if it is reached, and not if a REQUIRE fails elsewhere.
bool may_change_in_running(const Graph& graph, const Verdict& verdict) {
  if (verdict.kind == Verdict::Kind::Unpredictable) return verdict.op && graph.blocks.size() > 1;
  const std::vector<Operator>& operators = graph.main().operators;
  const bool has_others = std::ssize(operators) - std::ranges::count_if(operators, is_constant) > 1;
  return has_others || graph.blocks.size() > 1;
}

class Walk {
 public:
  Walk(const Graph& graph, const Device& device, const std::vector<Plan>& plans,
       const Compute& compute, const CheckedGraph::Allocate& allocate, const RunOptions& options,
       bool is_legal)
      : graph_(graph),
        device_(device),
        plans_(plans),
        compute_(compute),
        allocate_(allocate),
        options_(options),
        is_legal_(is_legal),
        variables_(options.variables) {
    for (const Block& block : graph.blocks) {
      for (const Value& value : block.values) {
        if (value.variable.empty()) continue;
        if (value.data) variables_.emplace(value.variable, value.data);
        if (variables_.contains(value.variable)) check_fits(value, variables_[value.variable]);
      }
    }
  }

  Tensors run_block(const Block& block, Tensors inputs) {
    if (!is_legal_ && !admit(validate_wiring(block, graph_.version.release())))
      return Tensors(block.outputs.size());
    if (depth_++ > limits().nesting) {
      throw LimitPassed("control flow is nested over the limit of {} (--max-nesting)",
                        limits().nesting);
    }
    const Plan& plan = plans_[&block - graph_.blocks.data()];
    Tensors live(block.values.size());
    std::vector<int64_t> readers_left = plan.readers;
    const auto store = [&](const ValueIds& ids, Tensors tensors) {
      for (size_t i = 0; i < tensors.size(); ++i) {
        const std::string& variable = block.values[ids[i]].variable;
        (variable.empty() ? live[ids[i]] : variables_[variable]) = std::move(tensors[i]);
      }
    };
    const auto load = [&](const ValueIds& ids) {
      Tensors tensors;
      tensors.reserve(ids.size());
      for (const ValueId id : ids) {
        const std::string& variable = block.values[id].variable;
        tensors.push_back(variable.empty() ? live[id] : read_variable(variable));
        if (--readers_left[id] == 0) live[id] = {};
      }
      return tensors;
    };
    store(block.inputs, std::move(inputs));
    size_t done = 0;
    for (const size_t index : plan.order) {
      check_stop();
      if (depth_ == 1) report_operator_progress(done++, plan.order.size());
      const Operator& node = block.operators[index];
      const Tensors operands = load(node.inputs);
      const OpView view{graph_,   block,           node,       device_,
                        operands, &plan.constants, depth_ - 1, &plan.folded};
      Tensors outputs = is_legal_ || can_run(view) ? run_operator(view) : Tensors();
      if (node.op != Op::Variable) outputs.resize(node.outputs.size());
      store(node.outputs, std::move(outputs));
    }
    --depth_;
    return load(block.outputs);
  }

  Variables take_variables() { return std::move(variables_); }

  /// Valid unless an illegal operator or block was reached.
  [[nodiscard]] const Verdict& first_error() const { return first_error_; }

 private:
  /// An error does not end the walk, as a REQUIRE that fails later overrides it.
  bool admit(Verdict verdict) {
    if (verdict.valid()) return true;
    if (verdict.kind == Verdict::Kind::Unpredictable) throw Stop{std::move(verdict)};
    if (first_error_.valid()) first_error_ = std::move(verdict);
    return false;
  }

  /// What follows from an illegal operator has no data, and is left out too.
  bool can_run(const OpView& view) {
    OpView unrun = view;
    unrun.running = {};
    return admit(validate(unrun)) && std::ranges::all_of(view.running, &Tensor::operator bool);
  }

  Tensor read_variable(const std::string& name) {
    const auto found = variables_.find(name);
    if (found != variables_.end()) return found->second;
    throw Stop{{Verdict::Kind::Unpredictable, rule::kVariableNotWritten,
                fmt::format("variable '{}'", name)}};
  }

  Tensors run_operator(const OpView& view) {
    const Attributes& attrs = view.attrs();
    const auto inputs = view.running;
    if (is_folded(view.node.op, view.release())) return folded_outputs(view);
    switch (view.node.op) {
      case Op::Const:
      case Op::ConstShape: return {view.out().data};
      case Op::Variable: return {};
      case Op::Identity:
      case Op::VariableRead:
      case Op::VariableWrite: return {inputs[0]};
      case Op::CondIf:
        return run_block(
            *graph_.find_block(inputs[0].integer(0) != 0 ? attrs.then_graph : attrs.else_graph),
            {inputs.begin() + 1, inputs.end()});
      case Op::WhileLoop: return run_loop(attrs, {inputs.begin(), inputs.end()});
      case Op::Custom: throw no_handler(attrs);
      default: return run_computing_operator(view);
    }
  }

  Tensors run_loop(const Attributes& attrs, Tensors state) {
    const Block& condition = *graph_.find_block(attrs.cond_graph);
    const Block& body = *graph_.find_block(attrs.body_graph);
    while (true) {
      const Tensor goes_on = run_block(condition, state)[0];
      if (!goes_on) return {};
      if (goes_on.integer(0) == 0) break;
      count_iteration(iterations_);
      state = run_block(body, std::move(state));
    }
    return state;
  }

  Tensors run_computing_operator(const OpView& view) {
    if (has_late_parameter(view)) {
      if (Verdict verdict = validate(view); !verdict.valid()) throw Stop{std::move(verdict)};
    }
    Tensors outputs;
    for (size_t i = 0; i < view.node.outputs.size(); ++i)
      outputs.push_back(allocate_ ? allocate_(view, i)
                                  : Tensor(view.out(i).type, view.out(i).shape));
    const OpCall call{view.node.op, view.attrs(), view.running, outputs, view.release()};
    try {
      compute_(view, call);
    } catch (const RequireFailure& failure) {
      if (options_.observe_refusal) options_.observe_refusal(view, call);
      throw Stop{{Verdict::Kind::Unpredictable, failure.what(), describe(view), view.node.op}};
    }
    if (options_.observe) options_.observe(view, call);
    return outputs;
  }

  const Graph& graph_;
  const Device& device_;
  const std::vector<Plan>& plans_;
  const Compute& compute_;
  const CheckedGraph::Allocate& allocate_;
  const RunOptions& options_;
  bool is_legal_;
  Verdict first_error_;
  Variables variables_;
  int64_t iterations_ = 0;
  int64_t depth_ = 0;
};

}  // namespace

CheckedGraph::Plan::Plan(const Graph& graph, const Block& block, const Level& level)
    : order(schedule(block)),
      constants(find_constants(block)),
      folded(fold_shapes(graph, block, level, constants)),
      readers(block.values.size()) {
  for (const Operator& node : block.operators) {
    for (const ValueId id : node.inputs) ++readers[id];
  }
  for (const ValueId id : block.outputs) ++readers[id];
}

CheckedGraph::CheckedGraph(const Graph& graph, const Device& device)
    : CheckedGraph(graph, device, validate(graph, device)) {}

CheckedGraph::CheckedGraph(const Graph& graph, const Device& device, Verdict verdict)
    : graph_(graph), device_(device), verdict_(std::move(verdict)) {
  if (!verdict_.valid() && !may_change_in_running(graph, verdict_)) return;
  for (const Block& block : graph.blocks) plans_.emplace_back(graph, block, device.level);
}

RunResult CheckedGraph::run(const Tensors& inputs, const Compute& compute,
                            const RunOptions& options, const Allocate& allocate) const {
  if (verdict_.valid()) return walk(inputs, compute, options, allocate);
  if (plans_.empty()) return {verdict_};
  try {
    return walk(inputs, compute, options, allocate);
  } catch (const Error&) {
    // An illegal graph need not have inputs that fit, or tensors that can be held.
    return {verdict_};
  }
}

RunResult CheckedGraph::walk(const Tensors& inputs, const Compute& compute,
                             const RunOptions& options, const Allocate& allocate) const {
  const Block& main = graph_.main();
  if (inputs.size() != main.inputs.size()) {
    throw Error("the graph has {} inputs but {} were given", main.inputs.size(), inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) check_fits(main.values[main.inputs[i]], inputs[i]);
  try {
    Walk steps(graph_, device_, plans_, compute, allocate, options, verdict_.valid());
    Tensors outputs = steps.run_block(main, inputs);
    if (!steps.first_error().valid())
      return {verdict_.kind == Verdict::Kind::Error ? verdict_ : steps.first_error()};
    return {Verdict{}, std::move(outputs), steps.take_variables()};
  } catch (Stop& stop) {
    return {std::move(stop.verdict)};
  }
}

RunResult interpret(const Graph& graph, const Tensors& inputs, const Compute& compute,
                    const RunOptions& options) {
  if (!has_unknown_sizes(graph))
    return CheckedGraph(graph, options.device).run(inputs, compute, options);
  std::vector<Shape> shapes;
  for (const Tensor& input : inputs) shapes.push_back(input.shape());
  return interpret(resolve_sizes(graph, shapes), inputs, compute, options);
}

}  // namespace tosavec
