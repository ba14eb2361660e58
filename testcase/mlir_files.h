#pragma once

#include "tosavec/testcase/test_files.h"

namespace tosavec {

/// test.mlir, to stand beside test_files(); nothing if MLIR has no text for the graph.
Files mlir_files(const TestCase& test);

}  // namespace tosavec
