#pragma once

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/assessment.h"

// Verdicts that were given elsewhere.

namespace tosavec {

/// Among a test's results.
inline constexpr const char* kVerdictFile = "verdict.txt";

/// From "valid", "error", "unpredictable", "unsupported" or "crashed", or a status as for `cmd:`,
/// with any message after it. Throws Error.
Outcome parse_outcome(std::string_view text);

/// Nothing if the folder has no such file.
std::optional<Outcome> read_verdict_file(const Path& folder);

/// Writes the file, unless the outputs show that the verdict is the expected one.
void write_verdict_file(const Path& folder, const Outcome& outcome, const Verdict& expected);

/// Judges the verdict as that of any program.
Assessment assess_reported(const TestCase& test, const Outcome& outcome, const Device& device = {});

}  // namespace tosavec
