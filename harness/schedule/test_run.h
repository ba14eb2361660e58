#pragma once

#include "tosavec/harness/options/settings.h"
#include "tosavec/harness/reports/report.h"
#include "tosavec/harness/schedule/scheduler.h"

namespace tosavec {

struct TestJob {
  const StoredTest& test;
  Device device;
  /// Where its results lie within a folder of results.
  Path results{};
  /// It has failed in a pack, and this is to see whether it does so alone.
  bool is_again = false;
};

using JudgeTest = std::function<Judging<Assessment>(const TestJob&)>;

/// For a job that needs no run. `assess` may be called from several threads.
JudgeTest without_runs(std::function<Assessment(const TestJob&)> assess);

/// Tests that a caller has in memory.
using HeldTests = std::vector<const StoredTest*>;

/// Is told of each test as soon as it is settled, from any thread.
using OnSettled = std::function<void(const ReportEntry&)>;

/// Takes the tests that the request selects, or else `held`, through the scheduler. It follows the
/// request's claim, order, shard and journal. A test that cannot be read, or that was left when the
/// job was asked to stop, is reported as such. Throws Error if there is no test.
Report judge_tests(const Request& request, const Scheduler& scheduler, const JudgeTest& judge,
                   const HeldTests& held = {}, const OnSettled& on_settled = {});

}  // namespace tosavec
