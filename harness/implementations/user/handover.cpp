#include "tosavec/harness/implementations/user/handover.h"

#include "tosavec/core/error.h"
#include "tosavec/core/formats/versions/change_version.h"
#include "tosavec/core/graphs/graph_state.h"
#include "tosavec/testcase/test_files.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec {

Handover::Handover(const TestCase& test, const ImplementationOptions& options)
    : graph_(test.graph), options_(options) {
  std::filesystem::create_directory(out());
  // Without its expectations, which the program has no business reading.
  const TestCase bare{.graph = test.graph, .inputs = test.inputs};
  const FileOptions formats{
      .graph = Encoding::Binary, .tensors = options.tensor_format, .with_graph = false};
  write_pieces(folder_.path() / "test.tosa", graph_pieces(test.graph, Encoding::Binary));
  for (const auto& [file, bytes] : test_files(bare, formats))
    write_file(folder_.path() / file, bytes);
}

Outcome Handover::with_outputs(Outcome outcome) const {
  if (!outcome.is_valid() || options_.compile_only) return outcome;
  try {
    for (const ValueId id : graph_.main().outputs) {
      const Path named =
          out() / described_file_name(graph_.main().values[id].name, options_.tensor_format);
      outcome.outputs.push_back(read_value(find_tensor_file(named).value_or(named), graph_, id));
    }
    for (const auto& [place, variable] : shown_variables(graph_.main())) {
      if (const std::optional<Path> file = find_tensor_file(out() / variable_file_name(*variable)))
        outcome.outputs[place] = read_value(*file, graph_, graph_.main().outputs[place]);
    }
  } catch (const Error& error) {
    std::string message = error.what();
    substitute(message, out().string() + "/", "");
    return Outcome::failed(Fault::NoResult, message);
  }
  return outcome;
}

std::optional<Outcome> write_graph_into(const Path& folder, const TestCase& test) {
  Pieces bytes;
  try {
    const bool is_old = test.graph.version.release() < kRelease1;
    bytes = graph_pieces(is_old ? change_version(test.graph, {}) : test.graph, Encoding::Binary);
  } catch (const Error& error) {
    return Outcome::not_carried(error.what());
  }
  replace_with_pieces(folder / "test.tosa", bytes);
  return std::nullopt;
}

}  // namespace tosavec
