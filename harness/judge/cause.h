#pragma once

#include <string>

#include "tosavec/core/verdict.h"
#include "tosavec/harness/judge/subject.h"
#include "tosavec/testcase/outcome.h"

namespace tosavec {

/// Why a test did not pass. The words for these in reports never change.
enum class Symptom : uint8_t {
  None,
  WrongResult,   ///< Cause::rule names the check that it fails
  WrongVerdict,  ///< Cause::rule is the one that was overlooked, or wrongly cited
  NoAnswer,      ///< Cause::fault says how; Cause::rule is the one that the graph breaks
  Unreadable,    ///< the test's own files are at fault
  // The rest are skips, which Cause::rule tells apart.
  Unsupported,
  Undecided,
  Lost,
  Interrupted,
  // These two lie outside the claim.
  Unclaimed,
  NotCarried,
};

/// A failure or a skip without its particulars. Like ones are grouped, known and reduced by it.
struct Cause {
  Symptom symptom = Symptom::None;
  std::string rule{};
  /// The operator with its type row, where one is known to be at fault.
  Subject subject{};
  /// Which of two implementations is wrong.
  std::string culprit{};
  Fault fault = Fault::None;
  /// Of a wrong verdict.
  Verdict::Kind given = Verdict::Kind::Valid;
  Verdict::Kind expected = Verdict::Kind::Valid;
  /// The place in the implementation: of a crash, of a refusal, or of a check that is missing.
  std::string site{};
  bool only_in_pack = false;

  auto operator<=>(const Cause&) const = default;

  [[nodiscard]] bool is_skip() const { return symptom >= Symptom::Unsupported; }
  /// Whether it does not hang on the operator, as a crash at one site does not.
  [[nodiscard]] bool is_shared() const;
  /// Without the operator, if it is shared: what the failures of one fault have in common.
  [[nodiscard]] Cause root() const;
  /// A digest of root(), which no change of wording changes.
  [[nodiscard]] std::string id() const;
};

enum class Wording : uint8_t {
  Symptom,  ///< "crashed"
  Whole,    ///< "mlir: ADD i32: crashed"
  Shared,   ///< "crashed at fold.cc:12"; empty unless the cause is shared
};

std::string to_string(const Cause& cause, Wording wording = Wording::Whole);

inline constexpr std::array<std::string_view, 11> kSymptomWords{
    "none",      "wrong-result", "wrong-verdict", "no-answer", "unreadable", "unsupported",
    "undecided", "lost",         "interrupted",   "unclaimed", "not-carried"};
inline constexpr std::array<std::string_view, 9> kFaultWords{
    "none",           "crashed",     "timed-out", "no-result", "unread", "illegal-lowering",
    "program-failed", "stray-write", "unsteady"};

}  // namespace tosavec
