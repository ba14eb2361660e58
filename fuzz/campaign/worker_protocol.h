#pragma once

#include "tosavec/harness/judge/subject.h"
#include "tosavec/harness/options/settings.h"

// How a campaign and its libFuzzer workers talk: settings go down in the environment, and news
// comes up as lines.

namespace tosavec {

/// Starts the line on which a worker says what it found, before it aborts.
inline constexpr std::string_view kFindingMarker = "tosavec found: ";
/// Followed by the name of a file among the findings, each time that its failure is met.
inline constexpr std::string_view kHitMarker = "tosavec hit: ";
/// Followed by an operator and type row that has run for the first time.
inline constexpr std::string_view kRowMarker = "tosavec row: ";
/// Followed by the numbers of cases, valid cases and skipped cases since the last such line.
inline constexpr std::string_view kCountsMarker = "tosavec counts: ";

/// Starts the names of the inputs that failed and have yet to become test folders.
inline constexpr std::string_view kUnsorted = "unsorted-";

/// The same for the same input, whichever process saves it.
std::string unsorted_name(const std::string& bytes);

/// A loop that runs longer is no finding, and not worth waiting for.
inline constexpr int64_t kFuzzLoopIterations = 50;

struct WorkerSettings {
  /// A worker whose request names no folder of findings aborts on one, as other engines expect.
  Request request{Job::Fuzz};
  /// Which copy of a served program is this worker's.
  int copy = 0;
  /// Operators and type rows that are known to crash the worker.
  std::vector<Subject> avoided{};
  /// False within the campaign's own process, which a plugin's crash must not end.
  bool calls_plugins = true;
  /// For a caller that has implementations of its own, and for the host of plugins.
  std::function<std::unique_ptr<Implementation>(const ImplementationSpec&)> open_own{};

  /// Each option is a variable, as TOSAVEC_FUZZ_START_TIMEOUT.
  static WorkerSettings from_environment();
  [[nodiscard]] std::vector<std::string> environment() const;
  /// Those of its entries that decide how one input goes with `a`, ready for a shell.
  [[nodiscard]] std::string replay_environment(const std::string& a) const;

  /// The input picks the executor's target, or a compiler's options, so that a case always replays
  /// alike.
  [[nodiscard]] std::string first_for(const std::string& bytes) const;
  /// Of the two implementations, as a libFuzzer worker has them.
  [[nodiscard]] std::array<ImplementationSpec, 2> specs() const;
  [[nodiscard]] std::unique_ptr<Implementation> open(const std::string& name) const;
  /// For drawing and running cases, on one thread.
  [[nodiscard]] Context context() const;
};

/// How long libFuzzer lets one input run. A program is timed by the worker itself, and may be run
/// several times for an input.
std::chrono::seconds seconds_for_input(const WorkerSettings& settings);

}  // namespace tosavec
