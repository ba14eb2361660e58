#pragma once

#include "tosavec/harness/implementations/process.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec::bench {

class IreeNetwork {
 public:
  /// Compiles it for this CPU. Throws Error if IREE is missing or fails.
  explicit IreeNetwork(const TestCase& test);

  /// Of one call, without start-up and loading.
  [[nodiscard]] double best_seconds(int threads, int runs) const;

 private:
  TemporaryFolder folder_;
  std::vector<std::string> command_;
};

}  // namespace tosavec::bench
