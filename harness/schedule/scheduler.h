#pragma once

#include <set>

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/assessment.h"
#include "tosavec/harness/judge/judge_options.h"
#include "tosavec/harness/judge/judging.h"

// The only place where the judge and the implementations meet. It advances the judges of a batch of
// tests side by side, and answers the runs that they need in as few launches as it may. What goes
// into a launch follows from the order of the tests alone, and never from threads or timing.

namespace tosavec {

using Implementations = std::vector<const Implementation*>;

class Scheduler {
 public:
  /// Each run is made `repeat` times, and must give the same each time.
  explicit Scheduler(Implementations implementations, size_t repeat = 1);

  [[nodiscard]] const Implementations& implementations() const { return implementations_; }
  [[nodiscard]] const std::vector<Side>& sides() const { return sides_; }
  /// How many tests judge_batch() should get at a time; 1 if no implementation takes packs.
  [[nodiscard]] size_t batch_size() const;

  /// With a launch for each run.
  [[nodiscard]] Assessment judge_alone(Judging<Assessment> work) const;
  /// judge_both() so.
  [[nodiscard]] Assessment diff(const TestCase& test, const Device& device = {},
                                const JudgeOptions& options = {}) const;

  /// Starts the judge of a test, by its place in the batch. `is_again` if that has judged it
  /// before.
  using Start = std::function<Judging<Assessment>(size_t test, bool is_again)>;

  struct Judged {
    Assessment assessment;
    /// What the judge, or a run for it, threw.
    std::exception_ptr error{};
    /// The tests, this one among them, beside which it fails though it passes alone.
    std::vector<size_t> pack{};
  };

  /// What earlier launches have shown, which saves later ones. A report's batches each have their
  /// own, so that none depends on another.
  struct Memory {
    /// Operators and type rows that gave no results alone, and would spoil a merged graph.
    std::set<Subject> spoilers;
    /// A peer's failures in packs that have come again alone.
    std::set<Cause> confirmed;
  };

  /// A failure in a pack is judged again alone.
  [[nodiscard]] std::vector<Judged> judge_batch(size_t count, const Start& start,
                                                Memory& memory) const;

  /// Calls `body` for each index, starting them in order. Up to thread_limit() calls compute at
  /// once, and more wait within implementations that have copies: one board needs several threads
  /// to keep it busy, and 64 licences need no more than there are cores.
  void for_each(size_t count, const std::function<void(size_t)>& body) const;

 private:
  struct Run;

  [[nodiscard]] std::vector<Judged> judge_together(const std::vector<size_t>& tests,
                                                   const Start& start, bool is_again,
                                                   Memory& memory) const;
  void confirm(size_t test, Judged& judged, const Start& start, Memory& memory) const;
  void answer(std::span<NeedRun* const> needs, std::span<std::vector<size_t>> companions,
              Memory& memory) const;
  static void launch(const Implementation& implementation, std::vector<Run*> pack, Memory& memory);

  Implementations implementations_;
  std::vector<Side> sides_;
  size_t repeat_;
};

}  // namespace tosavec
