#include <fmt/core.h>

#include <memory>

#include "tosavec/cli/command.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/jobs/inspect_graph.h"
#include "tosavec/harness/options/settings.h"
#include "tosavec/harness/reports/report.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec::cli {
namespace {

void print_line(std::string_view label, const std::string& text) {
  fmt::print("{:<11} {}\n", label, printable(text));
}

std::string shape_text(const Json& shape) {
  if (shape.is_null()) return "[*]";
  Strings sizes;
  for (const Json& size : shape) sizes.push_back(size == kUnknownSize ? "?" : size.dump());
  return "[" + join(sizes, ", ") + "]";
}

void print_values(std::string_view label, const Json& values) {
  for (const Json& value : values) {
    print_line(label, fmt::format("{}: {}{}", value["name"].get<std::string>(),
                                  value["type"].get<std::string>(), shape_text(value["shape"])));
  }
}

void print_needs(const Json& report) {
  print_line("profile", join(report["profiles"].get<Strings>(),
                             report["needs_both_profiles"] == true ? " and " : " or "));
  const auto extensions = report["extensions"].get<Strings>();
  print_line("extensions", extensions.empty() ? "none" : join(extensions, ", "));
  if (report["verdict"].is_null()) {
    print_line("level", "not known until the inputs' shapes are");
    return;
  }
  print_line("level",
             report["level"].is_null() ? "fits no level" : report["level"].get<std::string>());
  std::string verdict = report["verdict"];
  if (report.contains("rule")) {
    verdict += fmt::format(" ({}: {})", report["rule"].get<std::string>(),
                           report["detail"].get<std::string>());
  }
  print_line("verdict", verdict);
}

void print_report(const Json& report) {
  print_line("version",
             report["version"].get<std::string>() + (report["draft"] == true ? " draft" : ""));
  print_values("input", report["inputs"]);
  print_values("output", report["outputs"]);
  print_values("variable", report["variables"]);
  print_needs(report);
  print_line("constants", report["constant_bytes"].dump() + " bytes");
  for (const Json& warning : report["warnings"]) print_line("warning", warning.get<std::string>());
  fmt::print("operators\n");
  for (const auto& entry : report["operators"].items())
    fmt::print("{:>11} {}\n", entry.value().dump(), entry.key());
}

/// As its file has it: read_test() would fill in unknown shapes.
Graph read_bare_graph(const Request& request) {
  const std::string path = request.text("path");
  const std::optional<Version> version = version_option(request);
  if (is_mlir(path)) return MlirFile(path).read(request.text("function"), version);
  const std::vector<TestLocation> tests = find_tests({path}, request.text("function"));
  if (tests.size() != 1)
    throw Error("{}: inspect takes one graph, and {} were found", path, tests.size());
  return read_graph_of(tests.front(), version);
}

}  // namespace

int inspect_command(const Request& request) {
  const Json report = inspect_graph(read_bare_graph(request));
  request.has("json") ? fmt::print("{}", to_text(report)) : print_report(report);
  return kSuccess;
}

}  // namespace tosavec::cli
