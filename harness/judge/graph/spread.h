#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "tosavec/core/graphs/checked_graph.h"
#include "tosavec/harness/judge/graph/noisy_executor.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// What has been worked out for one graph and input. Each entry has a tensor for each watched
/// value, or none if that run was not valid.
struct Samples {
  /// The oracle's results, with nothing rounded on the way.
  std::optional<Tensors> reference;
  /// For each kind of Errors. The results are in their own types.
  std::array<std::vector<Tensors>, 3> runs;
};

/// Monte Carlo arithmetic: runs of a graph, each with errors of its own, around the oracle's
/// reference. A run is made when it is first asked for, and only its watched values are kept.
class Spread {
 public:
  /// What follows a value of `given` is computed from that tensor. `samples` are from an earlier
  /// Spread with the same arguments.
  Spread(const TestCase& test, const Device& device, const ValueIds& watched,
         std::map<ValueId, Tensor> given = {}, Samples samples = {});
  Spread(const Spread&) = delete;

  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// False if the reference fails a REQUIRE. The two below then have nothing to give.
  bool has_reference();
  const Tensor& reference(ValueId id);
  /// The value in those of the first `count` runs that are valid.
  Tensors runs(ValueId id, Errors errors, size_t count);
  /// True if one of the first `count` runs fails a REQUIRE.
  bool has_invalid_run(Errors errors, size_t count);

  [[nodiscard]] const Samples& samples() const { return samples_; }
  /// Whether there are more samples than it started with.
  [[nodiscard]] bool has_grown() const { return has_grown_; }

 private:
  std::span<const Tensors> first_runs(Errors errors, size_t count);
  Tensors run(const Compute& compute);
  [[nodiscard]] size_t place_of(ValueId id) const;

  const Tensors& inputs_;
  /// The test's, with the watched values as its outputs.
  Graph graph_;
  CheckedGraph checked_;
  std::map<ValueId, Tensor> given_;
  Samples samples_;
  NoisyExecutor executor_;
  bool has_grown_ = false;
};

}  // namespace tosavec
