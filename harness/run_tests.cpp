#include "tosavec/harness/run_tests.h"

#include "tosavec/core/error.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/compile_only.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/result_files.h"
#include "tosavec/harness/packs.h"
#include "tosavec/harness/verdict_file.h"

namespace tosavec {
namespace {

void write_outcome(const TestJob& job, const RunSettings& settings, const Outcome& outcome,
                   const Results& intermediates) {
  const Path folder = settings.output / job.results;
  write_verdict_file(folder, outcome, job.test.expected);
  if (outcome.outputs.empty()) return;
  if (!is_raw(settings.output_format))
    return write_results(folder, job.test, outcome, intermediates);
  StoredTest renamed = job.test;
  for (std::string& file : renamed.output_files)
    file = Path(file).replace_extension(to_string(settings.output_format));
  write_results(folder, renamed, outcome, intermediates);
}

Assessment run_one(const TestJob& job, const Implementation& implementation,
                   const RunSettings& settings) {
  const StoredTest& test = job.test;
  Results intermediates;
  RunOptions options{job.device};
  if (settings.dump_intermediates) options.observe = collect_results(test.graph, intermediates);
  if (!settings.output.empty()) remove_results(settings.output / job.results, test);
  const Outcome outcome = run_in_time(implementation, test, options, settings.judge);
  if (!settings.output.empty()) write_outcome(job, settings, outcome, intermediates);

  if (!test.invented.empty() && test.expected.valid() &&
      outcome.verdict.kind == Verdict::Kind::Unpredictable &&
      validate(test.graph, job.device).valid()) {
    return Assessment::skip("needs its own inputs",
                            "the inputs that were made up leave it " + to_string(outcome.verdict),
                            outcome.verdict);
  }
  if (implementation.abilities.compiles_only)
    return assess_compiled(test, implementation, outcome, job.device);
  if (!settings.verdict_only)
    return assess(test, implementation, outcome, job.device, settings.judge);
  const Verdict demanded =
      demanded_verdict(test, test.expected, implementation, outcome, job.device);
  return assess_verdict(demanded, implementation, outcome);
}

}  // namespace

Report run_tests(const TestSelection& selection, const Implementation& implementation,
                 const RunSettings& settings, const Context& context) {
  if (settings.dump_intermediates && settings.output.empty())
    throw Error("--dump-intermediates needs -o DIR");
  if (settings.dump_intermediates && !implementation.is_built_in())
    throw Error("--dump-intermediates needs the executor or the oracle");
  Packs packs(implementation);
  const auto assess = [&](const TestJob& job) {
    return packs.assess(job,
                        [&](const Implementation& own) { return run_one(job, own, settings); });
  };
  const RunAhead ahead{packs.batch_size(),
                       [&](std::span<const TestJob> jobs) { packs.run_ahead(jobs); }};
  TestSelection own = selection;
  own.has_result_folders = !settings.output.empty();
  return assess_tests(own, assess, context, implementation.abilities.copies, ahead);
}

Report diff_tests(const TestSelection& selection, const Implementation& a, const Implementation& b,
                  const JudgeOptions& options, const Context& context) {
  PackedDiff packs(a, b);
  const auto assess = [&](const TestJob& job) { return packs.assess(job, options); };
  const RunAhead ahead{packs.batch_size(),
                       [&](std::span<const TestJob> jobs) { packs.run_ahead(jobs); }};
  return assess_tests(selection, assess, context, a.abilities.copies + b.abilities.copies, ahead);
}

}  // namespace tosavec
