#include "tosavec/harness/packs.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/graph_edits.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/intermediates.h"

namespace tosavec {
namespace {

/// A batch holds several packs' worth, as it is sorted by what its tests need.
constexpr size_t kPacksInBatch = 4;
constexpr size_t kLeastBatch = 384;

/// Halving a pack costs about as much as this many launches of one test.
constexpr int64_t kLaunchesToHalve = 4;

/// Tests that need one extension go together, so that a lack of it spoils only their pack.
bool may_share_graph(const Graph& a, const Graph& b) {
  const auto extensions = [](const Graph& graph) {
    return needed_features(graph) & feature::kExtensions;
  };
  return a.version == b.version && extensions(a) == extensions(b);
}

bool has_variables(const Graph& graph) {
  return std::ranges::any_of(graph.blocks, [](const Block& block) {
    return std::ranges::any_of(block.values,
                               [](const Value& value) { return !value.variable.empty(); });
  });
}

bool has_results(const Outcome& outcome) {
  return outcome.status == Outcome::Status::Finished && outcome.verdict.valid();
}

/// Whether the judge will ask for the intermediates of this run.
bool needs_look_inside(const Packs::Run& run) {
  const TestCase& test = *run.test;
  const Tensors& outputs = run.outcome.outputs;
  if (outputs.empty() || operator_count(test.graph) < 2 ||
      std::ranges::equal(outputs, test.expected_outputs, same_values))
    return false;
  try {
    return !verify_results(test, results_of(test.graph, outputs), run.device).passed();
  } catch (const Error&) {
    // The test's own turn reports it.
    return false;
  }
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

/// Gives the outcomes that are known, and runs any other test.
class Answered : public Implementation {
 public:
  using Lookup = std::function<const Outcome*(const TestCase&)>;

  Answered(const Implementation& inner, Lookup known) : inner_(inner), known_(std::move(known)) {
    abilities = inner.abilities;
  }

  [[nodiscard]] std::string name() const override { return inner_.name(); }
  [[nodiscard]] ImplementationKind kind() const override { return inner_.kind(); }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const Outcome* outcome = known_(test);
    return outcome != nullptr ? *outcome : inner_.run(test, options);
  }

 private:
  const Implementation& inner_;
  Lookup known_;
};

}  // namespace

bool can_be_packed(const TestCase& test, const Device& device) {
  const Graph& graph = test.graph;
  return test.expected.valid() && graph.blocks.size() == 1 && !has_variables(graph) &&
         validate(graph, device).valid();
}

bool can_be_packed(const TestCase& test, const Device& device, const Abilities& abilities) {
  if (!abilities.keeps_tests_apart) return can_be_packed(test, device);
  // A legal graph on unpredictable data may write into the memory of others.
  return !has_variables(test.graph) &&
         (test.expected.valid() || !validate(test.graph, device).valid());
}

size_t Packs::batch_size() const {
  const size_t most = implementation_.abilities.pack;
  return most > 1 ? std::max(most * kPacksInBatch, kLeastBatch) : 0;
}

void Packs::run_ahead(std::span<const TestJob> jobs) {
  if (batch_size() == 0) return;
  std::vector<Run> runs;
  std::vector<size_t> numbers;
  for (const TestJob& job : jobs) {
    if (!can_be_packed(job.test, job.device, implementation_.abilities)) continue;
    runs.push_back({&job.test, job.device});
    numbers.push_back(job.number);
  }
  run_all(runs);

  std::map<size_t, TestCase> opened;
  std::vector<Run> reruns;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (!needs_look_inside(runs[i])) continue;
    TestCase test = with_intermediates_exposed(*runs[i].test);
    if (test.graph.main().outputs.size() == runs[i].outcome.outputs.size()) continue;
    reruns.push_back({&(opened[i] = std::move(test)), runs[i].device});
  }
  run_all(reruns);

  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i < runs.size(); ++i) answers_[numbers[i]] = Answers{std::move(runs[i])};
  auto rerun = reruns.begin();
  for (const auto& [index, test] : opened) {
    answers_[numbers[index]].exposed = test.graph.main().outputs;
    answers_[numbers[index]].with_exposed = std::move(rerun++->outcome);
  }
}

void Packs::run_all(std::vector<Run>& runs) {
  const Abilities& abilities = implementation_.abilities;
  std::vector<std::vector<Run*>> packs;
  for (Run& run : runs) {
    const auto open = std::ranges::find_if(packs, [&](const std::vector<Run*>& pack) {
      const Run& first = *pack.front();
      return pack.size() < abilities.pack && first.device.level == run.device.level &&
             (abilities.keeps_tests_apart || may_share_graph(first.test->graph, run.test->graph));
    });
    (open != packs.end() ? *open : packs.emplace_back()).push_back(&run);
  }
  for (const std::vector<Run*>& pack : packs) {
    if (abilities.keeps_tests_apart) {
      run_apart(pack);
    } else {
      run_as_one_graph(pack);
    }
  }
}

void Packs::run_apart(const std::vector<Run*>& pack) const {
  check_stop();
  std::vector<const TestCase*> tests;
  tests.reserve(pack.size());
  for (const Run* run : pack) tests.push_back(run->test);
  std::vector<Outcome> outcomes = implementation_.run_apart(tests, {pack.front()->device});
  for (size_t i = 0; i < pack.size(); ++i) {
    pack[i]->outcome = std::move(outcomes.at(i));
    pack[i]->was_alone = pack.size() == 1;
  }
}

void Packs::run_as_one_graph(std::vector<Run*> pack) {
  for (Run* run : pack) {
    if (pack.size() == 1 || is_likely_to_spoil(run->test->graph)) run_alone(*run);
  }
  std::erase_if(pack, [](const Run* run) { return run->was_alone; });
  if (pack.empty()) return;
  if (pack.size() == 1) return run_alone(*pack.front());

  check_stop();
  TestCase joined{.name = "pack", .graph = {pack.front()->test->graph.version}};
  for (const Run* run : pack) add_to_pack(joined, *run->test);
  const Outcome outcome = implementation_.run(joined, {pack.front()->device});
  const size_t wanted =
      implementation_.abilities.compiles_only ? 0 : joined.graph.main().outputs.size();
  if (!has_results(outcome) || outcome.outputs.size() != wanted) {
    const auto middle = pack.begin() + std::ssize(pack) / 2;
    run_as_one_graph({pack.begin(), middle});
    return run_as_one_graph({middle, pack.end()});
  }

  auto next = outcome.outputs.begin();
  for (Run* run : pack) {
    const int64_t count = wanted == 0 ? 0 : std::ssize(run->test->graph.main().outputs);
    run->outcome.outputs.assign(next, next + count);
    next += count;
    note_end(run->test->graph, true);
  }
}

void Packs::run_alone(Run& run) {
  check_stop();
  run.outcome = implementation_.run(*run.test, {run.device});
  run.was_alone = true;
  note_end(run.test->graph, has_results(run.outcome));
}

void Packs::note_end(const Graph& graph, bool gave_results) {
  const std::vector<Subject> subjects = subjects_of(graph);
  const std::scoped_lock lock(mutex_);
  int64_t fewest = INT64_MAX;
  for (const Subject& subject : subjects) fewest = std::min(fewest, records_[subject].gave_results);
  for (const Subject& subject : subjects) {
    Record& record = records_[subject];
    if (gave_results) ++record.gave_results;
    // The blame goes to those that have least to show.
    if (!gave_results && record.gave_results == fewest) ++record.gave_none;
  }
}

bool Packs::is_likely_to_spoil(const Graph& graph) {
  const std::vector<Subject> subjects = subjects_of(graph);
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(subjects, [&](const Subject& subject) {
    const Record& record = records_[subject];
    return kLaunchesToHalve * record.gave_none > record.gave_results;
  });
}

Assessment Packs::assess(const TestJob& job,
                         const std::function<Assessment(const Implementation&)>& assess) {
  std::unique_lock lock(mutex_);
  const auto known = answers_.extract(job.number);
  lock.unlock();
  if (!known) return assess(implementation_);

  const Answers& answers = known.mapped();
  Assessment packed = assess(Answered(implementation_, [&](const TestCase& test) {
    if (&test == &job.test) return &answers.plain.outcome;
    const bool is_exposed =
        !answers.exposed.empty() && test.graph.main().outputs == answers.exposed;
    return is_exposed ? &answers.with_exposed : nullptr;
  }));
  if (!packed.failed() || answers.plain.was_alone) return packed;
  const std::string cause = packed.shared_cause.empty() ? packed.cause : packed.shared_cause;
  lock.lock();
  if (replayed_.contains(cause)) return packed;
  lock.unlock();

  const Outcome own = implementation_.run(job.test, {job.device});
  const Tensors& outputs = answers.plain.outcome.outputs;
  const bool same_again = !outputs.empty() && std::ranges::equal(own.outputs, outputs, same_values);
  const Answered replay(implementation_,
                        [&](const TestCase& test) { return &test == &job.test ? &own : nullptr; });
  Assessment alone = same_again ? packed : assess(replay);
  if (alone.passed()) {
    packed.cause = "only in a pack: " + packed.cause;
    packed.reason += ". It passes alone, and fails beside the other tests of its pack (--pack)";
    return packed;
  }
  lock.lock();
  if (alone.failed() && alone.cause == packed.cause) replayed_.insert(cause);
  return alone;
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
