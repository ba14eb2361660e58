#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tosavec/core/verdict.h"
#include "tosavec/harness/judge/error_map.h"
#include "tosavec/harness/judge/layers.h"
#include "tosavec/harness/judge/subject.h"

namespace tosavec {

/// What decided whether a result is right. docs/accuracy.md describes each.
enum class Tier : uint8_t { Operator, Enclosure, Spread, Tolerance };

struct LargestError {
  double absolute = 0;
  /// The largest share that any error takes of what was allowed there.
  double share_of_bound = 0;
};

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
  /// A skip because the results could be neither passed nor failed.
  bool undecided = false;
  /// Nothing where no values were judged.
  std::optional<Tier> tier{};
  std::optional<LargestError> largest_error{};
  /// The tensor of the entry block that was found wrong.
  std::optional<ValueId> wrong_value{};
  std::vector<Layer> layers{};
  /// A cause that does not hang on the operator, such as the place of a crash. Failures that have
  /// one are grouped by it.
  std::string shared_cause{};

  static Assessment pass(Verdict verdict = {});
  static Assessment skip(std::string cause, std::string reason, Verdict verdict = {});
  static Assessment cannot_decide(const std::string& cause, const std::string& reason);
  static Assessment failure(const Subject& subject, std::string symptom, std::string reason,
                            Verdict verdict = {});

  /// Widens largest_error to hold `measure`.
  void add_error(const oracle::ErrorMeasure& measure);

  [[nodiscard]] bool passed() const { return status == Status::Pass; }
  [[nodiscard]] bool failed() const { return status == Status::Fail; }
};

}  // namespace tosavec
