#include "tosavec/harness/implementations/handover.h"

#include "tosavec/core/error.h"
#include "tosavec/core/formats/change_version.h"
#include "tosavec/testcase/test_files.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec {

Handover::Handover(const TestCase& test, const ImplementationOptions& options)
    : graph_(test.graph), options_(options) {
  std::filesystem::create_directory(out());
  // Without its expectations, which the program has no business reading.
  const TestCase bare{.graph = test.graph, .inputs = test.inputs};
  const FileOptions formats{.graph = Encoding::Binary, .tensors = options.tensor_format};
  for (const auto& [file, bytes] : test_files(bare, formats))
    write_file(folder_.path() / file, bytes);
}

Outcome Handover::with_outputs(Outcome outcome) const {
  if (outcome.status != Outcome::Status::Finished || !outcome.verdict.valid() ||
      options_.compile_only)
    return outcome;
  try {
    for (const ValueId id : graph_.main().outputs) {
      const Path named =
          out() / described_file_name(graph_.main().values[id].name, options_.tensor_format);
      outcome.outputs.push_back(read_value(find_tensor_file(named).value_or(named), graph_, id));
    }
  } catch (const Error& error) {
    std::string message = error.what();
    substitute(message, out().string() + "/", "");
    return Outcome::failed(Fault::NoResult, message);
  }
  return outcome;
}

std::string current_graph_file(const Graph& graph) {
  const bool is_old = graph.version.release() < kRelease1;
  return serialize_graph(is_old ? change_version(graph, {}) : graph, Encoding::Binary);
}

std::optional<Outcome> write_graph_into(const Path& folder, const TestCase& test) {
  std::string bytes;
  try {
    bytes = current_graph_file(test.graph);
  } catch (const Error& error) {
    return Outcome::unsupported(error.what());
  }
  replace_file(folder / "test.tosa", bytes);
  return std::nullopt;
}

void substitute(std::string& text, std::string_view placeholder, const std::string& value) {
  for (size_t at = text.find(placeholder); at != std::string::npos;
       at = text.find(placeholder, at + value.size())) {
    text.replace(at, placeholder.size(), value);
  }
}

}  // namespace tosavec
