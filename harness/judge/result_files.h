#pragma once

#include "tosavec/harness/judge/verify.h"
#include "tosavec/testcase/test_reader.h"

// A folder of results: each output under the name that the test gives it, and any other tensor as
// intermediates/NAME.npy.

namespace tosavec {

Path intermediate_file(const Path& folder, const Value& value);

/// An observer that keeps what the entry block computes.
std::function<void(const OpView&, const OpCall&)> collect_results(const Graph& graph,
                                                                  Results& results);

/// Throws Error, before it writes anything, if a name in the test leads outside `folder`.
void write_results(const Path& folder, const StoredTest& test, const RunResult& run,
                   const Results& intermediates = {});

/// Removes what an earlier run of the test wrote, so that it cannot pass for this run's.
void remove_results(const Path& folder, const StoredTest& test);

/// A result's file is there, but is no tensor, or not of the right type and shape.
class UnusableResult : public Error {
 public:
  using Error::Error;
};

/// Throws UnusableResult, or Error if the file is missing.
Tensor read_result(const Path& file, const Graph& graph, ValueId id);

/// Those that are there. Throws UnusableResult.
Results read_results(const Path& folder, const StoredTest& test);

}  // namespace tosavec
