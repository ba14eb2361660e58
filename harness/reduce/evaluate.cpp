#include "tosavec/harness/reduce/evaluate.h"

#include "tosavec/core/graph_edits.h"
#include "tosavec/oracles/oracle.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

Tensors evaluate(const Graph& graph) {
  Tensors values;
  for (const Value& value : graph.main().values) values.push_back(value.data);
  TestCase test = as_test(graph);
  expose_intermediates(test.graph);
  const Tensors outputs = oracle::run(test.graph, test.inputs).outputs;
  for (size_t i = 0; i < outputs.size(); ++i) values[test.graph.main().outputs[i]] = outputs[i];
  return values;
}

}  // namespace tosavec
