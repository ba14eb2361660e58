// Reports cross as the text that `--json` prints, so Python has the very same keys.

#include "bindings.h"
#include "job.h"
#include "tosavec/core/parallel.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/implementations/copies.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/verify.h"
#include "tosavec/harness/packs.h"
#include "tosavec/harness/reduce/reduce.h"
#include "tosavec/harness/test_filter.h"
#include "tosavec/harness/verdict_file.h"

namespace tosavec::python {
namespace {

Device device_of(const StoredTest& test) { return {test.level.value_or(kLevel8K)}; }

JudgeOptions judge_options(const Json& options) {
  JudgeOptions judging{.layers = get_or<bool>(options, "layers")};
  if (options.contains("atol"))
    judging.tolerance = {get_or<double>(options, "atol"), get_or<double>(options, "rtol")};
  return judging;
}

ReportEntry to_entry(const StoredTest& test, const std::function<Assessment()>& assess) {
  ReportEntry entry;
  Assessment& assessment = entry;
  try {
    assessment = with_place(test.name, assess);
  } catch (const Unsupported& lack) {
    assessment = Assessment::skip(lack.cause(), lack.what(), test.expected);
  }
  if (entry.subject.empty()) entry.subject = subject_of(test.graph, test.name);
  entry.name = entry.path = test.name;
  return entry;
}

Assessment verify_outcome(const StoredTest& test, const Outcome& outcome,
                          const JudgeOptions& options) {
  Assessment reported = assess_reported(test, outcome, device_of(test));
  if (!reported.passed() || !reported.verdict.valid()) return reported;
  if (!test.invented.empty()) throw Error("results cannot be judged, as the inputs were made up");
  Assessment results =
      verify_results(test, results_of(test.graph, outcome.outputs), device_of(test), options);
  if (results.verdict.valid()) return results;
  return Assessment::skip("no results to judge", "the test is " + to_string(results.verdict),
                          results.verdict);
}

std::string verify_case(const StoredTest& test, nb::handle answer, const Json& options) {
  const Outcome outcome = to_outcome(answer);
  return without_gil([&] {
    const auto assess = [&] { return verify_outcome(test, outcome, judge_options(options)); };
    return to_json_text({{to_entry(test, assess)}});
  });
}

/// Calls `body` for each index, on as many threads as the two implementations can use.
void spread(size_t count, int copies, const Context& context,
            const std::function<void(size_t)>& body) {
  if (copies > 0) return for_each_beside_copies(count, copies, context, body);
  parallel_for(static_cast<int64_t>(count), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) body(i);
  });
}

std::string diff_cases(const nb::list& cases, nb::handle first, nb::handle second,
                       const Json& options) {
  Job job;
  const auto a = to_implementation(first, job);
  const auto b = to_implementation(second, job);
  const DeviceDescription claimed = describe_device(device_options(options));
  const JudgeOptions judging = judge_options(options);
  std::vector<TestJob> jobs;
  for (const nb::handle object : cases) {
    const auto& test = nb::cast<const StoredTest&>(object);
    jobs.push_back({.test = test, .device = device_of(test), .number = jobs.size()});
  }
  Report report{std::vector<ReportEntry>(jobs.size())};
  PackedDiff packs(*a, *b);
  const auto assess_batch = [&](std::span<const TestJob> batch) {
    std::vector<TestJob> wanted;
    for (const TestJob& own : batch) {
      if (packs.batch_size() > 0 && !lack_for(claimed, own.test)) wanted.push_back(own);
    }
    packs.run_ahead(wanted);
    for (const TestJob& own : batch) {
      check_stop();
      report.tests[own.number] = to_entry(own.test, [&] {
        if (const Lack lack = lack_for(claimed, own.test)) throw Unsupported("{}", *lack);
        return packs.assess(own, judging);
      });
    }
  };
  job.run_aside([&] {
    const size_t share = (jobs.size() + thread_limit() - 1) / thread_limit();
    const size_t size = std::max<size_t>(std::min(packs.batch_size(), share), 1);
    spread((jobs.size() + size - 1) / size, a->abilities.copies + b->abilities.copies,
           job.context(), [&](size_t batch) {
             const auto rest = std::span(jobs).subspan(batch * size);
             assess_batch(rest.first(std::min(size, rest.size())));
           });
  });
  return to_json_text(report);
}

/// The smaller case, the reason, the number of attempts, and whether it was in time.
nb::tuple reduce_case(const StoredTest& test, nb::handle first, nb::handle second,
                      const Json& options) {
  Job job;
  const auto a = to_implementation(first, job);
  const auto b = to_implementation(second, job);
  const DeviceDescription claimed = describe_device(device_options(options));
  const auto budget = std::chrono::duration<double>(get_or<double>(options, "time"));
  JudgeOptions judging = judge_options(options);
  judging.time_limit = std::chrono::ceil<std::chrono::seconds>(budget);
  const Check check = [&](const TestCase& candidate) {
    if (const Lack lack = lack_for(claimed, candidate)) return Assessment::skip(*lack, *lack);
    return diff(candidate, *a, *b, device_of(test), judging);
  };
  Reduction reduction;
  job.run_aside([&] {
    const Assessment failure = check(test);
    if (!failure.failed())
      throw Error("nothing to reduce: {} and {} do not differ on {}{}", a->name(), b->name(),
                  test.name, failure.passed() ? "" : " (" + failure.reason + ")");
    const Executor executor;
    reduction = reduce(test, failure, check, std::chrono::ceil<std::chrono::milliseconds>(budget),
                       device_of(test),
                       [&](const OpView& /*view*/, const OpCall& call) { executor.compute(call); });
  });
  StoredTest smaller;
  static_cast<TestCase&>(smaller) = std::move(reduction.test);
  smaller.name = test.name + "_reduced";
  smaller.level = test.level;
  return nb::make_tuple(std::move(smaller), to_text_object(reduction.failure.reason),
                        reduction.attempts, reduction.finished);
}

std::string render(const std::string& text, const std::string& form) {
  const Report report = parse_report(text);
  if (form == "html") return to_html(report);
  if (form == "junit") return to_junit(report);
  return form == "json" ? to_json_text(report) : to_summary(report);
}

}  // namespace

void bind_judging(nb::module_& module) {
  module.def("verify", verify_case);
  module.def("diff", diff_cases);
  module.def("reduce", reduce_case);
  module.def("render", render);
  module.def("checked_nothing",
             [](const std::string& text) { return checked_nothing(parse_report(text)); });
}

}  // namespace tosavec::python
