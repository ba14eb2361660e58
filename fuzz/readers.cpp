#include "tosavec/fuzz/readers.h"

#include <algorithm>
#include <stdexcept>

#include "tosavec/core/context.h"
#include "tosavec/core/formats/description.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/formats/versions/change_version.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"
#include "tosavec/fuzz/cases/fuzz_input.h"
#include "tosavec/harness/jobs/test_conversion.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/oracles/oracle.h"
#include "tosavec/testcase/inputs/input_sizes.h"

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

/// A reader may refuse what it is given, but not what we wrote ourselves.
template <typename Read>
auto read_back(Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw std::logic_error(std::string("what was written cannot be read: ") + error.what());
  }
}

void exercise_graph(const std::string& bytes, Encoding encoding) {
  const Graph graph = parse_graph(bytes, encoding);
  const Encoding other = encoding == Encoding::Text ? Encoding::Binary : Encoding::Text;
  check_written_graph(graph, transcode_graph(bytes, encoding, other), other);
  serialize_mlir(graph);
}

void exercise_mlir(const std::string& bytes) {
  // A splat of a few letters may fill all the memory that the usual limit allows.
  Context context;
  context.limits.tensor_bytes = 1 << 20;
  const auto syntax = static_cast<MlirSyntax>(bytes.size() % kMlirSyntaxNames.size());
  run_in_context(context, [&] {
    const MlirFile file("input", bytes);
    for (const std::string& function : file.functions()) {
      unless_refused([&] {
        const Graph graph = file.read(function);
        check_written_mlir(graph, serialize_mlir(graph, {syntax}));
      });
    }
  });
}

/// With 2 for each size that is unknown.
Verdict verdict_of(const Graph& graph) {
  const std::vector<std::optional<Shape>> no_data(graph.main().inputs.size());
  return validate(size_inputs(graph, no_data, {.size = 2}, true).graph);
}

/// To another version and back, which may be refused, but may not change what a graph gives.
void exercise_versions(const std::string& bytes) {
  const Graph graph = parse_graph(bytes, Encoding::Binary);
  const std::optional<TestCase> test = decode_fuzz_input(bytes);
  static constexpr Version kVersions[] = {{0, 40}, {0, 50}, {0, 60},        {0, 70},
                                          {0, 80}, {1, 0},  {1, 1, 0, true}};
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
  if (tensor.size() == 0) return;
  check_written_tensor(tensor, serialize_npy(tensor), Encoding::Binary);
  check_written_tensor(tensor, serialize_json_tensor(tensor), Encoding::Text);
}

void exercise_description(const std::string& bytes) {
  const std::string written = serialize_description(parse_description(bytes));
  read_back([&] { return parse_description(written); });
}

}  // namespace

void check_written_graph(const Graph& graph, const std::string& written, Encoding encoding) {
  const Graph again = read_back([&] { return parse_graph(written, encoding); });
  if (verdict_of(again).rule != verdict_of(graph).rule)
    throw std::logic_error("a change of encoding changed the verdict");
}

void check_written_mlir(const Graph& graph, const std::string& written) {
  // An illegal operator may look like one in the older syntax, or lack what MLIR requires.
  if (!verdict_of(graph).valid()) return;
  const Graph again = read_back([&] { return MlirFile("written", written).read(); });
  if (graph.version.release() >= kRelease1 && !verdict_of(again).valid())
    throw std::logic_error("a graph became illegal on its way through MLIR");
}

void check_written_tensor(const Tensor& tensor, const std::string& written, Encoding encoding) {
  const Tensor again = read_back(
      [&] { return encoding == Encoding::Text ? parse_json_tensor(written) : parse_npy(written); });
  if (!same_values(again, tensor))
    throw std::logic_error("a tensor changed on its way through a file");
}

void exercise_reader(std::string_view reader, const std::string& bytes) {
  unless_refused([&] {
    if (reader == "tosa") exercise_graph(bytes, Encoding::Binary);
    if (reader == "graph-json") exercise_graph(bytes, Encoding::Text);
    if (reader == "desc") exercise_description(bytes);
    if (reader == "npy") exercise_tensor(parse_npy(bytes));
    if (reader == "tensor-json") exercise_tensor(parse_json_tensor(bytes));
    if (reader == "mlir") exercise_mlir(bytes);
    if (reader == "versions") exercise_versions(bytes);
  });
}

void exercise_readers(const std::string& bytes) {
  for (const std::string_view reader : kReaders) exercise_reader(reader, bytes);
}

}  // namespace tosavec
