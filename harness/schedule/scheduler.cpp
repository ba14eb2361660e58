#include "tosavec/harness/schedule/scheduler.h"

#include <numeric>
#include <thread>

#include <algorithm>
#include "tosavec/core/context.h"
#include "tosavec/core/current_job.h"
#include "tosavec/core/error.h"
#include "tosavec/core/parallel.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/schedule/packs.h"

namespace tosavec {
namespace {

/// A batch holds several packs' worth where it is sorted by what its tests need.
constexpr size_t kMergedPacksInBatch = 4;

/// Of which this thread holds one, where for_each() has more threads than cores.
thread_local Slots* held_cores = nullptr;

/// Holds a copy of the implementation, and lets another thread compute meanwhile.
class Launching {
 public:
  explicit Launching(const Implementation& implementation)
      : copies_(implementation.copies()),
        cores_(implementation.capabilities().copies > 0 ? held_cores : nullptr) {
    if (cores_ != nullptr) cores_->unlock();
    copies_.lock();
  }
  Launching(const Launching&) = delete;
  ~Launching() {
    copies_.unlock();
    if (cores_ != nullptr) cores_->lock();
  }

 private:
  Slots& copies_;
  Slots* cores_;
};

/// The first of several runs of one test, unless a later one differs.
Outcome steady(Outcome first, const Outcome& later, size_t number) {
  if (!first.finished() || are_alike(first, later)) return first;
  if (later.status == Outcome::Status::Failed) return later;
  return Outcome::failed(Fault::Unsteady,
                         fmt::format("run {} of --repeat differs from the first", number + 1));
}

}  // namespace

struct Scheduler::Run {
  NeedRun& need;
  /// Its place among the needs of this round.
  size_t owner;
  Outcome outcome{};
  /// The owners of all runs of the launch that answered it, if that was a pack.
  std::vector<size_t> launched_with{};
};

Scheduler::Scheduler(Implementations implementations, size_t repeat)
    : implementations_(std::move(implementations)), repeat_(repeat) {
  for (const Implementation* implementation : implementations_)
    sides_.push_back(implementation->side());
}

size_t Scheduler::batch_size() const {
  size_t size = 1;
  for (const auto& [name, can] : sides_)
    size = std::max(size,
                    can.pack * (can.pack == 1 || can.keeps_tests_apart ? 1 : kMergedPacksInBatch));
  return size;
}

/// The one rule for a launch that goes wrong: the tests of which it says nothing go again, and in
/// halves if that is all of them.
void Scheduler::launch(const Implementation& implementation, std::vector<Run*> pack,
                       Memory& memory) {
  const bool merges = !implementation.capabilities().keeps_tests_apart;
  if (pack.size() > 1 && merges) {
    std::erase_if(pack, [&](Run* run) {
      const auto spoils = [&](const Subject& subject) { return memory.spoilers.contains(subject); };
      if (std::ranges::none_of(subjects_of(run->need.test.graph), spoils)) return false;
      launch(implementation, {run}, memory);
      return true;
    });
  }
  if (pack.empty()) return;
  NeedRun& first = pack.front()->need;
  std::vector<const TestCase*> tests;
  std::vector<size_t> owners;
  for (const Run* run : pack) {
    tests.push_back(&run->need.test);
    if (owners.empty() || owners.back() != run->owner) owners.push_back(run->owner);
  }
  Implementation::Answers answers(pack.size());
  try {
    const Launching held(implementation);
    if (stop_requested()) throw Stopped();
    if (pack.size() == 1) answers[0] = implementation.run(first.test, first.options);
    if (pack.size() > 1)
      answers = merges ? run_merged(implementation, tests, first.options.device)
                       : implementation.run_pack(tests, first.options.device);
  } catch (const CannotStart&) {
    throw;
  } catch (const std::exception&) {
    if (pack.size() == 1) first.error = std::current_exception();
  }

  std::vector<Run*> left;
  for (size_t i = 0; i < pack.size(); ++i) {
    if (!answers[i]) left.push_back(pack[i]);
    if (answers[i]) pack[i]->outcome = std::move(*answers[i]);
    if (answers[i] && owners.size() > 1) pack[i]->launched_with = owners;
  }
  if (pack.size() == 1) {
    if (!merges || implementation.capabilities().pack == 1 || !first.test.expected.valid()) return;
    const Subject subject = subject_of(first.test.graph);
    if (pack[0]->outcome.is_valid()) memory.spoilers.erase(subject);
    if (!pack[0]->outcome.is_valid()) memory.spoilers.insert(subject);
    return;
  }
  const auto middle = left.begin() + (left.size() == pack.size() ? std::ssize(left) / 2 : 0);
  launch(implementation, {left.begin(), middle}, memory);
  launch(implementation, {middle, left.end()}, memory);
}

void Scheduler::answer(std::span<NeedRun* const> needs, std::span<std::vector<size_t>> companions,
                       Memory& memory) const {
  std::vector<Run> runs;
  for (size_t i = 0; i < needs.size(); ++i) {
    if (needs[i] == nullptr) continue;
    const bool is_once =
        needs[i]->options.observe || sides_[needs[i]->side].capabilities.is_reference;
    for (size_t time = 0; time < (is_once ? 1 : repeat_); ++time) runs.push_back({*needs[i], i});
  }
  std::vector<std::vector<Run*>> packs;
  std::vector<size_t> open;
  for (Run& run : runs) {
    const NeedRun& need = run.need;
    const Capabilities& can = sides_[need.side].capabilities;
    if (runs.size() == 1 || (needs.size() == 1 && !can.keeps_tests_apart) ||
        !can_be_packed(need.test, need.options.device, can)) {
      packs.push_back({&run});
      continue;
    }
    auto place = std::ranges::find_if(open, [&](size_t index) {
      const NeedRun& first = packs[index].front()->need;
      return first.side == need.side && packs[index].size() < can.pack * repeat_ &&
             first.options.device.level == need.options.device.level &&
             may_share_pack(first.test.graph, need.test.graph, can);
    });
    if (place == open.end()) {
      place = open.insert(place, packs.size());
      packs.emplace_back();
    }
    packs[*place].push_back(&run);
  }
  for (const std::vector<Run*>& pack : packs)
    launch(*implementations_[pack.front()->need.side], pack, memory);

  for (size_t i = 0, time = 0; i < runs.size(); ++i) {
    Run& run = runs[i];
    time = i > 0 && runs[i - 1].owner == run.owner ? time + 1 : 0;
    run.need.answer =
        time == 0 ? std::move(run.outcome) : steady(std::move(run.need.answer), run.outcome, time);
    if (companions[run.owner].empty()) companions[run.owner] = std::move(run.launched_with);
  }
}

Assessment Scheduler::judge_alone(Judging<Assessment> work) const {
  Memory memory;
  std::vector<size_t> none;
  while (NeedRun* need = work.advance()) answer({&need, 1}, {&none, 1}, memory);
  return work.result();
}

Assessment Scheduler::diff(const TestCase& test, const Device& device,
                           const JudgeOptions& options) const {
  return judge_alone(judge_both(test, sides_, device, options));
}

std::vector<Scheduler::Judged> Scheduler::judge_together(const std::vector<size_t>& tests,
                                                         const Start& start, bool is_again,
                                                         Memory& memory) const {
  std::vector<Judging<Assessment>> judges;
  for (const size_t test : tests) judges.push_back(start(test, is_again));
  std::vector<NeedRun*> needs(tests.size());
  std::vector<std::vector<size_t>> companions(tests.size());
  while (true) {
    std::ranges::transform(judges, needs.begin(), &Judging<Assessment>::advance);
    if (std::ranges::count(needs, nullptr) == std::ssize(needs)) break;
    answer(needs, companions, memory);
  }
  std::vector<Judged> all(tests.size());
  for (size_t i = 0; i < tests.size(); ++i) {
    try {
      all[i].assessment = judges[i].result();
    } catch (const std::exception&) {
      all[i].error = std::current_exception();
    }
    for (const size_t place : companions[i]) all[i].pack.push_back(tests[place]);
  }
  return all;
}

void Scheduler::confirm(size_t test, Judged& judged, const Start& start, Memory& memory) const {
  std::vector<size_t> pack = std::exchange(judged.pack, {});
  const Cause cause = judged.assessment.cause.root();
  if (pack.empty() || !judged.assessment.failed() || memory.confirmed.contains(cause)) return;
  Judged alone = judge_together({test}, start, true, memory).front();
  if (alone.error || alone.assessment.failed()) {
    // A peer is slow to start, and has thousands of failures of a few causes.
    const bool has_peer =
        std::ranges::any_of(sides_, [](const Side& side) { return side.capabilities.is_peer; });
    if (has_peer && alone.assessment.cause.root() == cause) memory.confirmed.insert(cause);
    judged = std::move(alone);
    return;
  }
  // Most often it takes only the test before.
  if (const auto place = std::ranges::find(pack, test); place != pack.begin() && pack.size() > 2) {
    const std::vector pair{*(place - 1), test};
    if (judge_together(pair, start, true, memory).back().assessment.cause.root() == cause)
      pack = pair;
  }
  judged.assessment.cause.only_in_pack = true;
  judged.pack = std::move(pack);
}

std::vector<Scheduler::Judged> Scheduler::judge_batch(size_t count, const Start& start,
                                                      Memory& memory) const {
  std::vector<size_t> tests(count);
  std::iota(tests.begin(), tests.end(), 0);
  std::vector<Judged> all = judge_together(tests, start, false, memory);
  for (const size_t test : tests) confirm(test, all[test], start, memory);
  return all;
}

void Scheduler::for_each(size_t count, const std::function<void(size_t)>& body) const {
  // Taken in turn, so that a run which is cut short has done the first.
  std::atomic<size_t> next = 0;
  size_t copies = 0;
  for (const Side& side : sides_) copies += side.capabilities.copies;
  if (copies == 0) {
    return parallel_for(static_cast<int64_t>(count), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) body(next++);
    });
  }

  Slots cores(thread_limit());
  std::atomic<bool> failed = false;
  std::exception_ptr first_failure;
  CurrentJob job = current_job;
  const Context outer = job.context != nullptr ? *job.context : Context();
  Context alone = outer;
  alone.threads = 1;
  alone.should_stop = [&] { return failed || outer.stop_requested(); };
  job.context = &alone;
  const auto work = [&] {
    const JobScope scope(job);
    held_cores = &cores;
    for (size_t index = next++; index < count && !failed; index = next++) {
      const std::scoped_lock core(cores);
      try {
        body(index);
      } catch (...) {
        if (!failed.exchange(true)) first_failure = std::current_exception();
      }
    }
  };
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(count, thread_limit() + copies)) threads.emplace_back(work);
  threads.clear();
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace tosavec
