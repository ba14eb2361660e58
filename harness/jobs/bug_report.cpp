#include "tosavec/harness/jobs/bug_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/implementations/process/transcript.h"
#include "tosavec/harness/reports/report.h"

namespace tosavec {
namespace {

constexpr int64_t kMostElementsShown = 64;
constexpr size_t kMostTextShown = 8192;

/// The text is indented, so that nothing in it is taken for Markdown.
std::string section(std::string_view heading, const std::string& text) {
  if (text.find_first_not_of(" \n") == std::string::npos) return "";
  std::string shown = printable(text.substr(0, kMostTextShown));
  shown.erase(shown.find_last_not_of('\n') + 1);
  std::string block;
  for (const std::string& line : split(shown, '\n')) block += "    " + line + "\n";
  if (text.size() > kMostTextShown) block += "    ...\n";
  return fmt::format("\n## {}\n\n{}", heading, block);
}

std::string elements_of(const Tensor& tensor) {
  std::vector<std::string> numbers;
  for (int64_t i = 0; i < std::min(tensor.size(), kMostElementsShown); ++i) {
    numbers.push_back(is_float(tensor.type()) ? fmt::format("{:.9g}", tensor.number(i))
                                              : std::to_string(tensor.integer(i)));
  }
  if (tensor.size() > kMostElementsShown) numbers.emplace_back("...");
  return join(numbers, ", ");
}

std::string listed(const Block& block, const ValueIds& ids, const Tensors& tensors) {
  std::string text;
  for (size_t i = 0; i < std::min(ids.size(), tensors.size()); ++i) {
    if (tensors[i])
      text += fmt::format("{}: {}\n", block.values[ids[i]].name, elements_of(tensors[i]));
  }
  return text;
}

std::string graph_text(const Graph& graph) {
  try {
    return serialize_mlir(graph, {.names = false});
  } catch (const Error& error) {
    return fmt::format("MLIR has no text for it: {}", error.what());
  }
}

/// Arm's model goes on to complain that it has no test, with a backtrace.
std::string version_of(const Path& program, std::chrono::seconds timeout) {
  const std::string said = run_process({program.string(), "--version"}, timeout).output;
  return said.substr(0, said.find("\nWARNING"));
}

}  // namespace

Files bug_report(const TestCase& test, const Assessment& failure,
                 const ImplementationOptions& options, const Device& device) {
  const ImplementationKind* kind = find_kind(failure.cause.culprit);
  if (kind == nullptr || !kind->capabilities.is_peer) return {};
  Transcript transcript;
  ImplementationSpec peer = parse_implementation(failure.cause.culprit, options);
  peer.transcript = &transcript;
  const Outcome outcome = peer.open()->run(test, {device});
  if (transcript.first_program.empty()) return {};
  const std::string version = version_of(transcript.first_program, peer.timeout());
  const std::string commands = join(transcript.commands, "\n") + "\n";
  const Block& block = test.graph.main();

  Files files;
  for (auto& [name, bytes] : transcript.files) files["peer/" + name] = std::move(bytes);
  files["peer/run.sh"] = "set -e\ncd \"$(dirname \"$0\")\"\n" + commands;
  files["report.md"] = "# A failure on a TOSA graph\n" +
                       section("What goes wrong", failure.reason) + section("Version", version) +
                       section("Graph", graph_text(test.graph)) +
                       section("Commands, on the files in peer/", commands) +
                       section("Output of the last command", transcript.output) +
                       section("Inputs", listed(block, block.inputs, test.inputs)) +
                       section("Expected", test.expected.valid()
                                               ? listed(block, block.outputs, test.expected_outputs)
                                               : to_string(test.expected)) +
                       section("Actual", listed(block, block.outputs, outcome.outputs));
  return files;
}

}  // namespace tosavec
