// The subcommands that write tests.

#include "tosavec/cli/command.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/memory.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/export/c_suite.h"
#include "tosavec/harness/jobs/jobs.h"

namespace tosavec::cli {
namespace {

Json size_of(const Graph& graph) {
  int64_t largest = 0;
  for (const Block& block : graph.blocks) {
    for (const Value& value : block.values)
      largest = std::max(largest, value.type == DType::ShapeValue ? 0 : element_count(value.shape));
  }
  return {{"operators", operator_count(graph)}, {"elements", largest}};
}

}  // namespace

int gen_command(const Request& request) {
  keep_freed_memory();
  const SuiteResult result = gen_job(request);
  print_notes(result.notes);
  print_notes(result.wrong, "not written, as the oracle disagrees: ");
  Json json{{"total", result.total},
            {"written", result.written},
            {"unchanged", result.unchanged},
            {"failed", result.wrong.size()}};
  std::string text = fmt::format("{} test{} in {}: {} written, {} already there\n",
                                 result.written + result.unchanged,
                                 result.written + result.unchanged == 1 ? "" : "s",
                                 request.text("output"), result.written, result.unchanged);
  if (request.has("dry_run")) {
    json["tests"] = result.paths;
    text = join(result.paths, "\n") + (result.paths.empty() ? "" : "\n");
  }
  print_either(request, json, text);
  return result.wrong.empty() ? kSuccess : kFailure;
}

int reduce_command(const Request& request) {
  const auto [reduction, graph, replay] = reduce_job(request);
  const Json before = size_of(graph);
  const Json after = size_of(reduction.test.graph);
  print_either(
      request,
      {{"path", request.text("output")},
       {"reason", reduction.failure.reason},
       {"replay", replay},
       {"before", before},
       {"after", after},
       {"attempts", reduction.attempts},
       {"finished", reduction.finished}},
      fmt::format("{}\noperators: {} to {}; elements of the largest tensor: {} to {}; {} "
                  "attempts{}\n  {}\n",
                  reduction.failure.reason, before["operators"].dump(), after["operators"].dump(),
                  before["elements"].dump(), after["elements"].dump(), reduction.attempts,
                  reduction.finished ? "" : ", cut short", replay));
  return kSuccess;
}

int export_command(const Request& request) {
  using Status = Assessment::Status;
  const auto [report, parts] = export_c_suite(request);
  for (const ReportEntry& entry : report.tests) {
    if (entry.failed()) print_notes({entry.reason}, "tosavec: ");
    if (!entry.note.empty()) print_notes({entry.name + ": " + entry.note});
  }
  Json left_out = Json::object();
  std::string text;
  for (const auto& [cause, entries] : by_cause(report, Status::Skip)) {
    left_out[cause] = entries.size();
    text += fmt::format("{} left out: {}\n", entries.size(), cause);
  }
  if (report.count(Status::Fail) > 0) throw Error("nothing was written");
  if (parts.empty())
    throw Error("{}nothing was written, as every test is left out", printable(text));
  const size_t exported = report.count(Status::Pass);
  print_either(
      request,
      {{"total", report.tests.size()},
       {"exported", exported},
       {"left_out", left_out},
       {"parts", parts}},
      text + fmt::format("{} tests in {}, as {} part{}\n", exported, request.text("output"),
                         parts.size(), parts.size() == 1 ? "" : "s"));
  return kSuccess;
}

int convert_command(const Request& request) {
  const ConvertResult result = convert_job(request);
  print_notes(result.notes, "tosavec: ");
  print_notes(result.failures, "tosavec: ");
  const bool is_tree = std::filesystem::is_directory(request.text("in"));
  print_either(request, {{"converted", result.converted}, {"not_converted", result.failures}},
               is_tree ? fmt::format("{} tests converted, {} not\n", result.converted,
                                     result.failures.size())
                       : "");
  return result.failures.empty() ? kSuccess : kCannotRun;
}

}  // namespace tosavec::cli
