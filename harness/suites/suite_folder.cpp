#include "tosavec/harness/suites/suite_folder.h"

#include "tosavec/core/formats/user_files.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/verify.h"
#include "tosavec/harness/schedule/test_filter.h"
#include "tosavec/oracles/oracle.h"
#include "tosavec/testcase/suite_manifest.h"

namespace tosavec {

Assessment confirm_expectations(const TestCase& test, const Device& device) {
  const Side ours{"executor", {.observable = true, .checks_requires = true}};
  if (!test.expected.valid())
    return assess_verdict(test.expected, ours.capabilities,
                          {oracle::run(test.graph, test.inputs, {device})});
  Assessment results = verify_results(test, results_of(test.graph, test.expected_outputs), device);
  if (results.undecided()) {
    // The executor can be watched, so each of its operators is judged on the inputs that it got.
    const auto run = [](const NeedRun& need) {
      return Outcome{Executor().run(need.test.graph, need.test.inputs, need.options)};
    };
    const Outcome stored{{{}, test.expected_outputs}};
    const JudgeOptions options;
    const Trial trial{test, 0, ours, device, options};
    return answered(judge_outcome(trial, stored), run);
  }
  return results.verdict.valid()
             ? results
             : assess_verdict(test.expected, ours.capabilities, {{results.verdict}});
}

void SuiteFolder::plan(const std::vector<std::string>& paths, bool is_ordered) {
  paths_.insert(paths.begin(), paths.end());
  is_planned_ = true;
  if (is_ordered) record_[kOrderKey] = paths;
}

bool SuiteFolder::write(const TestCase& test, const Path& path, const std::string& graph_stem,
                        Json origin, bool shares_weights) {
  std::call_once(begun_, [&] {
    begin_run(request_.folder, record_, part(), is_planned_ ? Json(paths_) : Json());
  });
  list(path);
  FileOptions options{request_.graph_encoding, request_.tensor_format, graph_stem,
                      request_.settings.level};
  // Only the tools of 1.0 take a constant from a file.
  if (shares_weights && test.graph.version.release() >= kRelease1)
    options.constant_files = store_weights(test.graph, path, origin);
  return write_test_folder(request_.folder / path, test_files(test, options), origin);
}

std::map<std::string, std::string> SuiteFolder::store_weights(const Graph& graph, const Path& test,
                                                              Json& origin) const {
  constexpr size_t kLeastBytes = 1 << 16;
  std::map<std::string, std::string> files;
  const Block& block = graph.main();
  for (ValueId id = 0; id < block.values.size(); ++id) {
    const Value& value = block.values[id];
    if (value.data.byte_size() < kLeastBytes || is_block_scaled(value.type)) continue;
    const std::string bytes = serialize_value(value.data, graph, id, ".npy");
    // Its content names it, so one that is there is either right or damaged.
    const std::string sum = checksum(bytes);
    const Path file = Path("weights") / (sum + ".npy");
    const Path stored = request_.folder / file;
    const InputLog unlogged;
    if (!std::filesystem::exists(stored) || map_file(stored).view != bytes)
      write_output(stored, bytes);
    files[value.name] = file.lexically_relative(test).string();
    origin[kSharedKey][files[value.name]] = sum;
  }
  return files;
}

void SuiteFolder::list(const Path& path) {
  const std::scoped_lock lock(mutex_);
  if (!is_planned_) paths_.insert(path);
}

void SuiteFolder::finish(const SuiteResult& result) const {
  if (result.wrong.empty() && result.written + result.unchanged > 0)
    finish_run(request_.folder, record_, part(), paths_);
}

std::string SuiteFolder::part() const {
  return fmt::format("{}/{}", request_.shard.index, request_.shard.count);
}

}  // namespace tosavec
