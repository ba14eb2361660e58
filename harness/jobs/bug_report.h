#pragma once

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/assessment.h"
#include "tosavec/testcase/test_files.h"

namespace tosavec {

/// For the makers of the peer that `failure` blames: report.md, and in peer/ the files and commands
/// that show the failure without tosavec. It runs the peer once more. Empty if no peer is blamed.
Files bug_report(const TestCase& test, const Assessment& failure,
                 const ImplementationOptions& options, const Device& device = {});

}  // namespace tosavec
