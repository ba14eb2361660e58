#include "tosavec/cli/read_flags.h"

#include "tosavec/generator/data/made_inputs.h"

namespace tosavec::cli {

void ReadFlags::define(Command& command) {
  command.option("--spec", spec_, "The version of a binary that holds none");
  command.option("--seed", seed_, "For inputs that are missing");
  command.option("--level", level_, "8K or none (default: the test's own, else 8K)");
}

ReadOptions ReadFlags::options() const {
  return {.version = optional_version(spec_), .make_data = make_missing_data, .seed = seed_};
}

std::optional<Level> ReadFlags::level() const {
  return level_.empty() ? std::nullopt : std::optional(parse_level(level_));
}

}  // namespace tosavec::cli
