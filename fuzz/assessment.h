#pragma once

#include <string>

#include "tosavec/core/verdict.h"

namespace tosavec {

/// How one test went.
struct Assessment {
  enum class Status : uint8_t { Pass, Fail, Skip };

  Status status = Status::Pass;
  Verdict verdict;
  /// Why it failed or was skipped.
  std::string reason;
  /// The reason without its particulars, by which like ones are grouped.
  std::string cause;

  [[nodiscard]] bool passed() const { return status == Status::Pass; }
  [[nodiscard]] bool failed() const { return status == Status::Fail; }
};

}  // namespace tosavec
