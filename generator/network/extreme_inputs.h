#pragma once

#include <optional>

#include "tosavec/executor/executor.h"
#include "tosavec/generator/data/random.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// The test with the executor's results as its expected ones. Nothing if its data breaks a REQUIRE.
std::optional<TestCase> with_results(TestCase test, const Executor& executor, const Device& device);

/// The same graph with its results, on inputs that are half in the range of its own, and half at
/// the ends of the widest range that breaks no REQUIRE. Nothing if no such inputs are found.
/// The graph must have an input.
std::optional<TestCase> with_extreme_inputs(const TestCase& ordinary, Random& random,
                                            const Executor& executor, const Device& device);

}  // namespace tosavec
