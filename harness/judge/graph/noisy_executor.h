#pragma once

#include <map>

#include "tosavec/executor/executor.h"
#include "tosavec/harness/judge/graph/noise.h"

namespace tosavec {

/// Stands in for any conforming implementation, at the executor's speed: it computes an operator in
/// FP32, and moves each result by an error such as that operator may have.
class NoisyExecutor {
 public:
  /// Operands and results of 16-bit types may be held in FP32. Throws RequireFailure.
  void compute(const OpView& view, const OpCall& call, const RunStyle& style, Random& random);

  /// Rounds a real tensor to `type`, or widens it. Any other is returned as it is.
  [[nodiscard]] Tensor converted(const Tensor& tensor, DType type) const;

 private:
  [[nodiscard]] Tensors operands_for(const OpCall& call, bool flushes) const;
  void add_errors_of_sums(const OpView& view, const OpCall& call, const OpCall& wide,
                          const RunStyle& style, Random& random);
  [[nodiscard]] Tensors magnitudes_of(const OpCall& wide) const;

  Executor executor_;
  /// For each sum of the entry block, the sums of its terms' sizes. They differ little between
  /// runs, so the first run's serve all, in BF16.
  std::map<const Operator*, Tensors> magnitudes_;
};

}  // namespace tosavec
