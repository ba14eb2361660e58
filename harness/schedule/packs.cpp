#include "tosavec/harness/schedule/packs.h"

#include <fmt/format.h>
#include <algorithm>
#include "tosavec/core/validate.h"

namespace tosavec {
namespace {

bool has_variables(const Graph& graph) {
  return std::ranges::any_of(graph.blocks, [](const Block& block) {
    return std::ranges::any_of(block.values,
                               [](const Value& value) { return !value.variable.empty(); });
  });
}

void add_to_pack(TestCase& pack, const TestCase& test) {
  Block& block = pack.graph.main();
  const Block& added = test.graph.main();
  const size_t first = block.values.size();
  const auto moved = [&](ValueIds ids) {
    for (ValueId& id : ids) id += first;
    return ids;
  };
  for (Value value : added.values) {
    value.name = fmt::format("t{}", block.values.size());
    block.add_value(std::move(value));
  }
  for (Operator node : added.operators) {
    node.inputs = moved(node.inputs);
    node.outputs = moved(node.outputs);
    block.operators.push_back(std::move(node));
  }
  std::ranges::copy(moved(added.inputs), std::back_inserter(block.inputs));
  std::ranges::copy(moved(added.outputs), std::back_inserter(block.outputs));
  std::ranges::copy(test.inputs, std::back_inserter(pack.inputs));
}

}  // namespace

bool is_small(const TestCase& test) {
  constexpr int64_t kMostElements = 1 << 16;
  int64_t elements = 0;
  for (const Value& value : test.graph.main().values)
    elements += std::min(element_count(value.shape), kMostElements);
  return elements < kMostElements;
}

bool can_be_packed(const TestCase& test, const Device& device, const Capabilities& capabilities) {
  if (capabilities.pack < 2 || has_variables(test.graph)) return false;
  // A legal graph on unpredictable data may write into the memory of others.
  if (capabilities.keeps_tests_apart)
    return test.expected.valid() || !validate(test.graph, device).valid();
  return test.expected.valid() && test.graph.blocks.size() == 1 &&
         validate(test.graph, device).valid();
}

bool may_share_pack(const Graph& a, const Graph& b, const Capabilities& capabilities) {
  // Tests that need one extension go together, so that a lack of it spoils only their pack.
  const auto extensions = [](const Graph& graph) {
    return needed_features(graph) & feature::kExtensions;
  };
  return a.version == b.version &&
         (capabilities.keeps_tests_apart || extensions(a) == extensions(b));
}

Implementation::Answers run_merged(const Implementation& implementation, Implementation::Pack tests,
                                   const Device& device) {
  TestCase joined{.name = "pack", .graph = {tests.front()->graph.version}};
  for (const TestCase* test : tests) add_to_pack(joined, *test);
  const Outcome outcome = implementation.run(joined, {device});
  const size_t wanted =
      implementation.capabilities().compiles_only ? 0 : joined.graph.main().outputs.size();
  Implementation::Answers answers(tests.size());
  if (!outcome.is_valid() || outcome.outputs.size() != wanted) return answers;
  auto next = outcome.outputs.begin();
  for (size_t i = 0; i < tests.size(); ++i) {
    const int64_t count = wanted == 0 ? 0 : std::ssize(tests[i]->graph.main().outputs);
    answers[i].emplace().outputs.assign(next, next + count);
    next += count;
  }
  return answers;
}

}  // namespace tosavec
