#pragma once

#include "tosavec/cli/command.h"
#include "tosavec/harness/implementations/implementation.h"

namespace tosavec::cli {

/// The flags that say how implementations are run, which are the same in every subcommand.
class ImplementationFlags {
 public:
  void define(Command& command);

  /// Throws Error.
  [[nodiscard]] ImplementationOptions options() const;

 private:
  uint64_t timeout_ = kDefaultTimeout.count();
  uint64_t start_timeout_ = ImplementationOptions().start_timeout.count();
  uint64_t copies_ = 0;
  uint64_t pack_ = 0;
  bool compile_only_ = false;
  std::string tensor_format_ = "npy";
};

}  // namespace tosavec::cli
