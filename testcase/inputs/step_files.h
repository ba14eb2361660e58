#pragma once

#include <optional>

#include "tosavec/testcase/test_files.h"

// A test of several steps has steps.json beside its description, since Arm's runner refuses keys
// that it does not know. The inputs that change are in step-2/, step-3/ and so on. A folder of
// results has those subfolders too.

namespace tosavec {

inline constexpr std::string_view kStepFolder = "step-";
inline constexpr size_t kMostSteps = 1 << 16;

/// Steps count from 0 here, and the first has no folder of its own.
Path step_folder(const Path& root, size_t step);

/// What the user asks for, in the place of what a test says.
struct StepOptions {
  std::optional<size_t> count{};
  /// Each is OUTPUT=INPUT, by name or by place.
  std::vector<std::string> carry{};
};

/// Throws Error, listing the outputs and inputs, for a pair that does not fit.
void apply_step_options(TestCase& test, const StepOptions& options);

/// Reads the steps of the test in `folder`, if it has any. `input_files` are the names that its
/// description gives. Throws Error.
void read_steps(TestCase& test, const Path& folder, const std::map<std::string, Path>& input_files);

/// Empty for a test of one step.
Files step_files(const TestCase& test, TensorFormat format);

}  // namespace tosavec
