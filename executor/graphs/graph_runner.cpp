#include "tosavec/executor/graphs/graph_runner.h"

#include <utility>

namespace tosavec {
namespace {

bool has_constant_weights(const OpView& view) {
  for (size_t i = 1; i < view.node.inputs.size(); ++i) {
    if (!view.is_constant(i)) return false;
  }
  return true;
}

}  // namespace

GraphRunner::GraphRunner(const Graph& graph, const Device& device, const Kernels& kernels,
                         bool runs_often)
    : kernels_(kernels), runs_often_(runs_often), original_(graph, device) {
  if (!original_.verdict().valid() || !may_streamline(graph)) return;
  streamlined_ = streamline(graph, device);
  streamlined_plan_.emplace(streamlined_->graph, device, original_.verdict());
}

RunResult GraphRunner::run(const Tensors& inputs, const RunOptions& options) {
  if (streamlined_plan_) {
    RunResult result = walk(*streamlined_plan_, inputs, options);
    // Only the original can say which of its operators is the first to fail a REQUIRE.
    if (result.verdict.valid()) return result;
  }
  return walk(original_, inputs, options);
}

RunResult GraphRunner::walk(const CheckedGraph& graph, const Tensors& inputs,
                            const RunOptions& options) {
  std::unique_lock lock(mutex_);
  BufferPool buffers = std::exchange(idle_buffers_, {});
  lock.unlock();
  RunResult result = graph.run(inputs, std::bind_front(&GraphRunner::compute, this), options,
                               std::bind_front(&BufferPool::allocate, &buffers));
  buffers.forget_used();
  lock.lock();
  idle_buffers_ = std::move(buffers);
  return result;
}

void GraphRunner::compute(const OpView& view, const OpCall& call) {
  const auto prepare = kernels_.prepare[call.op];
  if (prepare == nullptr) return kernels_.compute(call);
  if (!runs_often_ || !has_constant_weights(view))
    return prepare(call, epilogue_of(view), false)(call);
  std::unique_lock lock(mutex_);
  Kernels::Prepared& kernel = prepared_[&view.node];
  if (!kernel) kernel = prepare(call, epilogue_of(view), true);
  lock.unlock();
  kernel(call);
}

Epilogue GraphRunner::epilogue_of(const OpView& view) const {
  if (!streamlined_ || &view.graph != &streamlined_->graph) return {};
  const size_t block = &view.block - view.graph.blocks.data();
  const auto found = streamlined_->followers.find({block, view.node.outputs[0]});
  if (found == streamlined_->followers.end()) return {};
  const auto& [rescale, clamp] = found->second;
  if (!rescale) return kernels_.clamping(clamp->attributes);

  IntegerRange bounds = integer_range(view.out().type);
  if (clamp) {
    bounds = {static_cast<int64_t>(clamp->attributes.min_val),
              static_cast<int64_t>(clamp->attributes.max_val)};
  }
  Tensors operands;
  for (const ValueId id : rescale->inputs) operands.push_back(view.block.values[id].data);
  return kernels_.rescaling({Op::Rescale, rescale->attributes, operands, {}}, bounds);
}

}  // namespace tosavec
