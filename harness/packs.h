// A compiler spends most of a small test's time on starting. So several tests go to it as one
// graph, in which they stand side by side and share nothing.

#pragma once

#include <map>
#include <mutex>
#include <span>

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/judge_options.h"
#include "tosavec/harness/test_loop.h"

namespace tosavec {

/// True for a valid test of one block without variables.
bool can_be_packed(const TestCase& test, const Device& device);

/// What one implementation made of the tests that went to it in packs.
class Packs {
 public:
  explicit Packs(const Implementation& implementation) : implementation_(implementation) {}

  /// How many tests run_ahead() should get at a time; 0 if the implementation takes no packs.
  [[nodiscard]] size_t batch_size() const;

  /// Runs those that can be packed. A pack that gives no results is halved, and a test that is left
  /// alone is not run. May be called from several threads.
  void run_ahead(std::span<const TestJob> jobs);

  /// Calls `assess` with an implementation that answers this test from its pack, if it was in one.
  /// A test that does not pass so is assessed again alone, so that its failure replays.
  Assessment assess(const TestJob& job,
                    const std::function<Assessment(const Implementation&)>& assess);

 private:
  void run_pack(std::span<const TestJob* const> jobs);

  const Implementation& implementation_;
  std::mutex mutex_;
  /// By TestJob::number.
  std::map<size_t, Outcome> outcomes_;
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
