#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tosavec/core/context.h"
#include "tosavec/core/formats/files.h"
#include "tosavec/fuzz/findings.h"
#include "tosavec/fuzz/worker_protocol.h"

namespace tosavec {

struct CampaignResult {
  int64_t cases = 0;
  std::vector<Finding> findings;
  int64_t valid = 0;
  /// That an implementation does not support.
  int64_t skipped = 0;
  /// The operators and type rows that have run.
  std::set<std::string> rows{};
  double seconds = 0;
  /// When the first failure was met, and after how many cases.
  std::optional<std::pair<double, int64_t>> first_failure{};
};

struct CampaignOptions {
  /// The differential libFuzzer target. If empty, the workers are threads of this process.
  Path target;
  /// Read and added to.
  Path corpus;
  /// Only read; may be empty.
  Path seed_corpus;
  Path findings;
  std::chrono::seconds time{60};
  int workers = 1;
  /// 0 leaves it to chance.
  uint64_t seed = 0;
  std::vector<std::string> ops;
  /// Empty stands for the executor, on each target in turn.
  std::string a;
  std::string b = "oracle";
  /// One of fuzz_case_names().
  std::string cases = "all";
  /// The one version to draw. If empty, several for the built-in implementations and 1.0 for
  /// others.
  std::string spec{};
  /// A limit on copies is one on workers too, and findings are then sorted when those have ended.
  ImplementationOptions implementations{};
  DeviceOptions device{};
  /// What `diff` needs to run a finding as the campaign did.
  std::vector<std::string> replay_options{};
  /// For one finding.
  std::chrono::seconds reduce_time{10};
  bool stop_at_first = false;
  /// Called a few times a second.
  std::function<void(const CampaignResult&)> on_progress{};
};

/// Runs until the time is up or it is asked to stop. It also takes up the failures that an earlier
/// campaign was killed before it could sort.
CampaignResult run_campaign(const CampaignOptions& options, const Context& context = {});

/// Removes the entries that add no coverage, and returns how many there were and how many are left.
std::pair<size_t, size_t> minimize_corpus(const CampaignOptions& options);

}  // namespace tosavec
