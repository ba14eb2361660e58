#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tosavec/core/verdict.h"
#include "tosavec/harness/judge/cause.h"
#include "tosavec/harness/judge/error_map.h"
#include "tosavec/harness/judge/layers.h"
#include "tosavec/harness/judge/sweep/sweep_result.h"

namespace tosavec {

/// What decided whether a result is right. docs/accuracy.md describes each.
enum class Tier : uint8_t { Operator, Enclosure, Spread, Tolerance };

inline constexpr std::array<std::string_view, 4> kTierWords{"operator", "enclosure", "spread",
                                                            "tolerance"};

struct LargestError {
  double absolute = 0;
  /// The largest share that any error takes of what was allowed there.
  double share_of_bound = 0;
  /// Errors like these would no longer have passed at this size: their root mean square, as a share
  /// of the output's. It is 0 where there were no errors to go by.
  double caught = 0;
};

/// How one test went.
struct Assessment {
  enum class Status : uint8_t { Pass, Fail, Skip };

  Status status = Status::Pass;
  Verdict verdict;
  /// Why it failed or was skipped.
  std::string reason;
  Cause cause;
  ErrorMap errors{};
  /// Nothing where no values were judged.
  std::optional<Tier> tier{};
  std::optional<LargestError> largest_error{};
  /// The tensor of the entry block that was found wrong.
  std::optional<ValueId> wrong_value{};
  std::vector<Layer> layers{};
  /// Only for a row of a sweep.
  std::shared_ptr<const SweepResult> sweep{};

  static Assessment pass(Verdict verdict = {});
  /// A failure or a skip, as the cause says.
  static Assessment because(Cause cause, std::string reason, Verdict verdict = {});
  /// Without a `reason`, the rule is that too.
  static Assessment skip(Symptom symptom, const std::string& rule, const std::string& reason = {});
  static Assessment cannot_decide(const std::string& rule, const std::string& reason);
  /// For a wrong result, which fails the check `rule`.
  static Assessment failure(const Subject& subject, std::string rule, std::string reason,
                            Verdict verdict = {});

  /// Widens largest_error to hold `measure`.
  void add_error(const oracle::ErrorMeasure& measure);
  /// Takes in how one part of the same test went. The first failure counts, or else the first skip.
  void add_part(const Assessment& part);

  [[nodiscard]] bool passed() const { return status == Status::Pass; }
  [[nodiscard]] bool failed() const { return status == Status::Fail; }
  [[nodiscard]] bool undecided() const { return cause.symptom == Symptom::Undecided; }
};

}  // namespace tosavec
