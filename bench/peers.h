#pragma once

#include <functional>
#include <optional>

#include "tosavec/testcase/test_case.h"

namespace tosavec::bench {

/// A CONV2D, DEPTHWISE_CONV2D or MATMUL of INT8 or FP32, with the executor's result.
struct Layer {
  /// `test` has that one operator.
  explicit Layer(const TestCase& test);

  [[nodiscard]] bool is_integer() const { return !is_float(input.type()); }
  /// Equal integers, or reals that differ by no more than the order of a sum can explain.
  [[nodiscard]] bool agrees_with(const Tensor& result) const;

  Op op{};
  Attributes attrs;
  Tensor input;
  Tensor weights;
  Tensor bias;
  int32_t input_zero_point = 0;
  /// If so, a peer packs them before it is timed.
  bool constant_weights = false;
  Tensor expected;
};

/// A peer, set up for one layer.
struct PeerRun {
  std::function<void()> run;
  bool exact;
};

PeerRun onednn(const Layer& layer, int threads);
PeerRun xnnpack(const Layer& layer, int threads);

/// Its best time without start-up and files. Nothing if the benchmark was built without it.
std::optional<double> reference_model_seconds(const TestCase& test, int threads);

}  // namespace tosavec::bench
