#pragma once

#include <mutex>
#include <unordered_map>

#include "tosavec/core/graphs/checked_graph.h"
#include "tosavec/executor/graphs/buffer_pool.h"
#include "tosavec/executor/graphs/streamlining.h"
#include "tosavec/executor/kernels.h"

namespace tosavec {

/// Runs a graph whose intermediates nobody observes: streamlined, and on buffers that are used
/// again. The graph must outlive it, unchanged. Threads may share one.
class GraphRunner {
 public:
  /// With `runs_often`, constant weights are packed on first use and kept, and so are the buffers.
  GraphRunner(const Graph& graph, const Device& device, const Kernels& kernels, bool runs_often);

  RunResult run(const Tensors& inputs, const RunOptions& options);

 private:
  RunResult walk(const CheckedGraph& graph, const Tensors& inputs, const RunOptions& options);
  void compute(const OpView& view, const OpCall& call);
  [[nodiscard]] Epilogue epilogue_of(const OpView& view) const;

  const Kernels& kernels_;
  bool runs_often_;
  CheckedGraph original_;
  std::optional<Streamlined> streamlined_;
  std::optional<CheckedGraph> streamlined_plan_;
  /// Guards the two below.
  std::mutex mutex_;
  std::unordered_map<const Operator*, Kernels::Prepared> prepared_;
  BufferPool idle_buffers_;
};

}  // namespace tosavec
