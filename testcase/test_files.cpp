#include "tosavec/testcase/test_files.h"

#include <algorithm>
#include <cctype>

#include "tosavec/core/formats/description.h"
#include "tosavec/core/formats/value_files.h"
#include "tosavec/core/graphs/graph_state.h"
#include "tosavec/core/validate.h"
#include "tosavec/testcase/compliance.h"
#include "tosavec/testcase/inputs/step_files.h"
#include "tosavec/testcase/manifest.h"
#include "tosavec/testcase/outline.h"

namespace tosavec {
namespace {

/// The keys by which runners of 1.0 select and judge a test.
Json requirements_and_compliance(const TestCase& test) {
  const Features needs = needed_features(test.graph);
  Json rest{{"version", "1.0"}};
  Json requirements{{"profiles_supported", feature_names(needs & feature::kProfiles)}};
  if ((needs & feature::kExtensions) != 0)
    requirements["extensions_required"] = feature_names(needs & feature::kExtensions);
  const bool has_results = !test.expected_outputs.empty() &&
                           std::ranges::all_of(test.expected_outputs, &Tensor::operator bool);
  if (has_results && has_compliance(test.graph)) {
    const Json tensors = describe_compliance(test);
    requirements["bounds_file_required"] = std::ranges::any_of(tensors, [](const Json& entry) {
      const Json& mode = entry["mode"];
      return mode == "DOT_PRODUCT" || mode == "ABS_ERROR" || mode == "PRECOMPUTED" ||
             mode == "RESCALE_INEXACT" || mode == "FROM_BLOCK";
    });
    rest["meta"] = {{"compliance", {{"version", "1.0"}, {"tensors", tensors}}}};
  }
  rest["test_requirements"] = requirements;
  return rest;
}

Graph without_data(Graph graph, const std::map<std::string, std::string>& constant_files) {
  Block& block = graph.main();
  for (ValueId id = 0; id < block.values.size(); ++id) {
    if (!constant_files.contains(block.values[id].name)) continue;
    block.values[id].data = {};
    block.inputs.push_back(id);
  }
  return graph;
}

}  // namespace

std::string file_stem_for(std::string_view tensor_name) {
  std::string stem;
  for (const char letter : tensor_name) {
    const bool plain =
        std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' || letter == '_';
    stem +=
        plain ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  // With "Conformance-" and ".json" it must fit in the 255 bytes that file systems allow.
  constexpr size_t kLongest = 238;
  constexpr size_t kKept = 200;
  if (stem.size() > kLongest) return stem.substr(0, kKept) + "~" + checksum(tensor_name);
  return stem.empty() ? "%" : stem;
}

std::string described_file_name(std::string_view tensor_name, TensorFormat format) {
  return file_stem_for(tensor_name) + "." + to_string(is_raw(format) ? format : TensorFormat::Npy);
}

std::string expected_file_name(std::string_view output_name, TensorFormat format) {
  return "Conformance-" + described_file_name(output_name, format);
}

std::string variable_file_name(const Value& variable) {
  return described_file_name("variable-" + variable.variable, TensorFormat::Npy);
}

Files test_files(const TestCase& test, const FileOptions& options) {
  const Block& block = test.graph.main();
  const bool legacy = test.graph.version.release() < kRelease1;
  Files files = step_files(test, options.tensors);
  const auto add = [&](const std::string& name, std::string bytes) {
    if (files.contains(name) && files[name] != bytes)
      throw Error("two files of the test would be named {}", name);
    files[name] = std::move(bytes);
  };
  const auto add_tensor = [&](const std::string& name, const Tensor& tensor, ValueId id) {
    if (!tensor) return;
    const Path file = Path(name).replace_extension(to_string(options.tensors));
    for (auto& [path, bytes] : value_files(tensor, test.graph, id, file))
      add(path.string(), std::move(bytes));
  };
  Description description;
  description.tosa_file =
      options.graph_stem + (options.graph == Encoding::Text ? ".json" : ".tosa");
  if (options.with_graph)
    add(description.tosa_file,
        serialize_graph(without_data(test.graph, options.constant_files), options.graph));
  for (size_t i = 0; i < block.inputs.size(); ++i) {
    const std::string& name = description.ifm_name.emplace_back(block.values[block.inputs[i]].name);
    add_tensor(description.ifm_file.emplace_back(described_file_name(name, options.tensors)),
               test.inputs[i], block.inputs[i]);
  }
  for (const auto& [name, file] : options.constant_files) {
    description.ifm_name.push_back(name);
    description.ifm_file.push_back(file);
  }
  // Arm's model shows its variables only so.
  for (const auto& [place, variable] : shown_variables(block)) {
    description.variable_name.push_back(variable->name);
    description.variable_file.push_back(variable_file_name(*variable));
    add_tensor(description.variable_file.back(), variable->data, variable - block.values.data());
  }
  for (size_t i = 0; i < block.outputs.size(); ++i) {
    const std::string& name =
        description.ofm_name.emplace_back(block.values[block.outputs[i]].name);
    description.ofm_file.push_back(described_file_name(name, options.tensors));
    if (test.expected_outputs.empty()) continue;
    add_tensor(expected_file_name(name), test.expected_outputs[i], block.outputs[i]);
    // Upstream's current runner refuses this key, so from 1.0 on the file is found by its name.
    if (legacy && std::ranges::all_of(test.expected_outputs, &Tensor::operator bool))
      description.expected_result_file.push_back(expected_file_name(name, options.tensors));
  }
  // A test bench cannot read the graph's file.
  for (ValueId id = 0; is_raw(options.tensors) && id < block.values.size(); ++id) {
    if (std::ranges::count(block.inputs, id) == 0)
      add_tensor(file_stem_for(block.values[id].name), block.values[id].data, id);
  }
  if (is_raw(options.tensors)) add(kOutlineName, serialize_outline(test.graph, options.tensors));
  description.expected_failure = !test.expected.valid();
  description.expected_failure_desc = test.expected.rule;
  if (test.expected.kind == Verdict::Kind::Unpredictable)
    description.tag.emplace_back(kUnpredictableTag);
  if (options.level == kLevelNone) description.tag.emplace_back(kLevelNoneTag);
  if (!legacy) description.rest = requirements_and_compliance(test);
  add("desc.json", serialize_description(description));
  return files;
}

}  // namespace tosavec
