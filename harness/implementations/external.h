#pragma once

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/implementations/process.h"

namespace tosavec {

inline constexpr const char* kReferenceModel = "tosa_reference_model";

/// "EIGHTK" or "NONE".
inline const char* level_word(const Level& level) {
  return level == kLevelNone ? "NONE" : "EIGHTK";
}

/// What a program's end says, by the exit statuses of docs/implementations.md. It has no outputs
/// yet.
Outcome outcome_of_process(const ProcessResult& result, std::chrono::seconds timeout);
/// The same for a program that should not have ended so, whatever its exit status.
Outcome outcome_of_death(const ProcessResult& result, std::chrono::seconds timeout);

/// If it is a crash, with the site that the program's whole output shows.
Outcome with_crash_site(Outcome outcome, const std::string& output);

/// The program that pip installed as `name`, at `place` within site-packages. Its launcher on the
/// PATH would start Python for every test. Any other program of that name is taken as it is.
std::optional<Path> find_pip_program(const std::string& name, const Path& place);

/// Nothing if it is not installed.
std::optional<Path> find_reference_model();
std::unique_ptr<Implementation> make_reference_model(const Path& program,
                                                     const ImplementationOptions& options);

/// A program that is run on a copy of each test, as docs/implementations.md describes. Throws Error
/// if it is missing.
std::unique_ptr<Implementation> make_command(std::string name, std::vector<std::string> arguments,
                                             const ImplementationOptions& options);

}  // namespace tosavec
