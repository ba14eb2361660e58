#pragma once

#include "tosavec/generator/data/random.h"
#include "tosavec/harness/judge/graph/estimate.h"

namespace tosavec {

/// Monte Carlo arithmetic: some tens of runs of a graph go through each operator side by side, each
/// with errors of its own. Where errors can cancel, as in a sum, an element's range is cut to a few
/// times the runs' spread. Elsewhere the range stands, and some runs are moved out to its ends, so
/// that later sums feel a tie or an overflow that no run happened to meet.
class Spread {
 public:
  /// The first runs, which err only as careful implementations do, by a ULP at most. Run 0 is in
  /// FP64 throughout.
  static constexpr size_t kCarefulRuns = 6;

  explicit Spread(const Graph& graph);

  /// Gives `outputs` their samples, and narrows `ranges`, which enclose them. Returns false if a
  /// run fails a REQUIRE.
  bool step(const OpCall& call, const Estimates& inputs, std::vector<oracle::Ranges>& ranges,
            Estimates& outputs);

  /// Samples of a tensor that is known only to lie in `ranges`, around `value`.
  Tensors samples_within(const Tensor& value, const oracle::Ranges& ranges);

 private:
  size_t runs_;
  /// Always the same, so that a judgement can be repeated.
  Random random_{0};
};

}  // namespace tosavec
