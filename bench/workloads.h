#pragma once

#include <string>
#include <vector>

#include "tosavec/testcase/test_case.h"

namespace tosavec::bench {

enum class Group : uint8_t {
  Sample,     ///< the shape of a published conformance test
  Layer,      ///< a convolution or MATMUL of a well-known network
  Streaming,  ///< so cheap that memory should be the limit
  Other,
  BlockScaled,  ///< a convolution or MATMUL of the 1.1 draft
  Untuned,      ///< a Layer that nothing was tuned on, to show whether the gains carry over
};

struct Workload {
  Group group;
  /// A test's name, as `gen --name` takes it, or kMobileNet.
  std::string name;
};

inline constexpr const char* kMobileNet = "mobilenet_v2_1x224x224x3_qi8";

std::vector<Workload> all_workloads();

/// With the executor's results as its expected ones.
TestCase make_test(const Workload& workload);

/// The layers of MobileNetV2 as TFLite's INT8 model lowers to them, with random weights.
TestCase mobilenet_v2();

}  // namespace tosavec::bench
