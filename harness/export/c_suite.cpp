#include "tosavec/harness/export/c_suite.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "tosavec/core/error.h"
#include "tosavec/harness/export/c_test.h"
#include "tosavec/harness/export/runtime_files.h"
#include "tosavec/harness/implementations/process/process.h"
#include "tosavec/harness/judge/verdicts.h"
#include "tosavec/testcase/identity.h"

namespace tosavec {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBanner = "/* Tests from `tosavec export`. */\n";

std::string part_name(size_t number) { return fmt::format("part-{:03}.c", number); }

/// Tests that are linked together. They take turns in one working memory.
struct Part {
  std::vector<std::string> ids;
  int64_t constant_bytes = 0;
  int64_t memory_bytes = 0;

  [[nodiscard]] int64_t bytes_with(const CTest& test) const {
    return constant_bytes + test.constant_bytes + std::max(memory_bytes, test.memory_bytes);
  }

  void add(const CTest& test) {
    ids.push_back(test.id);
    constant_bytes += test.constant_bytes;
    memory_bytes = std::max(memory_bytes, test.memory_bytes);
  }
};

/// Another version's runner has the same first line.
void check_is_ours(const Path& file, std::string_view text) {
  const std::string_view first_line = text.substr(0, text.find('\n'));
  if (fs::exists(file) && !read_file(file).starts_with(first_line))
    throw Error("{}: tosavec did not write this file, and will not overwrite it", file.string());
}

/// The runner knows one right verdict, but the judge lets some illegal graphs have any. Throws
/// Unsupported for one that may also be run, and would then have results to check.
TestCase with_one_verdict(TestCase test, const Device& device) {
  if (test.expected.valid()) return test;
  const Assessment if_accepted = judge_verdict(test, test.expected, {}, Outcome(), device);
  if (!if_accepted.passed()) return test;
  if (if_accepted.verdict.valid()) throw Unsupported("it may rightly be either refused or run");
  test.expected = if_accepted.verdict;
  return test;
}

class Exporter {
 public:
  explicit Exporter(int64_t most_bytes) : most_bytes_(most_bytes) {}

  /// Keeps the test's source on disk, as a suite's may not fit in memory.
  Assessment add(const TestJob& job) {
    Assessment assessment = Assessment::pass(job.test.expected);
    CTest test;
    try {
      if (job.test.steps.count > 1) throw Unsupported("it has several steps");
      test =
          to_c(c_test_id(job.test, job.device), with_one_verdict(job.test, job.device), job.device);
      if (Part().bytes_with(test) > most_bytes_) throw Unsupported("it is larger than --max-bytes");
    } catch (const Unsupported& reason) {
      test = to_c_left_out(c_test_id(job.test, job.device), job.test, reason.cause());
      assessment = Assessment::skip(Symptom::Unsupported, reason.cause());
    }
    replace_file(sources_.path() / test.id, test.source);
    test.source = std::string();
    const std::scoped_lock lock(mutex_);
    tests_[job.test.name + digest_of(job.test, job.device.level, job.test.function)] =
        std::move(test);
    return assessment;
  }

  /// In the report's order, which is that of a budget.
  [[nodiscard]] std::vector<Part> split(const Report& report) const {
    std::vector<Part> parts;
    std::set<std::string> placed;
    for (const ReportEntry& entry : report.tests) {
      const auto found = tests_.find(entry.name + entry.digest);
      if (found == tests_.end() || !placed.insert(found->second.id).second) continue;
      if (parts.empty() || parts.back().bytes_with(found->second) > most_bytes_)
        parts.emplace_back();
      parts.back().add(found->second);
    }
    return parts;
  }

  [[nodiscard]] std::string source_of(const Part& part) const {
    std::string text = fmt::format("{}\n#include \"tosavec_runner.h\"\n\n", kBanner);
    if (part.memory_bytes > 0)
      text += fmt::format("static uint64_t memory[{}];\n\n", part.memory_bytes / sizeof(uint64_t));
    for (const std::string& id : part.ids) text += read_file(sources_.path() / id);
    text += "const tosavec_test* const tosavec_tests[] = {\n";
    for (const std::string& id : part.ids) text += fmt::format("  &test_{},\n", id);
    return text + fmt::format("}};\nconst size_t tosavec_test_count = {};\n", part.ids.size());
  }

 private:
  int64_t most_bytes_;
  TemporaryFolder sources_;
  std::mutex mutex_;
  /// By their name and digest, and without their source.
  std::map<std::string, CTest> tests_;
};

}  // namespace

CSuite export_c_suite(const Request& request) {
  const Path folder = request.text("output");
  Exporter exporter(static_cast<int64_t>(request.number("max_bytes")));
  CSuite suite{judge_tests(request, Scheduler({}),
                           without_runs([&](const TestJob& job) { return exporter.add(job); }))};
  check_stop();
  if (suite.report.count(Assessment::Status::Fail) > 0 ||
      suite.report.count(Assessment::Status::Pass) == 0)
    return suite;
  const std::vector<Part> parts = exporter.split(suite.report);

  // An earlier export may have had more parts.
  size_t last = parts.size();
  while (fs::exists(folder / part_name(last + 1))) ++last;
  for (size_t number = 1; number <= last; ++number)
    check_is_ours(folder / part_name(number), kBanner);
  for (const auto& [name, text] : runtime_files()) check_is_ours(folder / name, text);

  for (const auto& [name, text] : runtime_files()) replace_file(folder / name, text);
  for (const Part& part : parts) {
    suite.parts.push_back(part_name(suite.parts.size() + 1));
    replace_file(folder / suite.parts.back(), exporter.source_of(part));
  }
  for (; last > parts.size(); --last) fs::remove(folder / part_name(last));
  return suite;
}

}  // namespace tosavec
