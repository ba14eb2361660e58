#include "tosavec/harness/run_tests.h"

#include "tosavec/core/error.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/result_files.h"

namespace tosavec {
namespace {

Assessment run_one(const TestJob& job, const Implementation& implementation,
                   const RunSettings& settings) {
  const StoredTest& test = job.test;
  Results intermediates;
  RunOptions options{job.device};
  if (settings.dump_intermediates) options.observe = collect_results(test.graph, intermediates);
  const Outcome outcome = implementation.run(test, options);
  if (!settings.output.empty() && !outcome.outputs.empty())
    write_results(settings.output / job.results, test, outcome, intermediates);

  if (!test.invented.empty() && test.expected.valid() &&
      outcome.verdict.kind == Verdict::Kind::Unpredictable &&
      validate(test.graph, job.device).valid()) {
    return Assessment::skip("needs its own inputs",
                            "the inputs that were made up leave it " + to_string(outcome.verdict),
                            outcome.verdict);
  }
  return settings.verdict_only ? assess_verdict(test.expected, implementation, outcome)
                               : assess(test, implementation, outcome, job.device);
}

}  // namespace

Report run_tests(const TestSelection& selection, const Implementation& implementation,
                 const RunSettings& settings, const Context& context) {
  if (settings.dump_intermediates && settings.output.empty())
    throw Error("--dump-intermediates needs -o DIR");
  if (settings.dump_intermediates && !implementation.is_built_in())
    throw Error("--dump-intermediates needs the executor or the oracle");
  const auto assess = [&](const TestJob& job) { return run_one(job, implementation, settings); };
  return assess_tests(selection, assess, context);
}

Report diff_tests(const TestSelection& selection, const Implementation& a, const Implementation& b,
                  const Context& context) {
  const auto assess = [&](const TestJob& job) { return diff(job.test, a, b, job.device); };
  return assess_tests(selection, assess, context);
}

}  // namespace tosavec
