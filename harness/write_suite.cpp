#include "tosavec/harness/write_suite.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

#include "tosavec/core/parallel.h"
#include "tosavec/generator/suite/budget.h"
#include "tosavec/harness/suite_folder.h"
#include "tosavec/harness/test_filter.h"

namespace tosavec {
namespace {

class SuiteWriter {
 public:
  SuiteWriter(const SuiteRequest& request, const Context& context)
      : request_(request), context_(context) {}

  SuiteResult write() && {
    if (request_.names.empty() && request_.budget > 0) {
      make_all(budgeted_tests());
    } else if (request_.names.empty()) {
      parallel_for(kSuiteParts, 1, [&](int64_t begin, int64_t end) {
        for (int64_t part = begin; part < end; ++part) make_all(plan_part(part, request_.plan));
      });
    } else {
      make_all(named_tests());
    }
    if (planned_ == 0) {
      throw Error("nothing to generate: no test of TOSA {} passes these filters",
                  to_string(request_.settings.version));
    }
    folder_.finish(result_);
    std::ranges::sort(result_.paths);
    if (only_lists() && !order_.empty()) list_in_order();
    std::ranges::sort(result_.wrong);
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool only_lists() const { return request_.folder.empty(); }

  [[nodiscard]] std::vector<PlannedTest> named_tests() const {
    std::vector<PlannedTest> tests;
    for (const std::string& name : std::set(request_.names.begin(), request_.names.end())) {
      PlannedTest& test = tests.emplace_back(PlannedTest{.name = name, .first_of_row = true});
      if (only_lists()) test.path = generate_case(name, request_.settings).folder + "/" + name;
    }
    return tests;
  }

  std::vector<PlannedTest> budgeted_tests() {
    std::vector<PlannedTest> tests = plan_budget(request_.plan, request_.budget);
    for (PlannedTest& test : tests) {
      // Those that the plan marked may have been left out.
      test.first_of_row = true;
      order_.push_back(test.path);
    }
    run_record_[kOrderKey] = order_;
    return tests;
  }

  void list_in_order() {
    std::erase_if(order_, [&](const std::string& path) {
      return !std::ranges::binary_search(result_.paths, path);
    });
    result_.paths = order_;
  }

  void make_all(const std::vector<PlannedTest>& tests) {
    planned_ += tests.size();
    parallel_for(std::ssize(tests), 1, [&](int64_t begin, int64_t end) {
      for (const PlannedTest& test : std::span(tests).subspan(begin, end - begin)) {
        check_stop();
        if (request_.shard.holds(test.name)) make(test);
      }
    });
  }

  void make(const PlannedTest& planned) {
    if (only_lists()) return count([&] { result_.paths.push_back(planned.path); });
    const GeneratedCase made = generate_case(planned.name, request_.settings, request_.executor);
    if (request_.confirm == Confirm::All || planned.first_of_row) {
      const Assessment assessment = confirm_expectations(made.test, {request_.settings.level});
      if (!assessment.passed())
        return count([&] { result_.wrong.push_back(planned.name + ": " + assessment.reason); });
    }
    const bool changed =
        folder_.write(made.test, Path(made.folder) / planned.name, made.file_stem, request_.origin);
    count([&] { ++(changed ? result_.written : result_.unchanged); });
  }

  /// Adds one test to the result.
  void count(const std::function<void()>& update) {
    const std::scoped_lock lock(mutex_);
    update();
    context_.report_progress(++result_.total, 0);
  }

  const SuiteRequest& request_;
  const Context& context_;
  Json run_record_ = request_.run_record;
  /// The paths of a budget's tests, best first.
  std::vector<std::string> order_;
  std::atomic<size_t> planned_ = 0;
  std::mutex mutex_;
  SuiteFolder folder_{request_, run_record_};
  SuiteResult result_;
};

}  // namespace

SuiteResult write_suite(const SuiteRequest& request, const Context& context) {
  SuiteResult result;
  run_in_context(context, [&] { result = SuiteWriter(request, context).write(); });
  return result;
}

}  // namespace tosavec
