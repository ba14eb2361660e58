#pragma once

#include <string>

#include "tosavec/core/interpreter.h"
#include "tosavec/oracles/accuracy/accuracy.h"

namespace tosavec {

/// A graph with its inputs and what is expected of it.
struct TestCase {
  std::string name;
  Graph graph;
  /// One for each input of the entry block. A graph that is not valid may lack some.
  Tensors inputs;
  /// The rule may be empty.
  Verdict expected;
  /// Empty, or one for each output, of which some may hold no data.
  Tensors expected_outputs;
  oracle::StatedBounds bounds;
  /// Its files are as `gen` wrote them, so that the expected outputs belong to these inputs.
  bool is_as_written = false;
};

/// The test's graph, with each input's data in its value.
Graph with_input_data(const TestCase& test);
/// The reverse.
TestCase as_test(Graph graph);

}  // namespace tosavec
