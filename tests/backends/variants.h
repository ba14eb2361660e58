#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "tosavec/generator/data/random.h"
#include "tosavec/testcase/test_case.h"

// Ways to compute a graph's outputs, some conforming and some not.
namespace tosavec::testing {

struct Variant {
  std::string_view name;
  /// Empty if it has no result for this test.
  std::function<Tensors(const TestCase&, Random&)> outputs;
};

const std::vector<Variant>& conforming_variants();

/// Each spoils the executor's results. It has none where the fault would change nothing.
const std::vector<Variant>& faulty_variants();

/// The executor's results, with each floating-point output multiplied by `factor`.
Tensors scaled_outputs(const TestCase& test, double factor);

}  // namespace tosavec::testing
