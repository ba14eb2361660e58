#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "tosavec/core/formats/files.h"
#include "tosavec/generator/suite/device_description.h"
#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/subject.h"

namespace tosavec {

// How a campaign and its libFuzzer workers talk: settings go down in the environment, and news
// comes up as lines.

inline constexpr const char* kOpsVariable = "TOSAVEC_FUZZ_OPS";
inline constexpr const char* kFirstVariable = "TOSAVEC_FUZZ_A";
inline constexpr const char* kSecondVariable = "TOSAVEC_FUZZ_B";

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

struct WorkerSettings {
  std::vector<std::string> ops;
  /// Empty stands for the executor, on each target in turn.
  std::string a;
  std::string b = "oracle";
  /// One of fuzz_case_names(); if empty, the program's name decides.
  std::string cases;
  std::string spec;
  ImplementationOptions implementations;
  /// Where failing inputs go. Without it the worker aborts on one, as other engines expect.
  Path findings;
  /// Operators and type rows that are known to crash the worker.
  std::vector<Subject> avoided;
  DeviceOptions device;

  static WorkerSettings from_environment();
  [[nodiscard]] std::vector<std::string> environment() const;
  /// Those of its entries that decide how one input goes, ready for a shell.
  [[nodiscard]] std::string replay_environment() const;

  /// The input picks the executor's target, or a compiler's options, so that a case always replays
  /// alike.
  [[nodiscard]] std::string first_for(const std::string& bytes) const;
};

/// How long libFuzzer lets one input run. A program is timed by the worker itself, and may be run
/// several times for an input.
std::chrono::seconds seconds_for_input(const WorkerSettings& settings);

/// A loop that runs longer is no finding, and not worth waiting for.
inline constexpr int64_t kFuzzLoopIterations = 50;

}  // namespace tosavec
