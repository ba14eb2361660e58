#pragma once

#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// The same test in another version. Throws Error if that version cannot express the graph, or
/// would give its data another verdict.
TestCase change_version(const TestCase& test, const Version& version, const Device& device = {});

}  // namespace tosavec
