#include "tosavec/core/interpreter.h"

#include "tosavec/core/checked_graph.h"
#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/limits.h"
#include "tosavec/core/schedule.h"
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

class Walk {
 public:
  Walk(const Graph& graph, const Device& device, const std::vector<Plan>& plans,
       const Compute& compute, const RunOptions& options)
      : graph_(graph),
        device_(device),
        plans_(plans),
        compute_(compute),
        options_(options),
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
    for (const size_t index : plan.order) {
      check_stop();
      const Operator& node = block.operators[index];
      const Tensors operands = load(node.inputs);
      store(node.outputs, run_operator({graph_, block, node, device_, operands, &plan.constants}));
    }
    --depth_;
    return load(block.outputs);
  }

  Variables take_variables() { return std::move(variables_); }

 private:
  Tensor read_variable(const std::string& name) {
    const auto found = variables_.find(name);
    if (found != variables_.end()) return found->second;
    throw Stop{{Verdict::Kind::Unpredictable, rule::kVariableNotWritten,
                fmt::format("variable '{}'", name)}};
  }

  Tensors run_operator(const OpView& view) {
    const Attributes& attrs = view.attrs();
    const auto inputs = view.running;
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
      case Op::Custom:
        throw Unsupported("there is no handler for the CUSTOM operator '{}' of domain '{}'",
                          attrs.operator_name, attrs.domain_name);
      default: return run_computing_operator(view);
    }
  }

  Tensors run_loop(const Attributes& attrs, Tensors state) {
    const Block& condition = *graph_.find_block(attrs.cond_graph);
    const Block& body = *graph_.find_block(attrs.body_graph);
    while (run_block(condition, state)[0].integer(0) != 0) {
      check_stop();
      if (++iterations_ > limits().loop_iterations) {
        throw LimitPassed("WHILE_LOOP passed the limit of {} iterations (--max-iterations)",
                          limits().loop_iterations);
      }
      state = run_block(body, std::move(state));
    }
    return state;
  }

  Tensors run_computing_operator(const OpView& view) {
    // With the DYNAMIC extension, the rules on a zero point or a shift wait for its value.
    for (size_t i = 0; i < view.running.size(); ++i) {
      if (!info(view.node.op).input(i).compile_time_constant || view.is_constant(i)) continue;
      if (Verdict verdict = validate(view); !verdict.valid()) throw Stop{std::move(verdict)};
      break;
    }
    Tensors outputs;
    for (size_t i = 0; i < view.node.outputs.size(); ++i)
      outputs.emplace_back(view.out(i).type, view.out(i).shape);
    const OpCall call{view.node.op, view.attrs(), view.running, outputs};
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
  const RunOptions& options_;
  Variables variables_;
  int64_t iterations_ = 0;
  int64_t depth_ = 0;
};

}  // namespace

CheckedGraph::Plan::Plan(const Block& block)
    : order(schedule(block)), constants(find_constants(block)), readers(block.values.size()) {
  for (const Operator& node : block.operators) {
    for (const ValueId id : node.inputs) ++readers[id];
  }
  for (const ValueId id : block.outputs) ++readers[id];
}

CheckedGraph::CheckedGraph(const Graph& graph, const Device& device)
    : graph_(graph), device_(device), verdict_(validate(graph, device)) {
  if (!verdict_.valid()) return;
  for (const Block& block : graph.blocks) plans_.emplace_back(block);
}

RunResult CheckedGraph::run(const Tensors& inputs, const Compute& compute,
                            const RunOptions& options) const {
  if (!verdict_.valid()) return {verdict_};
  const Block& main = graph_.main();
  if (inputs.size() != main.inputs.size()) {
    throw Error("the graph has {} inputs but {} were given", main.inputs.size(), inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) check_fits(main.values[main.inputs[i]], inputs[i]);
  try {
    Walk walk(graph_, device_, plans_, compute, options);
    Tensors outputs = walk.run_block(main, inputs);
    return {{}, std::move(outputs), walk.take_variables()};
  } catch (Stop& stop) {
    return {std::move(stop.verdict)};
  }
}

RunResult interpret(const Graph& graph, const Tensors& inputs, const Compute& compute,
                    const RunOptions& options) {
  return CheckedGraph(graph, options.device).run(inputs, compute, options);
}

}  // namespace tosavec
