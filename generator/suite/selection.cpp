#include "tosavec/generator/suite/selection.h"

#include <algorithm>
#include <map>

#include "tosavec/core/formats/json.h"
#include "tosavec/core/operators/table.h"

namespace tosavec {
namespace {

template <typename T>
void narrow(std::set<T>& kept, const std::set<T>& allowed, const std::string& key) {
  if (kept.empty()) kept = allowed;
  std::erase_if(kept, [&](T item) { return !allowed.contains(item); });
  if (kept.empty()) throw Error("'{}' leaves nothing to generate", key);
}

void apply_config(const Json& config, DeviceLimits& limits, TestFilter& filter) {
  if (!config.is_object()) throw Error("a configuration must be a JSON object");
  Level& level = limits.level;
  const std::map<std::string, int64_t*> numbers{
      {"max_rank", &level.max_rank},
      {"max_kernel", &level.max_kernel},
      {"max_stride", &level.max_stride},
      {"max_scale", &level.max_scale},
      {"max_nesting", &level.max_nesting},
      {"max_tensor_list_size", &level.max_tensor_list_size},
      {"max_dimension", &limits.max_dimension},
      {"max_elements", &limits.max_elements}};
  for (const auto& item : config.items()) {
    const std::string& key = item.key();
    const auto names = [&] { return get_or<std::vector<std::string>>(config, key.c_str()); };
    if (const auto number = numbers.find(key); number != numbers.end()) {
      if (!item.value().is_number_integer() || item.value() < 1 || item.value() > INT32_MAX)
        throw Error("'{}' must be a whole number from 1 to 2^31 - 1", key);
      *number->second = std::min(*number->second, item.value().get<int64_t>());
    } else if (key == "ops") {
      narrow(filter.ops, parse_operators(names()), key);
    } else if (key == "dtypes") {
      narrow(filter.dtypes, parse_dtypes(names()), key);
    } else if (key == "profiles" || key == "extensions") {
      const Features among = key == "profiles" ? feature::kProfiles : feature::kExtensions;
      filter.features &= parse_features(names(), among) | ~among;
    } else {
      throw Error("unknown key '{}'", key);
    }
  }
}

}  // namespace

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
    if (!op) throw Error("unknown operator '{}': `tosavec list ops` prints them", name);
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

void read_device_config(const Path& path, DeviceLimits& limits, TestFilter& filter) {
  const std::string text = read_file(path);
  with_place(path.string(), [&] { apply_config(parse_json(text), limits, filter); });
}

}  // namespace tosavec
