#pragma once

#include <optional>
#include <vector>

#include "tosavec/oracles/accuracy/ranges.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// For each element of each output, the range that the tiers of docs/accuracy.md vouch for. Its
/// ends need not be values of the output's type. Integers are as they are stored, so the upper half
/// of an unsigned result is negative. Nothing if the test is not valid, or if some element has no
/// such range: its right values lie apart, or a result that is plainly wrong would lie among them.
std::optional<std::vector<oracle::Ranges>> allowed_outputs(const TestCase& test,
                                                           const Device& device);

/// A value outside its allowed range may yet conform. This is true if the oracle's results fail
/// once that element of that output has these bits.
bool is_wrong_element(const TestCase& test, const Device& device, size_t output, int64_t element,
                      uint64_t bits);

/// True if rounding could make a REQUIRE fail in a test that the oracle finds valid.
bool may_be_unpredictable(const TestCase& test, const Device& device);

}  // namespace tosavec
