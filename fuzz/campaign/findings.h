#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "tosavec/core/formats/files.h"
#include "tosavec/fuzz/campaign/worker_protocol.h"
#include "tosavec/harness/reduce/reduce.h"
#include "tosavec/testcase/test_files.h"

namespace tosavec {

struct Finding {
  /// An ordinary test folder, with the fuzzer's input and output beside the test.
  Path folder;
  std::string reason;
  Cause cause{};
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
  Triage(WorkerSettings settings, Path target);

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

  DeviceDescription device_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::unique_ptr<Implementation>> implementations_;
};

}  // namespace tosavec
