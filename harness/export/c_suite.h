#pragma once

#include "tosavec/harness/schedule/test_run.h"

namespace tosavec {

struct CSuite {
  /// A test that is in a part passes. Any other is a skip with the reason, or cannot be read.
  Report report;
  /// The names of the files that hold the tests. A program links one of them.
  std::vector<std::string> parts;
};

/// Writes the tests as freestanding C99, as docs/hardware.md describes. No part's constants and
/// working memory take more than --max-bytes. Writes nothing if a test cannot be read, or none
/// fits. Throws Error rather than replace a file that is not an earlier export's.
CSuite export_c_suite(const Request& request);

}  // namespace tosavec
