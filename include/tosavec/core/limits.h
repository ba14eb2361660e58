#pragma once

#include <cstdint>

namespace tosavec {

/// What tosavec refuses to exceed, whatever the TOSA level allows.
struct Limits {
  /// Only a binary graph or tensor gets near this: text is read whole, and ends at 2 GiB.
  int64_t file_bytes = int64_t{1} << 38;
  int64_t tensor_bytes = int64_t{1} << 31;
  /// WHILE_LOOP iterations, summed over one run of a graph.
  int64_t loop_iterations = 1'000'000;
  /// Of a tensor in a graph file. NumPy allows no more.
  int64_t rank = 64;
  /// Subgraphs that are entered within each other. No level allows more.
  int64_t nesting = 256;
  /// Data that is made up for one test's missing inputs.
  int64_t made_up_bytes = int64_t{1} << 28;
};

/// Those of the job that this thread works for; outside run_in_context(), the defaults.
const Limits& limits();

}  // namespace tosavec
