#include "tosavec/harness/test_loop.h"

#include <atomic>
#include <deque>
#include <map>
#include <set>

#include "tosavec/core/error.h"
#include "tosavec/core/parallel.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/implementations/copies.h"
#include "tosavec/harness/journal.h"
#include "tosavec/harness/test_filter.h"
#include "tosavec/testcase/manifest.h"

namespace tosavec {
namespace {

ReportShard keep_shard(std::vector<TestLocation>& locations, const Shard& shard) {
  ReportShard part{shard};
  uint64_t digest = 0;
  for (size_t i = 0; i < locations.size(); ++i) {
    digest = Random(digest, locations[i].name).next();
    if (shard.holds(locations[i].name)) part.places.push_back(i);
  }
  part.run = fmt::format("{:016x}", digest);
  std::erase_if(locations,
                [&](const TestLocation& location) { return !shard.holds(location.name); });
  return part;
}

ReportEntry entry_for(const TestLocation& location, const TestSelection& selection) {
  ReportEntry entry;
  entry.name = location.name;
  const bool is_folder = is_description(location.file) && location.file.has_parent_path();
  entry.path = (is_folder ? location.file.parent_path() : location.file).string();
  const bool named_with_others = location.relative.empty() && selection.paths.size() > 1;
  entry.results = named_with_others ? Path(location.name) : location.relative;
  return entry;
}

Device device_for(const StoredTest& test, const TestSelection& selection) {
  return {selection.level.value_or(test.level.value_or(kLevel8K)), selection.device.features};
}

/// Beyond this, a test's own work outweighs the start of a program.
bool is_small(const TestCase& test) {
  constexpr int64_t kMostElements = 1 << 16;
  int64_t elements = 0;
  for (const Value& value : test.graph.main().values)
    elements += std::min(element_count(value.shape), kMostElements);
  return elements < kMostElements;
}

/// A test that cannot be read or run is left for its own turn, which reports that.
void run_ahead(const std::vector<TestLocation>& locations, const std::vector<size_t>& numbers,
               const TestSelection& selection, const RunAhead& ahead) {
  std::deque<StoredTest> tests;
  std::vector<TestJob> jobs;
  for (const size_t number : numbers) {
    if (stop_requested()) return;
    try {
      StoredTest test = read_test(locations[number], selection.read);
      if (lack_for(selection.device, test) || !is_small(test)) continue;
      const StoredTest& kept = tests.emplace_back(std::move(test));
      jobs.push_back({.test = kept, .device = device_for(kept, selection), .number = number});
    } catch (const Error&) {
      continue;
    }
  }
  try {
    ahead.run(jobs);
  } catch (const Error&) {
    return;
  } catch (const Stopped&) {
    return;
  }
}

/// Fills in what reading the test tells, and returns the assessment.
Assessment read_and_assess(const TestLocation& location, size_t number,
                           const TestSelection& selection, const AssessTest& assess,
                           ReportEntry& entry) {
  StoredTest test = read_test(location, selection.read);
  const bool has_expectation = !test.expected_outputs.empty() || !test.expected.valid();
  test.is_as_written =
      has_expectation && is_as_written(std::filesystem::absolute(location.file).parent_path());
  entry.verdict = test.expected;
  entry.subject = subject_of(test.graph, test.name);
  entry.note = join(test.notes, "; ");
  if (const Lack lack = lack_for(selection.device, test)) throw Unsupported("{}", *lack);
  const TestJob job{test, device_for(test, selection), entry.results, entry.path, number};
  return with_place(entry.path, [&] { return assess(job); });
}

void fill_in(ReportEntry& entry, const std::function<Assessment()>& assess) {
  Assessment assessment;
  try {
    assessment = assess();
  } catch (const Unsupported& error) {
    assessment = Assessment::skip(error.cause(), error.what(), entry.verdict);
  } catch (const Stopped&) {
    assessment = Assessment::skip("interrupted", "interrupted");
    entry.interrupted = true;
  } catch (const Error& error) {
    assessment = Assessment::failure({}, "cannot be run", error.what());
    entry.unreadable = true;
  } catch (const std::bad_alloc&) {
    assessment = Assessment::failure({}, "cannot be run", entry.path + ": out of memory");
    entry.unreadable = true;
  }
  if (assessment.subject.empty()) assessment.subject = entry.subject;
  static_cast<Assessment&>(entry) = std::move(assessment);
}

/// Tests that were named themselves are wanted whatever became of their suite.
void check_suites_finished(const std::vector<TestLocation>& locations) {
  std::set<Path> seen;
  for (const TestLocation& location : locations) {
    if (location.relative.empty()) continue;
    Path folder = std::filesystem::absolute(location.file).parent_path().parent_path();
    for (; seen.insert(folder).second; folder = folder.parent_path()) check_finished(folder);
  }
}

void check_results_apart(const Report& report) {
  std::map<Path, const ReportEntry*> owners;
  for (const ReportEntry& entry : report.tests) {
    const ReportEntry* owner =
        owners.emplace(entry.results.lexically_normal(), &entry).first->second;
    if (owner == &entry) continue;
    throw Error(
        "{} and {} would have their results in one folder, '{}': take them one at a time, "
        "or name a folder that holds both",
        owner->path, entry.path, entry.results.string());
  }
}

Report assess_in_context(const TestSelection& selection, const AssessTest& assess,
                         const Context& context, int copies, const RunAhead& ahead) {
  std::vector<TestLocation> locations = find_tests(selection.paths, selection.read.function);
  if (locations.empty()) {
    const std::vector<std::string> paths(selection.paths.begin(), selection.paths.end());
    throw Error("nothing to run: no test was found in {}", join(paths, ", "));
  }
  check_suites_finished(locations);
  keep_wanted(locations, selection.ops, selection.kinds, selection.read);
  if (locations.empty()) throw Error("nothing to run: no test passes --op and --kind");
  if (selection.paths.size() == 1) follow_budget_order(locations, selection.paths[0]);
  Report report;
  if (selection.shard.count > 1) report.part = keep_shard(locations, selection.shard);
  for (const TestLocation& location : locations)
    report.tests.push_back(entry_for(location, selection));

  if (selection.has_result_folders) check_results_apart(report);

  std::optional<Journal> journal;
  if (!selection.journal.empty()) journal.emplace(selection.journal, selection.journal_options);
  std::atomic<size_t> done = 0;
  // Each thread gets a batch, however few the tests.
  const size_t workers = std::max(thread_limit(), copies);
  const size_t batch_size =
      std::max<size_t>(std::min(ahead.batch_size, (locations.size() + workers - 1) / workers), 1);
  const size_t batches = (locations.size() + batch_size - 1) / batch_size;
  const auto assess_batch = [&](size_t batch) {
    std::vector<size_t> left;
    const size_t end = std::min((batch + 1) * batch_size, locations.size());
    for (size_t i = batch * batch_size; i < end; ++i) {
      if (journal && journal->recall(locations[i].file, report.tests[i])) {
        context.report_progress(++done, locations.size());
      } else {
        left.push_back(i);
      }
    }
    if (left.size() > 1) run_ahead(locations, left, selection, ahead);
    for (const size_t i : left) {
      ReportEntry& entry = report.tests[i];
      fill_in(entry, [&] {
        check_stop();
        return read_and_assess(locations[i], i, selection, assess, entry);
      });
      if (journal && !entry.interrupted) journal->record(locations[i].file, entry);
      context.report_progress(++done, locations.size());
    }
  };
  if (copies > 0) {
    for_each_beside_copies(batches, copies, context, assess_batch);
  } else {
    // Taken in turn, so that a run which is cut short has done the first.
    std::atomic<size_t> next = 0;
    parallel_for(static_cast<int64_t>(batches), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) assess_batch(next++);
    });
  }
  return report;
}

}  // namespace

Report assess_tests(const TestSelection& selection, const AssessTest& assess,
                    const Context& context, int copies, const RunAhead& ahead) {
  Report report;
  run_in_context(context,
                 [&] { report = assess_in_context(selection, assess, context, copies, ahead); });
  return report;
}

}  // namespace tosavec
