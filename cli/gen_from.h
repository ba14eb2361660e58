#pragma once

#include "tosavec/cli/command.h"
#include "tosavec/harness/write_suite.h"

namespace tosavec::cli {

/// `gen --from`: the suite for the network at `path`. Says on standard error what it left out.
SuiteResult write_suite_from(const std::string& path, SuiteRequest request, const Command& command,
                             const std::string& function = "");

}  // namespace tosavec::cli
