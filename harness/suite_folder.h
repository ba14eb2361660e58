#pragma once

#include <mutex>
#include <string>

#include "tosavec/harness/judge/assessment.h"
#include "tosavec/harness/write_suite.h"

namespace tosavec {

/// The oracle's judgement of what a test expects.
Assessment confirm_expectations(const TestCase& test, const Device& device);

/// The folder of a suite that is being written. From its first test until finish(), it is marked
/// as unfinished.
class SuiteFolder {
 public:
  /// Both must outlive it. `run_record` goes into the suite's manifest with the first test.
  SuiteFolder(const SuiteRequest& request, const Json& run_record)
      : request_(request), run_record_(run_record) {}

  /// May be called from several threads. Returns false if these very files were there already.
  bool write(const TestCase& test, const Path& path, const std::string& graph_stem,
             const Json& origin);

  /// A suite that lacks a test, because the oracle disagreed, stays unfinished.
  void finish(const SuiteResult& result) const;

 private:
  [[nodiscard]] Json job() const;

  const SuiteRequest& request_;
  const Json& run_record_;
  std::once_flag begun_;
};

}  // namespace tosavec
