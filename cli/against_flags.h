#pragma once

#include "tosavec/cli/command.h"
#include "tosavec/harness/diff_graphs.h"

namespace tosavec::cli {

/// The flags with which `diff` compares two graphs, and not two implementations.
class AgainstFlags {
 public:
  void define(Command& command);

  /// Nothing without --against. Throws Error for flags that do not go with it.
  [[nodiscard]] std::optional<SecondGraph> second_graph(const Command& command) const;

 private:
  std::string file_;
  std::string output_;
};

}  // namespace tosavec::cli
