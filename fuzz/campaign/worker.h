#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <set>
#include <span>

#include "tosavec/fuzz/campaign/worker_protocol.h"
#include "tosavec/fuzz/cases/fuzz_input.h"
#include "tosavec/harness/schedule/scheduler.h"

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
  /// The second implementation with one of the first's variations.
  struct Pair {
    std::unique_ptr<Implementation> first;
    Scheduler scheduler;
    Scheduler::Memory memory{};
    /// Cases that wait to go to a program in packs.
    std::vector<std::pair<std::string, TestCase>> batch{};
    /// It doubles each time, so that a short campaign has results too.
    size_t batch_size = 1;
  };

  Pair& pair_for(const std::string& bytes);
  void judge_batch(Pair& pair);
  void note(const std::string& bytes, const Graph& graph, const Assessment& assessment);
  void tell(std::string_view marker, const std::string& news) const;
  void report_new_rows(const Graph& graph);
  void cover(const Graph& graph, const Verdict& verdict);
  void keep(const std::string& bytes, const Graph& graph, const Assessment& failure);

  WorkerSettings settings_;
  std::span<uint8_t> coverage_;
  Listener listener_;
  FuzzScope scope_;
  std::unique_ptr<Implementation> second_;
  /// By the name of the first implementation.
  std::map<std::string, Pair> pairs_;
  /// Empty if a failure is to end the process.
  Path findings_;
  std::set<const void*> rows_;
  /// By the operators and the cause without its own, the file that holds the first input to fail
  /// so.
  std::map<std::pair<std::vector<Subject>, Cause>, std::string> failures_;
  int64_t cases_ = 0;
  int64_t valid_ = 0;
  int64_t skipped_ = 0;
  std::chrono::steady_clock::time_point next_report_;
};

}  // namespace tosavec
