#include "tosavec/fuzz/readers.h"

#include <algorithm>
#include <stdexcept>

#include "tosavec/core/formats/change_version.h"
#include "tosavec/core/formats/description.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/validate.h"
#include "tosavec/fuzz/fuzz_input.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/test_conversion.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

template <typename Action>
void unless_refused(Action action) {
  try {
    action();
  } catch (const Error&) {
    return;
  }
}

void exercise_graph(const std::string& bytes, Encoding encoding) {
  const Graph graph = parse_graph(bytes, encoding);
  const Verdict verdict = validate(graph);
  const Encoding other = encoding == Encoding::Text ? Encoding::Binary : Encoding::Text;
  if (validate(parse_graph(transcode_graph(bytes, encoding, other), other)).rule != verdict.rule) {
    throw std::logic_error("a change of encoding changed the verdict");
  }
  serialize_mlir(graph);
}

/// To another version and back, which may be refused, but may not change what a graph gives.
void exercise_versions(const std::string& bytes) {
  const Graph graph = parse_graph(bytes, Encoding::Binary);
  const std::optional<TestCase> test = decode_fuzz_input(bytes);
  static constexpr Version kVersions[] = {{0, 40}, {0, 50}, {0, 60}, {0, 70}, {0, 80}, {1, 0}};
  const Version& version = kVersions[std::hash<std::string>()(bytes) % std::size(kVersions)];
  if (!test)
    return static_cast<void>(change_version(change_version(graph, version), graph.version));
  const TestCase there = change_version(*test, version);
  const TestCase back = change_version(there, graph.version);
  const Tensors expected = oracle::run(test->graph, test->inputs).outputs;
  for (const TestCase* changed : {&there, &back}) {
    // Signed and unsigned types may have changed places.
    const auto same = [](const Tensor& a, const Tensor& b) {
      return a.element_bytes() == b.element_bytes() && same_values(a, b.reinterpreted(a.type()));
    };
    if (!std::ranges::equal(expected, oracle::run(changed->graph, changed->inputs).outputs, same))
      throw std::logic_error("a change of version changed a result");
  }
}

void exercise_tensor(const Tensor& tensor) {
  // JSON cannot show the shape of a tensor without elements.
  if (tensor.size() > 0 &&
      !(same_values(parse_npy(serialize_npy(tensor)), tensor) &&
        same_values(parse_json_tensor(serialize_json_tensor(tensor)), tensor))) {
    throw std::logic_error("a tensor changed on its way through a file");
  }
}

}  // namespace

void exercise_reader(std::string_view reader, const std::string& bytes) {
  unless_refused([&] {
    if (reader == "tosa") exercise_graph(bytes, Encoding::Binary);
    if (reader == "graph-json") exercise_graph(bytes, Encoding::Text);
    if (reader == "desc") serialize_description(parse_description(bytes));
    if (reader == "npy") exercise_tensor(parse_npy(bytes));
    if (reader == "tensor-json") exercise_tensor(parse_json_tensor(bytes));
    if (reader == "versions") exercise_versions(bytes);
  });
}

void exercise_readers(const std::string& bytes) {
  for (const std::string_view reader : kReaders) exercise_reader(reader, bytes);
}

}  // namespace tosavec
