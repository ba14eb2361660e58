#pragma once

#include <memory>
#include <string_view>

#include "tosavec/core/interpreter.h"

namespace tosavec {

/// A graph for the executor to run many times: it is validated once, constant weights are packed
/// once, on first use, and buffers are kept between runs. Results are those of Executor::run().
/// Threads may share one.
class PreparedGraph {
 public:
  /// `target` is as for Executor. The constants' elements must not change from here on.
  explicit PreparedGraph(Graph graph, std::string_view target = {}, const Device& device = {});

  /// `variables` is the state left by an earlier run.
  [[nodiscard]] RunResult run(const Tensors& inputs, Variables variables = {}) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace tosavec
