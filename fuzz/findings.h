#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "tosavec/core/formats/files.h"
#include "tosavec/fuzz/worker_protocol.h"
#include "tosavec/harness/reduce/reduce.h"
#include "tosavec/testcase/test_files.h"

namespace tosavec {

struct Finding {
  /// An ordinary test folder, with the fuzzer's input and output beside the test.
  Path folder;
  std::string reason;
  /// As in Assessment.
  std::string culprit{};
  Subject subject{};
  std::string symptom{};
  /// The command that shows it again.
  std::string replay{};
  /// It does not fail alike each time.
  bool flaky = false;
  /// Reducing it did not run out of time.
  bool reduced = false;
  /// How many of the campaign's cases met it.
  int64_t hits = 0;
  /// The operators and type rows of its test.
  std::vector<Subject> operators{};
};

/// Turns failing inputs into findings.
class Triage {
 public:
  /// `target` is the libFuzzer program, which alone shows what a sanitizer finds.
  /// `replay_options` are those that `diff` needs to run a test as these settings do.
  Triage(WorkerSettings settings, Path target, std::vector<std::string> replay_options = {});

  /// Replays and reduces the input in `file`, and writes it to a folder beside it that is named
  /// after its cause, unless that holds a reduced test already. `output` is the worker's, if it
  /// died.
  [[nodiscard]] Finding sort(const Path& file, const std::string& output,
                             std::chrono::milliseconds budget) const;

 private:
  [[nodiscard]] Assessment run_in_target(const std::string& bytes, const std::string& a) const;
  /// Made once, so that a served program starts once. Throws Error.
  [[nodiscard]] const Implementation& implementation(const std::string& name) const;

  WorkerSettings settings_;
  Path target_;
  std::vector<std::string> replay_options_;
  DeviceDescription device_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::unique_ptr<Implementation>> implementations_;
};

/// `tosavec diff` on a test, ready for a shell.
std::string diff_command(const Path& test, const std::string& a, const std::string& b,
                         const std::vector<std::string>& options = {});

/// Writes the test of a reduction as a folder, with `more` files beside it.
void write_reduction(const Path& folder, const Reduction& reduction, const std::string& replay,
                     const Level& level = kLevel8K, const Files& more = {}, bool flaky = false);

}  // namespace tosavec
