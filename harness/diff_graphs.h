#pragma once

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/judge_options.h"
#include "tosavec/harness/test_loop.h"

namespace tosavec {

struct SecondGraph {
  /// A graph file. Of a .mlir, each test takes the function of its own name.
  Path file;
  /// Where the inputs that show a difference are written; nowhere if empty.
  Path output;
};

/// Runs the second graph on many sets of data, and judges its outputs as those of each test's
/// graph: it may differ only as an implementation of that graph may.
Report diff_graphs(const TestSelection& first, const SecondGraph& second,
                   const Implementation& implementation, const JudgeOptions& options = {},
                   const Context& context = {});

}  // namespace tosavec
