#pragma once

#include "tosavec/cli/command.h"
#include "tosavec/cli/graph_flags.h"

namespace tosavec::cli {

/// The flags that say how a stored test is read.
class ReadFlags {
 public:
  void define(Command& command);

  [[nodiscard]] ReadOptions options() const;
  /// Nothing if --level was not given.
  [[nodiscard]] std::optional<Level> level() const;

 private:
  std::string spec_;
  std::string level_;
  Strings inputs_;
  GraphFlags graph_;
  uint64_t seed_ = 0;
};

}  // namespace tosavec::cli
