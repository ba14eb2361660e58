#include "tosavec/fuzz/campaign.h"

#include <unistd.h>

#include <algorithm>
#include <future>

#include "tosavec/core/text.h"
#include "tosavec/fuzz/fuzz_input.h"
#include "tosavec/fuzz/process.h"
#include "tosavec/generator/test_writer.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

namespace fs = std::filesystem;

/// For loading the corpus, and for the case that is running when the time is up.
constexpr std::chrono::seconds kGrace{600};

/// The rest of the first line that holds `marker`; empty if none does.
std::string after(const std::string& output, std::string_view marker) {
  const size_t at = output.find(marker);
  return at == std::string::npos
             ? ""
             : output.substr(at + marker.size(), output.find('\n', at) - at - marker.size());
}

Finding keep_finding(const Path& findings, const std::string& bytes, const std::string& output) {
  std::optional<TestCase> test = decode_fuzz_input(bytes);
  std::string reason = after(output, kFindingMarker);
  if (reason.empty()) reason = after(output, "SUMMARY: ");
  const Path folder = findings / fmt::format("finding_{:016x}", Random(0, bytes).next());
  Files files;
  if (test) {
    RunResult truth = oracle::run(test->graph, test->inputs);
    test->expected = truth.verdict;
    test->expected_outputs = std::move(truth.outputs);
    files = test_files(*test);
  }
  files["fuzzer-input.tosa"] = bytes;
  files["fuzzer-output.txt"] = output;
  write_test_folder(folder, files, {{"finding", reason}});
  return {folder, reason};
}

ProcessResult run_worker(const CampaignOptions& options, int worker, const Path& artifact) {
  std::vector<std::string> arguments{
      options.target.string(),
      fmt::format("-max_total_time={}", options.time.count()),
      fmt::format("-seed={}",
                  options.seed == 0 ? 0 : Random(options.seed + worker).between(1, INT32_MAX)),
      "-exact_artifact_path=" + artifact.string(),
      "-max_len=65536",
      "-timeout=120",
      "-print_final_stats=1",
      fs::absolute(options.corpus).string()};
  if (!options.seed_corpus.empty()) arguments.push_back(fs::absolute(options.seed_corpus).string());
  return run_process(arguments, options.time + kGrace,
                     {fmt::format("{}={}", kOpsVariable, join(options.ops, ",")),
                      fmt::format("{}={}", kFirstVariable, options.a),
                      fmt::format("{}={}", kSecondVariable, options.b)});
}

}  // namespace

CampaignResult run_campaign(const CampaignOptions& options) {
  fs::create_directories(options.corpus);
  // Beside the findings, so that an input survives even if this process does not.
  const auto artifact = [&](int worker) {
    return fs::absolute(options.findings) / fmt::format("unsorted-{}-{}.tosa", getpid(), worker);
  };
  fs::create_directories(options.findings);
  std::vector<std::future<ProcessResult>> workers;
  workers.reserve(options.workers);
  for (int worker = 0; worker < options.workers; ++worker) {
    workers.push_back(
        std::async(std::launch::async, run_worker, options, worker, artifact(worker)));
  }
  CampaignResult result;
  for (int worker = 0; worker < options.workers; ++worker) {
    const ProcessResult run = workers[worker].get();
    result.cases +=
        std::strtoll(after(run.output, "stat::number_of_executed_units:").c_str(), nullptr, 10);
    if (run.end == ProcessResult::End::Exited && run.code == 0) continue;
    if (!fs::exists(artifact(worker)))
      throw Error("{} stopped without a finding:\n{}", options.target.string(), run.output);
    const Finding finding = keep_finding(options.findings, read_file(artifact(worker)), run.output);
    fs::remove(artifact(worker));
    if (std::ranges::count(result.findings, finding.folder, &Finding::folder) == 0)
      result.findings.push_back(finding);
  }
  return result;
}

}  // namespace tosavec
