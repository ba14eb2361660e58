#include "tosavec/harness/verify_tests.h"

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/result_files.h"
#include "tosavec/harness/verdict_file.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

constexpr const char* kNoResults = "no results to judge";

Results read_source(const TestJob& job, const ResultSource& source) {
  if (!source.folder.empty()) return read_results(source.folder / job.results, job.test);
  Results results;
  for (const auto& [name, file] : source.files) {
    const ValueId id = value_named(job.test.graph.main(), name);
    results[id] = read_result(file, job.test.graph, id);
  }
  return results;
}

std::optional<Outcome> read_outcome(const TestJob& job, const ResultSource& source) {
  if (!source.folder.empty()) return read_verdict_file(source.folder / job.results);
  return source.verdict.empty() ? std::nullopt : std::optional(parse_outcome(source.verdict));
}

Assessment verify_one(const TestJob& job, const ResultSource& source, const JudgeOptions& options) {
  const StoredTest& test = job.test;
  if (const std::optional<Outcome> outcome = read_outcome(job, source)) {
    Assessment reported = assess_reported(test, *outcome, job.device);
    if (!reported.passed() || !reported.verdict.valid()) return reported;
  }
  Verdict verdict = validate(test.graph, job.device);
  // What is illegal may lie in a branch that is not taken.
  if (!verdict.valid()) verdict = oracle::run(test.graph, test.inputs, {job.device}).verdict;
  if (!test.expected.valid()) {
    return Assessment::skip(kNoResults, "the test expects no results, and no verdict was given",
                            verdict.valid() ? test.expected : verdict);
  }
  if (!verdict.valid()) {
    return Assessment::failure({}, "the graph is not valid",
                               "the verdict is " + to_string(verdict) + ", expected valid",
                               verdict);
  }
  if (!test.invented.empty())
    throw Error("results cannot be judged without the data of {}", join(test.invented, ", "));

  Results results;
  try {
    results = read_source(job, source);
  } catch (const UnusableResult& error) {
    return Assessment::failure({}, std::string(to_string(Fault::NoResult)), error.what());
  }
  const Block& block = test.graph.main();
  for (const ValueId id : block.outputs) {
    if (results.contains(id)) continue;
    return Assessment::failure(
        {}, "missing result",
        fmt::format("there is no result for output '{}'", block.values[id].name));
  }
  Assessment assessment = verify_results(test, results, job.device, options);
  if (assessment.verdict.valid()) return assessment;
  return Assessment::skip(kNoResults, "the test is " + to_string(assessment.verdict),
                          assessment.verdict);
}

}  // namespace

Report verify_tests(const TestSelection& selection, const ResultSource& source,
                    const JudgeOptions& options, const Context& context) {
  TestSelection own = selection;
  own.has_result_folders = !source.folder.empty();
  const auto assess = [&](const TestJob& job) { return verify_one(job, source, options); };
  return assess_tests(own, assess, context);
}

}  // namespace tosavec
