#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "tosavec/core/context.h"
#include "tosavec/generator/suite/selection.h"
#include "tosavec/harness/reports/report.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec {

/// Which stored tests a job takes, and how they are read.
struct TestSelection {
  std::vector<Path> paths;
  ReadOptions read;
  /// Without it, each test's own, or else 8K.
  std::optional<Level> level;
  /// A test that it does not claim is skipped.
  DeviceDescription device;
  /// Tests of other operators or kinds are left out. An empty set keeps all.
  std::set<Op> ops;
  std::set<TestKind> kinds;
  Shard shard;
  /// The file of a Journal, if the job is to be resumed, and what it holds of the job's options.
  Path journal;
  std::string journal_options;
  /// Each test then needs a TestJob::results of its own.
  bool has_result_folders = false;
};

struct TestJob {
  const StoredTest& test;
  Device device;
  /// Where its results lie within a folder of results.
  Path results;
  /// As in its entry of the report.
  std::string path;
  /// Its place among the job's tests.
  size_t number = 0;
};

using AssessTest = std::function<Assessment(const TestJob&)>;

/// Work on several tests at once, before each of them is assessed.
struct RunAhead {
  /// The most at a time; 0 if there is no such work.
  size_t batch_size = 0;
  std::function<void(std::span<const TestJob>)> run;
};

/// Reads each test and assesses it, across threads. `copies` more may be waiting for programs
/// that limit_copies() limits. Throws Error if there is no test.
/// If it is asked to stop, the tests that are left are reported as interrupted.
Report assess_tests(const TestSelection& selection, const AssessTest& assess,
                    const Context& context = {}, int copies = 0, const RunAhead& ahead = {});

}  // namespace tosavec
