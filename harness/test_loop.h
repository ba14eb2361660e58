#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "tosavec/core/context.h"
#include "tosavec/harness/reports/report.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec {

/// Which stored tests a job takes, and how they are read.
struct TestSelection {
  std::vector<Path> paths;
  ReadOptions read;
  /// Without it, each test's own, or else 8K.
  std::optional<Level> level;
  /// A test that needs others is skipped.
  Features features = feature::kAll;
  Shard shard;
};

struct TestJob {
  const StoredTest& test;
  Device device;
  /// Where its results lie within a folder of results.
  Path results;
};

using AssessTest = std::function<Assessment(const TestJob&)>;

/// Reads each test and assesses it, across threads. Throws Error if there is none.
Report assess_tests(const TestSelection& selection, const AssessTest& assess,
                    const Context& context = {});

}  // namespace tosavec
