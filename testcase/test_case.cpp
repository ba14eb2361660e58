#include "tosavec/testcase/test_case.h"

namespace tosavec {

Graph with_input_data(const TestCase& test) {
  Graph graph = test.graph;
  for (size_t i = 0; i < test.inputs.size(); ++i)
    graph.main().values[graph.main().inputs[i]].data = test.inputs[i];
  return graph;
}

TestCase as_test(Graph graph) {
  TestCase test{.graph = std::move(graph)};
  test.inputs = take_inputs(test.graph);
  return test;
}

}  // namespace tosavec
