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

/// Those that are there. Throws Error for one that cannot be read or does not fit.
Results read_results(const Path& folder, const StoredTest& test);

}  // namespace tosavec
