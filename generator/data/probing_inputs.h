#pragma once

#include <string_view>
#include <vector>

#include "tosavec/core/graph.h"

namespace tosavec {

/// Sets of inputs on which a wrong rewrite of a graph is likely to show.
class ProbingInputs {
 public:
  /// The graph must be valid, and outlive this. The constants of `rewritten` count too.
  ProbingInputs(const Graph& graph, const Graph& rewritten, uint64_t seed);

  /// More for a graph with small inputs, since each set then tries few values.
  [[nodiscard]] int64_t count() const;
  /// The input at `position`, in one set.
  [[nodiscard]] Tensor make(int64_t set, size_t position) const;
  /// As "extreme values".
  static std::string_view description(int64_t set);

 private:
  const Graph& graph_;
  uint64_t seed_;
  /// The bounds of its CLAMPs and the values of its small constants.
  std::vector<double> landmarks_{0};
};

}  // namespace tosavec
