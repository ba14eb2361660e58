// A compiler spends most of a small test's time on starting. So several tests go to it at
// once: each by itself if it can keep them apart, or else as one graph in which they share nothing.

#pragma once

#include <map>
#include <mutex>
#include <set>
#include <span>

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/judge_options.h"
#include "tosavec/harness/test_loop.h"

namespace tosavec {

/// True for a valid test of one block without variables.
bool can_be_packed(const TestCase& test, const Device& device);

/// As that, but one that keeps tests apart also takes control flow and illegal graphs.
bool can_be_packed(const TestCase& test, const Device& device, const Abilities& abilities);

/// What one implementation made of the tests that went to it in packs.
class Packs {
 public:
  explicit Packs(const Implementation& implementation) : implementation_(implementation) {}

  /// How many tests run_ahead() should get at a time; 0 if the implementation takes no packs.
  [[nodiscard]] size_t batch_size() const;

  /// Runs those that can be packed, and then again with their intermediates exposed, if their
  /// results are wrong. May be called from several threads.
  void run_ahead(std::span<const TestJob> jobs);

  /// Calls `assess` with an implementation that answers this test from its pack, if it was in one.
  /// A failure is assessed again alone, until one of its cause has replayed so.
  Assessment assess(const TestJob& job,
                    const std::function<Assessment(const Implementation&)>& assess);

  /// A test, and once it has run, its outcome.
  struct Run {
    const TestCase* test = nullptr;
    Device device;
    Outcome outcome{};
    bool was_alone = false;
  };

 private:
  struct Answers {
    Run plain;
    /// With the intermediates among the outputs, which are these.
    ValueIds exposed{};
    Outcome with_exposed{};
  };

  /// How the tests that held an operator and type row have ended.
  struct Record {
    int64_t gave_results = 0;
    int64_t gave_none = 0;
  };

  void run_all(std::vector<Run>& runs);
  void run_apart(const std::vector<Run*>& pack) const;
  void run_as_one_graph(std::vector<Run*> pack);
  void run_alone(Run& run);
  void note_end(const Graph& graph, bool gave_results);
  [[nodiscard]] bool is_likely_to_spoil(const Graph& graph);

  const Implementation& implementation_;
  /// Guards the rest.
  std::mutex mutex_;
  /// By TestJob::number.
  std::map<size_t, Answers> answers_;
  std::map<Subject, Record> records_;
  /// The causes of failures in packs that have come again alone.
  std::set<std::string> replayed_;
};

/// diff(), with packs for each of the two that takes them. The members are as in Packs.
class PackedDiff {
 public:
  PackedDiff(const Implementation& a, const Implementation& b) : a_(a), b_(b) {}

  [[nodiscard]] size_t batch_size() const;
  void run_ahead(std::span<const TestJob> jobs);
  Assessment assess(const TestJob& job, const JudgeOptions& options = {});

 private:
  Packs a_;
  Packs b_;
};

}  // namespace tosavec
