#include "tosavec/testcase/inputs/step_files.h"

#include <algorithm>
#include <set>

#include "tosavec/core/formats/json.h"
#include "tosavec/core/formats/user_files.h"
#include "tosavec/core/formats/value_files.h"
#include "tosavec/testcase/inputs/given_inputs.h"

namespace tosavec {
namespace {

constexpr const char* kStepsFile = "steps.json";

/// A name counts before a number.
std::optional<size_t> place_among(const Block& block, const ValueIds& ids, std::string_view word) {
  for (size_t place = 0; place < ids.size(); ++place) {
    if (block.values[ids[place]].name == word) return place;
  }
  for (size_t place = 0; place < ids.size(); ++place) {
    if (std::to_string(place) == word) return place;
  }
  return std::nullopt;
}

void add_carry(TestCase& test, const std::string& pair) {
  const Block& block = test.graph.main();
  // A name may hold '=' too.
  for (size_t at = pair.find('='); at != std::string::npos; at = pair.find('=', at + 1)) {
    const auto output = place_among(block, block.outputs, pair.substr(0, at));
    const auto input = place_among(block, block.inputs, pair.substr(at + 1));
    if (!output || !input) continue;
    const Value& from = block.values[block.outputs[*output]];
    const Value& to = block.values[block.inputs[*input]];
    if (from.type != to.type || from.shape != to.shape)
      throw Error("the output {} does not fit the input {}",
                  list_values(block, {block.outputs[*output]}),
                  list_values(block, {block.inputs[*input]}));
    if (!test.steps.carried.emplace(*input, *output).second)
      throw Error("the input '{}' is fed twice", to.name);
    return;
  }
  throw Error("'{}' should be OUTPUT=INPUT; the outputs are {}, and the inputs {}", pair,
              list_values(block, block.outputs), list_values(block, block.inputs));
}

/// Every file there must be an input's, or a step would silently keep the data of the one before.
Tensors read_step(const TestCase& test, const Path& folder,
                  const std::map<std::string, Path>& input_files) {
  const Block& block = test.graph.main();
  Tensors inputs(block.inputs.size());
  if (!std::filesystem::exists(folder)) return inputs;
  std::set<Path> unread = visible_entries(folder);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string& name = block.values[block.inputs[i]].name;
    const auto described = input_files.find(name);
    std::optional<Path> file =
        find_tensor_file(folder / described_file_name(name, TensorFormat::Npy));
    if (!file && described != input_files.end())
      file = find_tensor_file(folder / described->second.filename());
    if (!file) continue;
    if (test.steps.carried.contains(i))
      throw Error("{}: the step before feeds this input", file->string());
    inputs[i] = read_value(*file, test.graph, block.inputs[i]);
    unread.erase(*file);
    unread.erase(scale_file(*file));
  }
  if (!unread.empty())
    throw Error("{}: this is the file of no input; they are {}", unread.begin()->string(),
                list_values(block, block.inputs));
  return inputs;
}

}  // namespace

Path step_folder(const Path& root, size_t step) {
  return step == 0 ? root : root / fmt::format("{}{}", kStepFolder, step + 1);
}

void apply_step_options(TestCase& test, const StepOptions& options) {
  Steps& steps = test.steps;
  steps.count = options.count.value_or(steps.count);
  steps.later_inputs.resize(std::min(steps.later_inputs.size(), steps.count - 1));
  if (options.carry.empty()) return;
  if (steps.count == 1) throw Error("--carry needs --steps of 2 or more");
  steps.carried.clear();
  for (const std::string& pair : options.carry)
    with_place("--carry", [&] { add_carry(test, pair); });
}

void read_steps(TestCase& test, const Path& folder,
                const std::map<std::string, Path>& input_files) {
  const Path file = folder / kStepsFile;
  if (!std::filesystem::exists(file)) return;
  const std::string text = read_text(file);
  with_place(file.string(), [&] {
    const Json json = parse_json(text);
    if (!json.is_object()) throw Error("it should be a JSON object");
    for (const auto& item : json.items()) {
      if (item.key() != "steps" && item.key() != "carry")
        throw Error("it has the key '{}', but takes only 'steps' and 'carry'", item.key());
    }
    const auto count = get_or<int64_t>(json, "steps");
    if (count < 1 || count > int64_t{kMostSteps})
      throw Error("'steps' should be from 1 to {}", kMostSteps);
    test.steps.count = count;
    for (const std::string& pair : get_or<std::vector<std::string>>(json, "carry"))
      add_carry(test, pair);
  });
  if (const Path more = step_folder(folder, test.steps.count); std::filesystem::exists(more))
    throw Error("{}: {} has only {} steps", more.string(), kStepsFile, test.steps.count);
  for (size_t step = 1; step < test.steps.count; ++step)
    test.steps.later_inputs.push_back(read_step(test, step_folder(folder, step), input_files));
}

Files step_files(const TestCase& test, TensorFormat format) {
  if (test.steps.count == 1) return {};
  const Block& block = test.graph.main();
  Json json{{"steps", test.steps.count}, {"carry", Json::array()}};
  for (const auto& [input, output] : test.steps.carried)
    json["carry"].push_back(block.values[block.outputs[output]].name + "=" +
                            block.values[block.inputs[input]].name);
  Files files{{kStepsFile, to_text(json)}};
  for (size_t step = 0; step < test.steps.later_inputs.size(); ++step) {
    for (size_t i = 0; i < block.inputs.size(); ++i) {
      const Tensor& tensor = test.steps.later_inputs[step][i];
      if (!tensor || test.steps.carried.contains(i)) continue;
      const Path file =
          step_folder({}, step + 1) /
          (file_stem_for(block.values[block.inputs[i]].name) + "." + to_string(format));
      for (auto& [path, bytes] : value_files(tensor, test.graph, block.inputs[i], file))
        files[path.string()] = std::move(bytes);
    }
  }
  return files;
}

}  // namespace tosavec
