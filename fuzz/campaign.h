#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "tosavec/core/formats/files.h"

namespace tosavec {

/// How a campaign tells its libFuzzer target what to do.
inline constexpr const char* kOpsVariable = "TOSAVEC_FUZZ_OPS";
inline constexpr const char* kFirstVariable = "TOSAVEC_FUZZ_A";
inline constexpr const char* kSecondVariable = "TOSAVEC_FUZZ_B";
/// Starts the line on which the target says what it found.
inline constexpr std::string_view kFindingMarker = "tosavec found: ";

struct CampaignOptions {
  /// The differential libFuzzer target.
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
};

struct Finding {
  /// An ordinary test folder, with the target's last output beside the test.
  Path folder;
  std::string reason;
};

struct CampaignResult {
  int64_t cases = 0;
  std::vector<Finding> findings;
};

/// Each worker stops at its first finding, or when the time is up.
CampaignResult run_campaign(const CampaignOptions& options);

}  // namespace tosavec
