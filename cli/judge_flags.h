#pragma once

#include "tosavec/cli/command.h"
#include "tosavec/harness/judge/judge_options.h"

namespace tosavec::cli {

/// The flags that say how results are judged.
class JudgeFlags {
 public:
  void define(Command& command);

  /// `timeout` is that of --timeout. Built-in implementations and the judge never hang, but may be
  /// slow, so it holds for them only if it was given.
  [[nodiscard]] JudgeOptions options(const Command& command, std::chrono::seconds timeout) const;

 private:
  std::string absolute_;
  std::string relative_;
  bool layers_ = false;
};

}  // namespace tosavec::cli
