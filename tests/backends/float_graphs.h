#pragma once

#include "tosavec/generator/data/random.h"
#include "tosavec/testcase/test_case.h"

// Valid graphs of 2 to 30 operators, with a floating-point output and an operator that rounds.
namespace tosavec::testing {

/// Layers as networks have them, in FP32, FP16 or BF16, on ordinary data.
TestCase draw_network(Random& random);

/// As the fuzzer draws them: any operators, control flow, and extreme data.
TestCase draw_wild_graph(Random& random);

}  // namespace tosavec::testing
