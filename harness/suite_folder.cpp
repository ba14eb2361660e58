#include "tosavec/harness/suite_folder.h"

#include <algorithm>

#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/verdicts.h"
#include "tosavec/harness/judge/verify.h"

namespace tosavec {

Assessment confirm_expectations(const TestCase& test, const Device& device) {
  static const std::unique_ptr<Implementation> oracle = make_implementation("oracle");
  if (!test.expected.valid())
    return assess_verdict(test.expected, *oracle, oracle->run(test, {device}));
  Assessment results = verify_results(test, results_of(test.graph, test.expected_outputs), device);
  if (results.undecided) {
    // The executor can be watched, so each of its operators is judged on the inputs that it got.
    static const std::unique_ptr<Implementation> executor = make_implementation("executor");
    const Outcome outcome = executor->run(test, {device});
    if (std::ranges::equal(outcome.outputs, test.expected_outputs, same_values))
      return assess(test, *executor, outcome, device);
  }
  if (results.verdict.valid()) return results;
  return assess_verdict(test.expected, *oracle, {{results.verdict}});
}

bool SuiteFolder::write(const TestCase& test, const Path& path, const std::string& graph_stem,
                        const Json& origin) {
  std::call_once(begun_, [&] {
    record_run(request_.folder, run_record_);
    begin_run(request_.folder, job());
  });
  const FileOptions options{request_.graph_encoding, request_.tensor_format, graph_stem,
                            request_.settings.level};
  return write_test_folder(request_.folder / path, test_files(test, options), origin);
}

void SuiteFolder::finish(const SuiteResult& result) const {
  if (result.wrong.empty() && result.written + result.unchanged > 0)
    finish_run(request_.folder, job());
}

Json SuiteFolder::job() const {
  Json job = request_.run_record;
  job["shard"] = fmt::format("{}/{}", request_.shard.index, request_.shard.count);
  return job;
}

}  // namespace tosavec
