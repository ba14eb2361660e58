#include "tosavec/executor/prepared_graph.h"

#include <mutex>
#include <unordered_map>

#include "tosavec/core/checked_graph.h"
#include "tosavec/executor/kernels.h"

namespace tosavec {

class PreparedGraph::State {
 public:
  State(Graph graph, std::string_view target, const Device& device)
      : graph_(std::move(graph)), checked_(graph_, device), kernels_(find_kernels(target)) {}

  RunResult run(const Tensors& inputs, Variables variables) {
    const auto compute = [this](const OpView& view, const OpCall& call) {
      if (can_prepare(view)) return prepared(view, call)(call);
      kernels_.compute(call);
    };
    return checked_.run(inputs, compute, {.variables = std::move(variables)});
  }

 private:
  [[nodiscard]] bool can_prepare(const OpView& view) const {
    if (kernels_.prepare[view.node.op] == nullptr) return false;
    for (size_t i = 1; i < view.node.inputs.size(); ++i) {
      if (!view.is_constant(i)) return false;
    }
    return true;
  }

  const Kernels::Prepared& prepared(const OpView& view, const OpCall& call) {
    const std::scoped_lock lock(mutex_);
    Kernels::Prepared& kernel = prepared_[&view.node];
    if (!kernel) kernel = kernels_.prepare[call.op](call);
    return kernel;
  }

  Graph graph_;
  CheckedGraph checked_;
  const Kernels& kernels_;
  std::mutex mutex_;
  std::unordered_map<const Operator*, Kernels::Prepared> prepared_;
};

PreparedGraph::PreparedGraph(Graph graph, std::string_view target, const Device& device)
    : state_(std::make_shared<State>(std::move(graph), target, device)) {}

RunResult PreparedGraph::run(const Tensors& inputs, Variables variables) const {
  return state_->run(inputs, std::move(variables));
}

}  // namespace tosavec
