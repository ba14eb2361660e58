#pragma once

#include "tosavec/harness/implementations/process/process.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec::bench {

class IreeNetwork {
 public:
  /// Compiles it for this CPU. Throws Error if IREE is missing or fails.
  explicit IreeNetwork(const TestCase& test);

  /// Of one call, without start-up and loading.
  [[nodiscard]] double best_seconds(int threads, int runs) const;

 private:
  [[nodiscard]] double best_seconds(const Path& module, int threads, int runs) const;

  TemporaryFolder folder_;
  /// As compiled with its defaults, and with tuning.
  std::vector<Path> modules_;
  std::vector<std::string> command_;
};

}  // namespace tosavec::bench
