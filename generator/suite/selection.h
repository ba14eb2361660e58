#pragma once

#include <set>
#include <string>

#include "tosavec/core/device.h"
#include "tosavec/core/graph.h"
#include "tosavec/generator/suite/device_description.h"

namespace tosavec {

/// What a device can do. The spaces are narrowed to it, and covered anew within it.
struct DeviceLimits {
  Level level = kLevel8K;
  int64_t max_dimension = INT32_MAX;
  int64_t max_elements = INT64_MAX;

  [[nodiscard]] bool allow_sizes_of(const Graph& graph) const;
};

enum class TestKind : uint8_t { Positive, ErrorIf, Level, Framework, Graph };

/// Which tests to keep. An empty set keeps all. A filter never changes a test.
struct TestFilter {
  std::set<Op> ops;
  /// A test is kept if one of its operator's types is among these.
  std::set<DType> dtypes;
  Features features = feature::kAll;
  std::set<TestKind> kinds;
};

/// Each throws Error for a name that it does not know.
std::set<Op> parse_operators(const std::vector<std::string>& names);
std::set<DType> parse_dtypes(const std::vector<std::string>& names);
std::set<TestKind> parse_kinds(const std::vector<std::string>& names);

/// Takes the device's limits, features, types and operators into those of a plan.
void narrow_to(const DeviceDescription& device, DeviceLimits& limits, TestFilter& filter);

/// Those of `wanted` that the device has. An empty set stands for all. Throws Error if none is
/// left.
std::set<Op> operators_within(const DeviceDescription& device, std::set<Op> wanted);

}  // namespace tosavec
