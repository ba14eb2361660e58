#include "tosavec/cli/read_flags.h"

#include "tosavec/generator/data/made_inputs.h"

namespace tosavec::cli {
namespace {

GivenInput parse_input(const std::string& argument) {
  const size_t equals = argument.find('=');
  std::error_code failure;
  // A path may hold '=' too.
  const bool is_file = equals == std::string::npos || std::filesystem::exists(argument, failure);
  GivenInput input = is_file ? GivenInput{"", argument}
                             : GivenInput{argument.substr(0, equals), argument.substr(equals + 1)};
  if (input.file.empty()) throw Error("--input should be NAME=FILE or FILE, not '{}'", argument);
  return input;
}

}  // namespace

void ReadFlags::define(Command& command) {
  command.option("--spec", spec_, "The version of a binary that holds none");
  command.option("--input", inputs_,
                 "NAME=FILE, or FILE in the graph's order: an input, as .npy or .json");
  graph_.define(command);
  command.option("--seed", seed_, "For inputs that are missing");
  command.option("--level", level_, "8K or none (default: the test's own, else 8K)");
}

ReadOptions ReadFlags::options() const {
  ReadOptions options{
      .version = optional_version(spec_), .make_data = make_missing_data, .seed = seed_};
  for (const std::string& argument : inputs_) options.inputs.push_back(parse_input(argument));
  return graph_.added_to(std::move(options));
}

std::optional<Level> ReadFlags::level() const {
  return level_.empty() ? std::nullopt : std::optional(parse_level(level_));
}

}  // namespace tosavec::cli
