#pragma once

#include <string>
#include <vector>

#include "tosavec/testcase/manifest.h"
#include "tosavec/testcase/test_reader.h"

// The manifest at the root of a suite has a record of each run that wrote into it. A run's "tests"
// are the folders that it planned, so that a test that is lost, or was never written, is noticed.

namespace tosavec {

inline constexpr const char* kTestsKey = "tests";

/// Adds `run` to the manifest, in the place of the same run's earlier record, and marks the suite
/// as unfinished until finish_run() is called with the same `run` and `part`. `tests` is null if
/// they are not known yet. It deletes the tests that only an earlier config of the run asked for.
/// Throws Error if the folder holds the tests of another network.
void begin_run(const Path& root, const Json& run, const std::string& part, const Json& tests);
void finish_run(const Path& root, const Json& run, const std::string& part, const Json& tests);

/// Adds to the tests that were found under `tree` those that a manifest lists there too. Their
/// files do not exist. Throws Error if one of their suites is unfinished.
void add_lost_tests(const Path& tree, std::vector<TestLocation>& found);

/// The root of the suite that holds `path`, or nothing.
std::optional<Path> find_suite(const Path& path);

}  // namespace tosavec
