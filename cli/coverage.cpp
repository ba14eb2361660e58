#include "tosavec/generator/suite/coverage.h"

#include <algorithm>
#include <mutex>

#include "tosavec/cli/command.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/formats/user_files.h"
#include "tosavec/generator/suite/selection.h"
#include "tosavec/harness/options/settings.h"
#include "tosavec/harness/schedule/test_run.h"
#include "tosavec/testcase/identity.h"

namespace tosavec::cli {
namespace {

/// Each kind of item, and the kinds of test that are meant to reach it.
const std::vector<std::pair<std::string, std::set<TestKind>>>& item_kinds() {
  using enum TestKind;
  static const std::vector<std::pair<std::string, std::set<TestKind>>> kinds{
      {Coverage::kRow, {Positive, Framework, Graph}},
      {"size", {Positive}},
      {"size cross", {Positive}},
      {"attribute", {Positive}},
      {"data", {Positive}},
      {"ERROR_IF", {ErrorIf}},
      {"LEVEL_CHECK", {Level}},
      {"REQUIRE", {Level}},
      {Coverage::kPair, {Graph}}};
  return kinds;
}

/// The digests of the tests that passed in one of the reports, and failed in none.
std::set<std::string> passed_in(const Strings& files) {
  std::set<std::string> passed;
  std::set<std::string> failed;
  for (const std::string& file : files) {
    const std::string text = read_text(file);
    with_place(file, [&] {
      for (const ReportEntry& entry : parse_report(text).tests) {
        if (entry.passed() && entry.digest.empty())
          throw Error("'{}' has no digest, so it may be another test: run it again", entry.name);
        if (entry.passed()) passed.insert(entry.digest);
        if (entry.failed() || entry.known) failed.insert(entry.digest);
      }
    });
  }
  std::erase_if(passed, [&](const std::string& digest) { return failed.contains(digest); });
  return passed;
}

/// For `gen --close`, which may be called in another folder.
Json claim_record(const Request& request) {
  Json claim = Json::object();
  for (const char* key : {"profile", "extension", "dtype"}) {
    if (request.has(key)) claim[key] = request.list(key);
  }
  if (request.has("config"))
    claim["config"] = Strings{std::filesystem::absolute(request.text("config"))};
  return claim;
}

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
      constexpr size_t kMostListed = 200;
      if (summary["missed"].size() > kMostListed) {
        fmt::print("    --json lists the {} that are missed\n", summary["missed"].size());
      } else {
        print_grouped("missed", summary["missed"]);
      }
      print_grouped("no file can express", summary["inexpressible"]);
    }
  }
  fmt::print("{} tests, {} of them not counted\n", report["tests"].get<size_t>(),
             report["skipped"].get<size_t>());
}

}  // namespace

int coverage_command(const Request& request) {
  DeviceDescription claim = claim_of(request);
  claim.ops = operators_within(claim, parse_operators(request.list("op")));
  const std::set<TestKind> kinds = parse_kinds(request.list("kind"));
  const std::set<std::string> passed = passed_in(request.list("report"));
  Coverage coverage(claim);
  std::mutex mutex;
  const auto add = [&](const TestJob& job) {
    const StoredTest& test = job.test;
    if (request.has("report") &&
        !passed.contains(digest_of(test, job.device.level, test.function))) {
      const std::scoped_lock lock(mutex);
      coverage.add_release(test.graph.version.release());
      return Assessment::skip(Symptom::NotCarried, "it has not passed");
    }
    const Verdict verdict = verdict_for_coverage(test, job.device);
    const std::scoped_lock lock(mutex);
    coverage.add(test, job.device, verdict);
    return Assessment::pass();
  };
  const Report read = judge_tests(request, Scheduler({}), without_runs(add));
  clear_progress();
  check_stop();
  Json report{{"tests", read.tests.size()},
              {"skipped", read.count(Assessment::Status::Skip)},
              {"claim", claim_record(request)},
              {"versions", Json::object()}};
  for (const Release release : coverage.releases()) {
    std::vector<Coverage::Item> items = coverage.items(release);
    std::ranges::move(coverage.pairs(release), std::back_inserter(items));
    Json& version = report["versions"][to_string(Version{release / 100, release % 100})];
    for (const auto& [kind, reaching] : item_kinds()) {
      if (kinds.empty() || std::ranges::find_first_of(kinds, reaching) != kinds.end())
        version[kind] = summarize(items, kind);
    }
  }
  request.has("json") ? fmt::print("{}", to_text(report)) : print(report);
  for (const ReportEntry& entry : read.tests) {
    if (entry.unreadable()) fmt::print(stderr, "tosavec: {}\n", entry.reason);
  }
  return read.count(Assessment::Status::Fail) > 0 ? kCannotRun : kSuccess;
}

}  // namespace tosavec::cli
