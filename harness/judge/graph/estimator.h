#pragma once

#include "tosavec/harness/judge/assessment.h"
#include "tosavec/harness/judge/graph/estimate.h"

namespace tosavec {

/// Carries estimates through single operators, as far as the first or the second tier needs them.
class Estimator {
 public:
  explicit Estimator(Tier tier) : tier_(tier) {}

  /// `supplied` is empty, or has a value for every output, which the oracle then need not compute.
  /// Throws RequireFailure.
  Estimates compute(const OpView& view, const Estimates& inputs, const Tensors& supplied = {});

  /// What is known of a tensor once the implementation has shown it as `value`.
  [[nodiscard]] Estimate shown_as(const Tensor& value, bool may_be_wider) const;

  /// True once some conforming implementation could have failed a REQUIRE.
  [[nodiscard]] bool may_be_unpredictable() const { return may_be_unpredictable_; }

 private:
  void enclose(const OpView& view, const OpCall& call, const Estimates& inputs, Estimates& outputs);

  Tier tier_;

  bool may_be_unpredictable_ = false;
};

}  // namespace tosavec
