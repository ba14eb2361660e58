#include "tosavec/cli/against_flags.h"

#include <algorithm>

#include "tosavec/core/error.h"

namespace tosavec::cli {

void AgainstFlags::define(Command& command) {
  command.option("--against", file_, "A second graph, which should mean the same; --a runs it");
  command.option("-o,--output", output_, "With --against: save the inputs that show a difference");
}

std::optional<SecondGraph> AgainstFlags::second_graph(const Command& command) const {
  if (file_.empty() && !output_.empty()) throw Error("-o goes only with --against");
  if (file_.empty()) return std::nullopt;
  if (std::ranges::count(command.deciding_options({}), "--b") > 0)
    throw Error("--b does not go with --against: --a runs the second graph");
  return SecondGraph{file_, output_};
}

}  // namespace tosavec::cli
