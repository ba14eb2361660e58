#pragma once

#include <optional>
#include <vector>

#include "tosavec/oracles/accuracy/ranges.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// For each element of each output, a range that holds the result of every conforming
/// implementation: the enclosure of docs/accuracy.md. Its ends need not be values of the output's
/// type. Integers are as they are stored, so the upper half of an unsigned result is negative.
/// Nothing if the test is not valid, or if its control flow could go too many ways.
std::optional<std::vector<oracle::Ranges>> allowed_outputs(const TestCase& test,
                                                           const Device& device);

/// True if rounding could make a REQUIRE fail in a test that the oracle finds valid.
bool may_be_unpredictable(const TestCase& test, const Device& device);

}  // namespace tosavec
