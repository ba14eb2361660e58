#pragma once

#include "tosavec/harness/schedule/test_run.h"

namespace tosavec {

/// `diff --against`: runs the second graph on many sets of data, and judges its outputs as those of
/// each test's graph. It may differ only as an implementation of that graph may. Of a .mlir, each
/// test takes the function of its own name.
Report diff_graphs(const Request& request, const Scheduler& scheduler);

}  // namespace tosavec
