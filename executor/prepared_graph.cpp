#include "tosavec/executor/prepared_graph.h"

#include "tosavec/executor/graphs/graph_runner.h"

namespace tosavec {

class PreparedGraph::State {
 public:
  State(Graph graph, std::string_view target, const Device& device)
      : graph_(std::move(graph)), runner_(graph_, device, find_kernels(target), true) {}

  RunResult run(const Tensors& inputs, Variables variables) {
    return runner_.run(inputs, {.variables = std::move(variables)});
  }

 private:
  Graph graph_;
  GraphRunner runner_;
};

PreparedGraph::PreparedGraph(Graph graph, std::string_view target, const Device& device)
    : state_(std::make_shared<State>(std::move(graph), target, device)) {}

RunResult PreparedGraph::run(const Tensors& inputs, Variables variables) const {
  return state_->run(inputs, std::move(variables));
}

}  // namespace tosavec
