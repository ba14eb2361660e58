#pragma once

#include <mutex>

#include "tosavec/harness/judge/assessment.h"
#include "tosavec/harness/suites/write_suite.h"

namespace tosavec {

/// The oracle's judgement of what a test expects.
Assessment confirm_expectations(const TestCase& test, const Device& device);

/// The folder of a suite that is being written. From its first test until finish(), it is marked
/// as unfinished.
class SuiteFolder {
 public:
  explicit SuiteFolder(const SuiteRequest& request) : request_(request) {}

  /// Before the first test, if they are known: the paths of the tests of all shards, and whether
  /// they are a budget's, best first.
  void plan(const std::vector<std::string>& paths, bool is_ordered);

  /// May be called from several threads. Returns false if these very files were there already.
  /// With `shares_weights`, large constants go to files that all tests of the suite read.
  bool write(const TestCase& test, const Path& path, const std::string& graph_stem, Json origin,
             bool shares_weights = false);
  /// For a test that was not planned, and that another shard writes.
  void list(const Path& path);
  /// A suite that lacks a test, because the oracle disagreed, stays unfinished.
  void finish(const SuiteResult& result) const;

 private:
  [[nodiscard]] std::string part() const;
  /// Gives FileOptions::constant_files, and notes their checksums in `origin`.
  std::map<std::string, std::string> store_weights(const Graph& graph, const Path& test,
                                                   Json& origin) const;

  const SuiteRequest& request_;
  Json record_ = request_.run_record;
  bool is_planned_ = false;
  std::once_flag begun_;
  std::mutex mutex_;
  std::set<std::string> paths_;
};

}  // namespace tosavec
