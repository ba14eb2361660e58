#pragma once

#include <set>

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/implementations/process/process.h"
#include "tosavec/testcase/test_files.h"

namespace tosavec {

/// What it takes to repeat one test's run of other programs, without tosavec.
struct Transcript {
  /// Those that the programs were given, by their paths within the folder of the run.
  Files files;
  /// For a shell in that folder.
  std::vector<std::string> commands;
  Path first_program;
  /// Of the last command.
  std::string output;
  /// What lay in the folder when the last command ended.
  std::set<Path> known;
};

/// Runs a program on files in `folder`, as run_process() does, and adds it to the spec's
/// transcript if they have one.
ProcessResult run_on_files(const Path& folder, const std::vector<std::string>& arguments,
                           const ImplementationSpec& spec,
                           const std::vector<std::string>& environment = {});

}  // namespace tosavec
