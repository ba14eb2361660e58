#include "tosavec/harness/packs.h"

#include <algorithm>

#include "tosavec/core/validate.h"
#include "tosavec/harness/judge/compare.h"

namespace tosavec {
namespace {

/// A batch holds several packs' worth, as it is sorted by what its tests need.
constexpr size_t kPacksInBatch = 4;

/// Tests that need one extension go together, so that a lack of it spoils only their pack.
bool may_share_pack(const TestJob& a, const TestJob& b) {
  const auto extensions = [](const TestJob& job) {
    return needed_features(job.test.graph) & feature::kExtensions;
  };
  return a.test.graph.version == b.test.graph.version && a.device.level == b.device.level &&
         extensions(a) == extensions(b);
}

void add_to_pack(TestCase& pack, const TestCase& test) {
  Block& block = pack.graph.main();
  const Block& added = test.graph.main();
  const size_t first = block.values.size();
  const auto moved = [&](ValueIds ids) {
    for (ValueId& id : ids) id += first;
    return ids;
  };
  for (Value value : added.values) {
    value.name = fmt::format("t{}", block.values.size());
    block.add_value(std::move(value));
  }
  for (Operator node : added.operators) {
    node.inputs = moved(node.inputs);
    node.outputs = moved(node.outputs);
    block.operators.push_back(std::move(node));
  }
  std::ranges::copy(moved(added.inputs), std::back_inserter(block.inputs));
  std::ranges::copy(moved(added.outputs), std::back_inserter(block.outputs));
  std::ranges::copy(test.inputs, std::back_inserter(pack.inputs));
}

/// Gives a known outcome for one test, and runs any other.
class Answered : public Implementation {
 public:
  Answered(const Implementation& inner, const TestCase& test, Outcome outcome)
      : inner_(inner), test_(test), outcome_(std::move(outcome)) {
    abilities = inner.abilities;
  }

  [[nodiscard]] std::string name() const override { return inner_.name(); }
  [[nodiscard]] ImplementationKind kind() const override { return inner_.kind(); }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    return &test == &test_ ? outcome_ : inner_.run(test, options);
  }

 private:
  const Implementation& inner_;
  const TestCase& test_;
  Outcome outcome_;
};

}  // namespace

bool can_be_packed(const TestCase& test, const Device& device) {
  const Graph& graph = test.graph;
  const auto is_variable = [](const Value& value) { return !value.variable.empty(); };
  return test.expected.valid() && graph.blocks.size() == 1 &&
         std::ranges::none_of(graph.main().values, is_variable) && validate(graph, device).valid();
}

size_t Packs::batch_size() const {
  const size_t most = implementation_.abilities.pack;
  return most > 1 ? most * kPacksInBatch : 0;
}

void Packs::run_ahead(std::span<const TestJob> jobs) {
  if (batch_size() == 0) return;
  std::vector<std::vector<const TestJob*>> packs;
  for (const TestJob& job : jobs) {
    if (!can_be_packed(job.test, job.device)) continue;
    const auto open = std::ranges::find_if(packs, [&](const std::vector<const TestJob*>& pack) {
      return pack.size() < implementation_.abilities.pack && may_share_pack(*pack.front(), job);
    });
    (open != packs.end() ? *open : packs.emplace_back()).push_back(&job);
  }
  for (const std::vector<const TestJob*>& pack : packs) run_pack(pack);
}

void Packs::run_pack(std::span<const TestJob* const> jobs) {
  if (jobs.size() < 2) return;
  check_stop();
  TestCase pack{.name = "pack", .graph = {jobs.front()->test.graph.version}};
  for (const TestJob* job : jobs) add_to_pack(pack, job->test);
  const Outcome outcome = implementation_.run(pack, {jobs.front()->device});
  const size_t wanted =
      implementation_.abilities.compiles_only ? 0 : pack.graph.main().outputs.size();
  if (outcome.status != Outcome::Status::Finished || !outcome.verdict.valid() ||
      outcome.outputs.size() != wanted) {
    // So few take no more launches alone.
    constexpr size_t kTooFewToHalve = 4;
    if (jobs.size() <= kTooFewToHalve) return;
    run_pack(jobs.first(jobs.size() / 2));
    return run_pack(jobs.subspan(jobs.size() / 2));
  }

  const std::scoped_lock lock(mutex_);
  auto next = outcome.outputs.begin();
  for (const TestJob* job : jobs) {
    const int64_t count = wanted == 0 ? 0 : std::ssize(job->test.graph.main().outputs);
    outcomes_[job->number].outputs.assign(next, next + count);
    next += count;
  }
}

Assessment Packs::assess(const TestJob& job,
                         const std::function<Assessment(const Implementation&)>& assess) {
  std::unique_lock lock(mutex_);
  auto known = outcomes_.extract(job.number);
  lock.unlock();
  if (!known) return assess(implementation_);

  Assessment packed = assess(Answered(implementation_, job.test, std::move(known.mapped())));
  if (packed.passed()) return packed;
  Assessment alone = assess(implementation_);
  if (!alone.passed() || !packed.failed()) return alone;
  packed.cause = "only in a pack: " + packed.cause;
  packed.reason += ". It passes alone, and fails beside the other tests of its pack (--pack)";
  return packed;
}

size_t PackedDiff::batch_size() const { return std::max(a_.batch_size(), b_.batch_size()); }

void PackedDiff::run_ahead(std::span<const TestJob> jobs) {
  a_.run_ahead(jobs);
  b_.run_ahead(jobs);
}

Assessment PackedDiff::assess(const TestJob& job, const JudgeOptions& options) {
  return a_.assess(job, [&](const Implementation& a) {
    return b_.assess(
        job, [&](const Implementation& b) { return diff(job.test, a, b, job.device, options); });
  });
}

}  // namespace tosavec
