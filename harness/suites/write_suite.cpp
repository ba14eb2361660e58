#include "tosavec/harness/suites/write_suite.h"

#include "tosavec/core/current_job.h"
#include "tosavec/core/parallel.h"
#include "tosavec/core/text.h"
#include "tosavec/generator/suite/budget.h"
#include "tosavec/generator/suite/closing.h"
#include "tosavec/harness/suites/suite_folder.h"

namespace tosavec {
namespace {

std::vector<PlannedTest> plan_to_close(const SuiteRequest& request, SuiteResult& result) {
  std::set<Coverage::Key> missed = request.missed.value();
  std::vector<PlannedTest> tests = plan_closing(request.plan, request.settings, missed);
  for (const Coverage::Key& key : missed)
    result.notes.push_back(
        fmt::format("no test was found for {}, {}: {}", info(key.op).name, key.kind, key.name));
  return tests;
}

std::vector<PlannedTest> plan_tests(const SuiteRequest& request) {
  std::vector<PlannedTest> tests;
  for (const std::string& name : std::set(request.names.begin(), request.names.end()))
    tests.push_back({.name = name});
  if (!tests.empty()) return tests;
  if (request.budget) return plan_budget(request.plan, *request.budget);
  std::vector<std::vector<PlannedTest>> parts(kSuiteParts);
  parallel_for(kSuiteParts, 1, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) parts[part] = plan_part(part, request.plan);
  });
  for (std::vector<PlannedTest>& part : parts) std::ranges::move(part, std::back_inserter(tests));
  return tests;
}

/// Those that the user named, by --op or in a config, and that have no test.
std::vector<std::string> untested_operators(const SuiteRequest& request,
                                            const std::vector<std::string>& paths) {
  const TestFilter& filter = request.plan.filter;
  std::vector<std::string> names;
  if (!request.names.empty() || request.missed ||
      (!filter.kinds.empty() && !filter.kinds.contains(TestKind::Positive)))
    return names;
  for (const Op op : filter.ops) {
    // A convolution's folder also names its kernel.
    const std::string stem = "/" + to_lower(info(op).name) + "_";
    const auto is_its_test = [&](const std::string& path) {
      if (path.starts_with("operators/"))
        return path.find(stem) != std::string::npos &&
               parse_case_name(Path(path).filename().string()).op == op;
      return path.find("/" + to_lower(info(op).name) + "/") != std::string::npos;
    };
    if (std::ranges::none_of(paths, is_its_test)) names.emplace_back(info(op).name);
  }
  return names;
}

}  // namespace

SuiteResult write_suite(const SuiteRequest& request) {
  SuiteResult result;
  const std::vector<PlannedTest> tests =
      request.missed ? plan_to_close(request, result) : plan_tests(request);
  if (tests.empty() && request.missed) return result;
  if (tests.empty())
    throw Error("nothing to generate: no test of TOSA {} passes these filters",
                to_string(request.settings.version));
  std::vector<std::string> paths;
  for (const PlannedTest& test : tests) paths.push_back(test.path);
  if (const auto untested = untested_operators(request, paths); !untested.empty())
    result.notes.push_back(fmt::format("no test of {} is left by the other filters and the config",
                                       join(untested, ", ")));
  SuiteFolder folder(request);
  // The path of a test that is named is known only once it is made.
  if (request.names.empty()) folder.plan(paths, request.budget.has_value());

  std::mutex mutex;
  const auto make = [&](const PlannedTest& planned, std::string& path) {
    const bool is_own = request.shard.holds(planned.name);
    const bool writes = is_own && !request.folder.empty();
    GeneratedCase made;
    if (writes || path.empty()) {
      made = generate_case(planned.name, request.settings, request.executor);
      folder.list(path = made.folder + "/" + planned.name);
    }
    if (!is_own) return path.clear();
    const Assessment confirmed =
        writes ? confirm_expectations(made.test, {request.settings.level}) : Assessment::pass();
    const bool changed = writes && confirmed.passed() &&
                         folder.write(made.test, path, made.file_stem, request.origin);
    const std::scoped_lock lock(mutex);
    if (!confirmed.passed()) result.wrong.push_back(planned.name + ": " + confirmed.reason);
    if (writes && confirmed.passed()) ++(changed ? result.written : result.unchanged);
    ++result.total;
    if (current_job.context != nullptr)
      current_job.context->report_progress(result.total,
                                           request.shard.count == 1 ? tests.size() : 0);
  };
  parallel_for(std::ssize(tests), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      check_stop();
      make(tests[i], paths[i]);
    }
  });
  folder.finish(result);
  std::erase(paths, "");
  if (!request.budget) std::ranges::sort(paths);
  if (request.folder.empty()) result.paths = std::move(paths);
  std::ranges::sort(result.wrong);
  return result;
}

}  // namespace tosavec
