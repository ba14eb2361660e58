#pragma once

#include <string>

#include "tosavec/core/verdict.h"
#include "tosavec/harness/judge/error_map.h"
#include "tosavec/harness/judge/subject.h"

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
  /// The parts of a failure's cause, each empty where it is not known: the implementation that is
  /// wrong, the operator with its type row, and what went wrong there.
  std::string culprit{};
  Subject subject{};
  std::string symptom{};
  ErrorMap errors{};

  static Assessment pass(Verdict verdict = {});
  static Assessment skip(std::string cause, std::string reason, Verdict verdict = {});
  static Assessment failure(const Subject& subject, std::string symptom, std::string reason,
                            Verdict verdict = {});

  [[nodiscard]] bool passed() const { return status == Status::Pass; }
  [[nodiscard]] bool failed() const { return status == Status::Fail; }
};

}  // namespace tosavec
