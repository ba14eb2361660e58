#include "tosavec/generator/suite/coverage.h"

#include <algorithm>
#include <memory>
#include <mutex>

#include "tosavec/cli/test_command.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/validate.h"
#include "tosavec/executor/executor.h"

namespace tosavec::cli {
namespace {

constexpr std::string_view kPair = "adjacent pair";
constexpr std::string_view kKinds[] = {"type row", "ERROR_IF", "LEVEL_CHECK", "REQUIRE", kPair};

Json summarize(const std::vector<Coverage::Item>& items, std::string_view kind) {
  Json summary{
      {"total", 0}, {"reached", 0}, {"missed", Json::array()}, {"inexpressible", Json::array()}};
  size_t total = 0;
  size_t reached = 0;
  for (const Coverage::Item& item : items) {
    if (item.kind != kind) continue;
    Json entry{{"op", info(item.op).name}, {"name", item.name}};
    const bool counts = item.reached || item.impossible.empty();
    total += counts ? 1 : 0;
    reached += item.reached ? 1 : 0;
    if (!counts) entry["reason"] = item.impossible;
    if (!item.reached) summary[counts ? "missed" : "inexpressible"].push_back(entry);
  }
  summary["total"] = total;
  summary["reached"] = reached;
  return summary;
}

/// One line for each name and reason, with the operators that it concerns.
void print_grouped(std::string_view label, const Json& entries) {
  std::map<std::string, std::string> groups;
  for (const Json& entry : entries) {
    const std::string reason =
        entry.contains("reason") ? " (" + entry["reason"].get<std::string>() + ")" : "";
    groups[entry["name"].get<std::string>() + reason] += " " + entry["op"].get<std::string>();
  }
  constexpr int64_t kMostNamed = 30;
  for (const auto& [name, ops] : groups) {
    const int64_t count = std::ranges::count(ops, ' ');
    fmt::print("    {} {}:{}\n", label, name,
               count > kMostNamed ? fmt::format(" {} operators", count) : ops);
  }
}

void print(const Json& report) {
  for (const auto& version : report["versions"].items()) {
    fmt::print("TOSA {}\n", version.key());
    for (const auto& kind : version.value().items()) {
      const Json& summary = kind.value();
      fmt::print("  {}: {} of {}\n", kind.key(), summary["reached"].get<size_t>(),
                 summary["total"].get<size_t>());
      // A suite of single operators misses thousands of pairs.
      const bool misses_most_pairs =
          kind.key() == kPair && summary["missed"].size() > summary["reached"].get<size_t>();
      if (summary["reached"] != 0 && !misses_most_pairs) print_grouped("missed", summary["missed"]);
      print_grouped("no file can express", summary["inexpressible"]);
    }
  }
  fmt::print("{} tests, {} of them skipped\n", report["tests"].get<size_t>(),
             report["skipped"].get<size_t>());
}

ExitStatus run(const TestCommand& tests, const Command& command) {
  Coverage coverage;
  std::mutex mutex;
  const auto add = [&](const TestJob& job) {
    const StoredTest& test = job.test;
    Verdict verdict = validate(test.graph, job.device);
    // Only running shows a rule on data, and only a test that expects one is run.
    if (verdict.valid() && !test.expected.valid())
      verdict = Executor().run(test.graph, test.inputs, {job.device}).verdict;
    const std::scoped_lock lock(mutex);
    coverage.add(test.graph, job.device, verdict);
    return Assessment::pass();
  };
  const Report read = assess_tests(tests.selection(), add, command.context);
  clear_progress();
  check_stop();
  Json report{{"tests", read.tests.size()},
              {"skipped", read.count(Assessment::Status::Skip)},
              {"versions", Json::object()}};
  for (const Release release : coverage.releases()) {
    std::vector<Coverage::Item> items = coverage.items(release);
    std::ranges::move(coverage.pairs(release), std::back_inserter(items));
    for (const std::string_view kind : kKinds)
      report["versions"][to_string(Version{release / 100, release % 100})][std::string(kind)] =
          summarize(items, kind);
  }
  command.json ? fmt::print("{}", to_text(report)) : print(report);
  for (const ReportEntry& entry : read.tests) {
    if (entry.unreadable) fmt::print(stderr, "tosavec: {}\n", entry.reason);
  }
  return read.count(Assessment::Status::Fail) > 0 ? kCannotRun : kSuccess;
}

}  // namespace

void define_coverage(Command& command) {
  const auto tests = std::make_shared<TestCommand>();
  command.describe("Show which type rows, rules and pairs of operators a suite reaches and misses.",
                   "tosavec coverage suite");
  tests->define(command);
  command.action = [tests, &command] { return run(*tests, command); };
}

}  // namespace tosavec::cli
