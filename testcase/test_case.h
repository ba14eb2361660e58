#pragma once

#include <string>

#include "tosavec/core/interpreter.h"
#include "tosavec/oracles/accuracy/accuracy.h"

namespace tosavec {

/// How a graph is called several times, with its variables kept.
struct Steps {
  size_t count = 1;
  /// The place of an input, and that of the output which the step before feeds into it.
  std::map<size_t, size_t> carried{};
  /// For the second step and on. An input without data here is that of the step before.
  std::vector<Tensors> later_inputs{};
};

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
  /// The oracle has confirmed those outputs, too.
  bool is_confirmed = false;
  /// All of the above is about the first.
  Steps steps{};
};

/// The test's graph, with each input's data in its value.
Graph with_input_data(const TestCase& test);
/// The reverse.
TestCase as_test(Graph graph);

}  // namespace tosavec
