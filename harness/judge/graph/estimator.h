#pragma once

#include "tosavec/harness/judge/assessment.h"
#include "tosavec/harness/judge/graph/estimate.h"
#include "tosavec/harness/judge/graph/spread.h"

namespace tosavec {

/// Carries estimates through single operators, as far as one tier needs them.
class Estimator {
 public:
  Estimator(Tier tier, const Graph& graph);

  /// `supplied` is empty, or has a value for every output, which the oracle then need not compute.
  /// Throws RequireFailure.
  Estimates compute(const OpView& view, const Estimates& inputs, const Tensors& supplied = {});

  /// What is known of a tensor once the implementation has shown it as `value`.
  Estimate shown_as(const Tensor& value, bool may_be_wider);

  /// True once some conforming implementation could have failed a REQUIRE.
  [[nodiscard]] bool may_be_unpredictable() const { return may_be_unpredictable_; }

 private:
  void enclose(const OpCall& call, const Estimates& inputs, Estimates& outputs);

  Tier tier_;
  Spread spread_;
  bool may_be_unpredictable_ = false;
};

}  // namespace tosavec
