#pragma once

#include "race.h"
#include "workloads.h"

namespace tosavec::bench {

struct Settings {
  int threads = 1;
  /// Leaves out the slow ones: the oracle, the reference model and all targets but the best.
  bool quick = false;
};

struct Row {
  Workload workload;
  /// The times of: "executor" on a prepared graph, "once" from validation on, each lesser SIMD
  /// target, "oracle", "refmodel", "memcpy", and "onednn" and "xnnpack" (or "..._inexact").
  Figures seconds;
};

Row measure(const Workload& workload, const Settings& settings);

/// Markdown: the times and ratios, and their geometric means.
std::string tables(const std::vector<Row>& rows);

}  // namespace tosavec::bench
