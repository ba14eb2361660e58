#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tosavec/core/context.h"
#include "tosavec/core/formats/files.h"
#include "tosavec/fuzz/campaign/findings.h"
#include "tosavec/fuzz/campaign/worker_protocol.h"
#include "tosavec/harness/reports/report.h"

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
  WorkerSettings settings;
  /// The differential libFuzzer target. If empty, the workers are threads of this process.
  Path target{};
  /// Only read, and only where no program has to run it; may be missing.
  Path seed_corpus{};
  /// Called a few times a second.
  std::function<void(const CampaignResult&)> on_progress{};
};

/// Runs until the time is up or it is asked to stop. It also takes up the failures that an earlier
/// campaign was killed before it could sort.
CampaignResult run_campaign(const CampaignOptions& options);

Json to_json(const CampaignResult& result, const Request& request);
/// Incomplete if under half of its cases were judged. Throws Error if no case was drawn.
ExitStatus status_of(const CampaignResult& result, const Request& request);

/// The libFuzzer target with its flags.
std::vector<std::string> target_arguments(const CampaignOptions& options);

/// Removes the entries that pass and add no coverage, and returns how many there were and how many
/// are left.
std::pair<size_t, size_t> minimize_corpus(const CampaignOptions& options);

}  // namespace tosavec
