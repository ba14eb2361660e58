#pragma once

#include "tosavec/core/formats/json.h"
#include "tosavec/testcase/test_case.h"

// A desc.json's meta.compliance: how upstream's verifier is to judge each output.

namespace tosavec {

/// False if a rounded result goes on to another operator. No mode of upstream's can judge that.
bool has_compliance(const Graph& graph);

/// The "tensors" object, for a valid test.
Json describe_compliance(const TestCase& test);

/// What that object states of its first output.
oracle::StatedBounds read_compliance(const Json& tensors);

}  // namespace tosavec
