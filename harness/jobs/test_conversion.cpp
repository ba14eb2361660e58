#include "tosavec/harness/jobs/test_conversion.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/versions/change_version.h"
#include "tosavec/executor/executor.h"

namespace tosavec {

TestCase change_version(const TestCase& test, const Version& version, const Device& device) {
  TestCase changed = test;
  changed.graph = change_version(test.graph, version);
  const Block& block = changed.graph.main();
  const auto retype = [&](Tensors& tensors, const ValueIds& ids) {
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i]) tensors[i] = tensors[i].reinterpreted(block.values[ids[i]].type);
    }
  };
  retype(changed.inputs, block.inputs);
  for (Tensors& inputs : changed.steps.later_inputs) retype(inputs, block.inputs);
  retype(changed.expected_outputs, block.outputs);
  if (!std::ranges::all_of(test.inputs, &Tensor::operator bool)) return changed;
  // Versions also differ in what they require of data.
  const Verdict before = Executor().run(test.graph, test.inputs, {device}).verdict;
  const Verdict after = Executor().run(changed.graph, changed.inputs, {device}).verdict;
  if (before.kind != after.kind) {
    throw Error("TOSA {} cannot express this test: it is {} in {}, and would be {}",
                to_string(version), to_string(before.kind), to_string(test.graph.version),
                to_string(after));
  }
  return changed;
}

}  // namespace tosavec
