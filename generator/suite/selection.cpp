#include "tosavec/generator/suite/selection.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/suggestion.h"
#include "tosavec/core/text.h"

namespace tosavec {
bool DeviceLimits::allow_sizes_of(const Graph& graph) const {
  return std::ranges::all_of(graph.main().values, [&](const Value& value) {
    return element_count(value.shape) <= max_elements &&
           (value.type == DType::ShapeValue ||
            std::ranges::all_of(value.shape, [&](int64_t size) { return size <= max_dimension; }));
  });
}

std::set<Op> parse_operators(const std::vector<std::string>& names) {
  std::set<Op> ops;
  for (const std::string& name : names) {
    const std::optional<Op> op = find_operator(name);
    if (!op) {
      std::vector<std::string> known;
      for (const OperatorInfo& entry : all_operators()) known.emplace_back(entry.name);
      const std::string nearest = suggestion(name, known);
      throw Error("unknown operator '{}'{}", name,
                  nearest.empty() ? ": `tosavec list ops` prints them" : nearest);
    }
    ops.insert(*op);
  }
  return ops;
}

std::set<DType> parse_dtypes(const std::vector<std::string>& names) {
  std::set<DType> dtypes;
  for (const std::string& name : names) {
    const std::optional<DType> dtype = find_dtype(name);
    if (!dtype) throw Error("unknown type '{}': use names such as int8, i8, fp32 or f32", name);
    dtypes.insert(*dtype);
  }
  return dtypes;
}

std::set<TestKind> parse_kinds(const std::vector<std::string>& names) {
  static const std::vector<std::string> kNames{"positive", "errorif", "level", "framework",
                                               "graph"};
  std::set<TestKind> kinds;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(kNames, name);
    if (found == kNames.end()) throw Error("unknown kind '{}': use {}", name, join(kNames, ", "));
    kinds.insert(static_cast<TestKind>(found - kNames.begin()));
  }
  return kinds;
}

void narrow_to(const DeviceDescription& device, DeviceLimits& limits, TestFilter& filter) {
  for (const auto limit :
       {&Level::max_rank, &Level::max_kernel, &Level::max_stride, &Level::max_scale,
        &Level::max_nesting, &Level::max_tensor_list_size, &Level::max_shape_len})
    limits.level.*limit = std::min(limits.level.*limit, device.level.*limit);
  limits.max_dimension = std::min(limits.max_dimension, device.max_dimension);
  limits.max_elements = std::min(limits.max_elements, device.max_elements);
  filter.features &= device.features;
  filter.dtypes = device.dtypes;
  filter.ops = operators_within(device, filter.ops);
}

std::set<Op> operators_within(const DeviceDescription& device, std::set<Op> wanted) {
  if (wanted.empty()) return device.ops;
  if (device.ops.empty()) return wanted;
  std::erase_if(wanted, [&](Op op) { return !device.ops.contains(op); });
  if (wanted.empty()) throw Error("--op names none of the device's 'ops'");
  return wanted;
}

}  // namespace tosavec
