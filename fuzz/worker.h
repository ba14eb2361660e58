#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <set>
#include <span>

#include "tosavec/fuzz/fuzz_input.h"
#include "tosavec/fuzz/worker_protocol.h"
#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/assessment.h"
#include "tosavec/harness/packs.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec {

/// What a differential libFuzzer target does with an input.
class Worker {
 public:
  /// Takes a line of news for the campaign.
  using Listener = std::function<void(std::string_view)>;

  /// Each operator, type row and rule that it meets sets a byte of `coverage`. Without a
  /// `listener`, its news goes to standard error.
  Worker(WorkerSettings settings, std::span<uint8_t> coverage, Listener listener = {});
  Worker(const Worker&) = delete;
  ~Worker();

  [[nodiscard]] const FuzzScope& scope() const { return scope_; }

  void test(const std::string& bytes);

  /// Tells the campaign how many cases have run since the last time.
  void report_counts();

 private:
  /// Cases that wait to go to a compiler in packs.
  struct Batch {
    std::vector<std::string> inputs;
    std::vector<StoredTest> tests;
    /// It doubles each time, so that a short campaign has results too.
    size_t size = 1;
  };

  const Implementation& implementation(const std::string& name);
  void add_to_batch(const std::string& first, const std::string& bytes, TestCase test);
  void note(const std::string& bytes, const Graph& graph, const Assessment& assessment);
  void tell(std::string_view marker, const std::string& news) const;
  void report_new_rows(const Graph& graph);
  void cover(const Graph& graph, const Verdict& verdict);
  void keep(const std::string& bytes, const Graph& graph, const Assessment& failure);

  WorkerSettings settings_;
  std::span<uint8_t> coverage_;
  Listener listener_;
  FuzzScope scope_;
  std::map<std::string, std::unique_ptr<Implementation>> implementations_;
  /// By the name of the first implementation.
  std::map<std::string, Batch> batches_;
  std::map<std::string, PackedDiff> packs_;
  std::set<const void*> rows_;
  /// By subject and symptom, the file that holds the first input to fail so.
  std::map<std::pair<std::vector<Subject>, std::string>, std::string> failures_;
  int64_t cases_ = 0;
  int64_t valid_ = 0;
  int64_t skipped_ = 0;
  std::chrono::steady_clock::time_point next_report_;
};

}  // namespace tosavec
