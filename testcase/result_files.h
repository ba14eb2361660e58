#pragma once

#include <functional>
#include <optional>

#include "tosavec/testcase/outcome.h"
#include "tosavec/testcase/test_files.h"
#include "tosavec/testcase/test_reader.h"

// A folder of results: each output under the name that the test gives it, any other tensor as
// intermediates/NAME.npy, and verdict.txt where the outputs do not show the verdict.

namespace tosavec {

/// One step of `whole`, whose results have the same files. Its state has further ones.
StoredTest as_step_of(const StoredTest& whole, const TestCase& step);

Path intermediate_file(const Path& folder, const Value& value);

/// An observer that keeps what the entry block computes.
std::function<void(const OpView&, const OpCall&)> collect_results(const Graph& graph,
                                                                  Results& results);

/// A raw `format` replaces the one that the test names for its outputs. Throws Error, before it
/// writes anything, if a name in the test leads outside `folder` or to a file that is not ours.
void write_results(const Path& folder, const StoredTest& test, const Outcome& outcome,
                   const Results& intermediates = {}, TensorFormat format = TensorFormat::Npy);

/// The same for files that are no test's results.
void write_result_files(const Path& folder, const std::map<Path, std::string>& files);

/// Removes what an earlier run wrote, so that it cannot pass for this run's.
void remove_results(const Path& folder);

/// A result's file is there, but is no tensor, or not of the right type and shape.
class UnusableResult : public Error {
 public:
  using Error::Error;
};

/// Throws UnusableResult, or Error if the file is missing.
Tensor read_result(const Path& file, const Graph& graph, ValueId id);

/// Those that are there. Throws UnusableResult, also if two files of one tensor disagree.
Results read_results(const Path& folder, const StoredTest& test);

/// Whether the folder has a file for any output, whatever it holds.
bool has_output_files(const Path& folder, const StoredTest& test);

/// From "valid", "error", "unpredictable", "unsupported" or "crashed", or a status as for `cmd:`,
/// with any message after it. Throws Error.
Outcome parse_outcome(const std::string& text);

/// Nothing if the folder has no verdict.txt.
std::optional<Outcome> read_verdict_file(const Path& folder);

}  // namespace tosavec
