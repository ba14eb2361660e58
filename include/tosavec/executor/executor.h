#pragma once

#include <string>
#include <vector>

#include "tosavec/core/interpreter.h"

namespace tosavec {

class Kernels;

/// Runs graphs on one SIMD target. Results are the same, bit for bit but for the sign and payload
/// of a NaN, on every target and with any number of threads.
class Executor {
 public:
  /// The Highway targets that this CPU can run, best first.
  static std::vector<std::string> targets();

  /// The best target if `target` is empty. Throws Error for one that targets() lacks.
  explicit Executor(std::string_view target = {});

  /// Throws RequireFailure.
  void compute(const OpCall& call) const;

  [[nodiscard]] RunResult run(const Graph& graph, const Tensors& inputs,
                              const RunOptions& options = {}) const;

 private:
  const Kernels* kernels_;
};

}  // namespace tosavec
