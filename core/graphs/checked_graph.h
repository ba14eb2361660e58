#pragma once

#include "tosavec/core/interpreter.h"

namespace tosavec {

/// A graph that is validated and ordered once, for any number of runs. It must outlive this object,
/// unchanged.
class CheckedGraph {
 public:
  struct Plan {
    Plan(const Graph& graph, const Block& block, const Level& level);

    std::vector<size_t> order;
    std::vector<bool> constants;
    Tensors folded;
    std::vector<int64_t> readers;
  };

  /// Gives an operator its output of that number, with the elements unset.
  using Allocate = std::function<Tensor(const OpView&, size_t output)>;

  CheckedGraph(const Graph& graph, const Device& device);
  /// Without validating: `verdict` is known to be the graph's.
  CheckedGraph(const Graph& graph, const Device& device, Verdict verdict);

  /// That of validate(). Running can change it: an illegal operator may never be reached.
  [[nodiscard]] const Verdict& verdict() const { return verdict_; }

  /// As interpret(), but for the device that was given above. Without `allocate`, each output is
  /// new.
  [[nodiscard]] RunResult run(const Tensors& inputs, const Compute& compute,
                              const RunOptions& options, const Allocate& allocate = {}) const;

 private:
  [[nodiscard]] RunResult walk(const Tensors& inputs, const Compute& compute,
                               const RunOptions& options, const Allocate& allocate) const;

  const Graph& graph_;
  Device device_;
  Verdict verdict_;
  std::vector<Plan> plans_;
};

}  // namespace tosavec
