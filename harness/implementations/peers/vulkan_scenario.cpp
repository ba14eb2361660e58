#include "tosavec/harness/implementations/peers/vulkan_scenario.h"

#include <fmt/core.h>

#include <map>
#include <set>

namespace tosavec {
namespace {

/// By the name of a resource.
std::map<std::string, size_t> bindings_of(const Json& scenario) {
  std::map<std::string, size_t> bindings;
  for (const Json& command : scenario.at("commands")) {
    // Its one key is the kind of dispatch.
    for (const Json& binding : command.front().at("bindings"))
      bindings[binding.at("resource_ref")] = binding.at("id");
  }
  return bindings;
}

void put_folder_before_names(Json& part, const Path& folder) {
  static const std::set<std::string> kKeys{"uid", "graph_ref", "resource_ref", "src", "dst"};
  for (const auto& [key, value] : part.items()) {
    if (value.is_structured()) put_folder_before_names(value, folder);
    if (value.is_string() && kKeys.contains(key))
      value = (folder / value.get<std::string>()).string();
  }
}

}  // namespace

std::string scenario_input(size_t index) { return fmt::format("input-{}.npy", index); }

std::string scenario_output(size_t index) { return fmt::format("output-{}.npy", index); }

Json filled_scenario(Json scenario) {
  const std::map<std::string, size_t> bindings = bindings_of(scenario);
  size_t outputs = 0;
  for (Json& resource : scenario.at("resources")) {
    if (!resource.contains("tensor")) continue;
    Json& tensor = resource["tensor"];
    // The converter drops inputs that its folding leaves unread, and counts the rest anew. Their
    // bindings keep the graph's numbers.
    if (tensor.contains("src")) tensor["src"] = scenario_input(bindings.at(tensor.at("uid")));
    if (tensor.contains("dst")) tensor["dst"] = scenario_output(outputs++);
  }
  return scenario;
}

void add_scenario(Json& joined, Json scenario, const Path& folder) {
  put_folder_before_names(scenario, folder);
  for (const auto& [list, entries] : scenario.items()) {
    for (const Json& entry : entries) joined[list].push_back(entry);
  }
}

}  // namespace tosavec
