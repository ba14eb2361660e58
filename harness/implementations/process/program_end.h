#pragma once

#include "tosavec/harness/implementations/process/subprocess.h"
#include "tosavec/testcase/outcome.h"

namespace tosavec {

/// What a program's end says, by the exit statuses of docs/implementations.md. It has no outputs
/// yet. The message shows the end of `said`, or else of the program's output.
Outcome outcome_of_process(const ProcessResult& result, std::chrono::seconds timeout,
                           const std::optional<std::string>& said = {});

/// The same for a program that should not have ended so, whatever its exit status.
Outcome outcome_of_death(const ProcessResult& result, std::chrono::seconds timeout,
                         const std::optional<std::string>& said = {});

/// The end of a program's output, on one line.
std::string last_words(std::string output);

}  // namespace tosavec
