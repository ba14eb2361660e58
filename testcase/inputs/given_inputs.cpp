#include "tosavec/testcase/inputs/given_inputs.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"

namespace tosavec {

GivenInput parse_given(const std::string& argument, std::string_view flag) {
  const size_t equals = argument.find('=');
  std::error_code failure;
  // A path may hold '=' too.
  const bool is_file = equals == std::string::npos || std::filesystem::exists(argument, failure);
  GivenInput input = is_file ? GivenInput{"", argument}
                             : GivenInput{argument.substr(0, equals), argument.substr(equals + 1)};
  if (input.empty()) throw Error("{} should be NAME=FILE or FILE, not '{}'", flag, argument);
  return input;
}

std::vector<GivenInput> match_inputs(const Block& block, const std::vector<GivenInput>& given) {
  const auto wrong = [&](const std::string& cause) {
    return Error("--input: {}; the graph's inputs are {}", cause, list_values(block, block.inputs));
  };
  std::vector<GivenInput> files(block.inputs.size());
  for (const GivenInput& input : given) {
    if (input.name.empty()) continue;
    const auto found = std::ranges::find(block.inputs, input.name,
                                         [&](ValueId id) { return block.values[id].name; });
    if (found == block.inputs.end()) throw wrong("there is no input '" + input.name + "'");
    GivenInput& file = files[found - block.inputs.begin()];
    if (!file.empty()) throw wrong("'" + input.name + "' is given twice");
    file = input;
  }
  for (const GivenInput& input : given) {
    if (!input.name.empty()) continue;
    const auto free = std::ranges::find_if(files, &GivenInput::empty);
    if (free == files.end()) throw wrong("no input is left for " + input.file.string());
    *free = input;
  }
  return files;
}

std::string list_values(const Block& block, const ValueIds& ids) {
  std::vector<std::string> entries;
  for (const ValueId id : ids) {
    const Value& value = block.values[id];
    entries.push_back(fmt::format("'{}' {}", value.name, describe(value.type, value.shape)));
  }
  return entries.empty() ? "none" : join(entries, ", ");
}

}  // namespace tosavec
