#include "tosavec/fuzz/worker.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/graphs/joints.h"
#include "tosavec/generator/suite/selection.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/subject.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

constexpr std::chrono::milliseconds kReportInterval{250};
/// Failing graphs that are kept though no operator in them is known to be at fault. Each has to be
/// reduced to learn its cause.
constexpr size_t kMostUnexplained = 20;
/// Cases that still wait for their batch when the campaign ends are lost.
constexpr size_t kMostWaiting = 192;

/// Moves tensors off the cache line on which they start. Their ends stay where ASan watches.
void misalign(Tensors& tensors) {
  for (Tensor& tensor : tensors) {
    const int64_t skipped = tensor.size() % 4;
    if (skipped == 0) continue;
    Tensor moved = Tensor(tensor.type(), {skipped + tensor.size()}).view(skipped, tensor.shape());
    std::memcpy(moved.data(), tensor.data(), tensor.byte_size());
    tensor = std::move(moved);
  }
}

/// A skip if the case is unpredictable.
Assessment oracles_verdict(const TestCase& test) {
  const Verdict verdict = oracle::run(test.graph, test.inputs).verdict;
  if (verdict.kind != Verdict::Kind::Unpredictable) return Assessment::pass(verdict);
  return Assessment::skip("unpredictable", "nothing is asked of it", verdict);
}

/// Any other error is a finding, and ends the worker.
Assessment unless_skipped(const std::function<Assessment()>& assess) {
  try {
    return assess();
  } catch (const LimitPassed& limit) {
    return Assessment::skip("past a limit", limit.what());
  } catch (const Unsupported& lack) {
    return Assessment::skip(lack.cause(), lack.what());
  }
}

}  // namespace

Worker::Worker(WorkerSettings settings, std::span<uint8_t> coverage, Listener listener)
    : settings_(std::move(settings)),
      coverage_(coverage),
      listener_(std::move(listener)),
      scope_{.device = describe_device(settings_.device)} {
  scope_.ops = operators_within(scope_.device, parse_operators(settings_.ops));
  settings_.implementations.isolate_plugins = false;
  const auto cases = std::ranges::find(fuzz_case_names(), settings_.cases);
  if (cases != fuzz_case_names().end())
    scope_.cases = static_cast<FuzzCases>(cases - fuzz_case_names().begin());
  for (const std::string& name : {settings_.first_for(""), settings_.b}) {
    if (!implementation(name).is_built_in()) scope_.version = Version{};
    if (starts_program(implementation(name).kind())) scope_.large_odds = 6;
  }
  if (!settings_.spec.empty()) scope_.version = parse_version(settings_.spec);
}

Worker::~Worker() { report_counts(); }

const Implementation& Worker::implementation(const std::string& name) {
  std::unique_ptr<Implementation>& made = implementations_[name];
  if (!made) made = make_implementation(name, settings_.implementations);
  return *made;
}

void Worker::test(const std::string& bytes) {
  if (stop_requested()) throw Stopped();
  // libFuzzer gives up if its first input covers nothing, as in the target without sanitizers.
  coverage_[0] = 1;
  std::optional<TestCase> test = decode_fuzz_input(bytes);
  if (!test || !scope_.holds(test->graph)) return;
  if (!settings_.avoided.empty()) {
    const std::vector<Subject> subjects = subjects_of(test->graph);
    if (std::ranges::find_first_of(subjects, settings_.avoided) != subjects.end()) return;
  }
  misalign(test->inputs);
  const std::string first_name = settings_.first_for(bytes);
  const Implementation& first = implementation(first_name);
  const Implementation& second = implementation(settings_.b);
  // Others may crash on an unpredictable case, and know no limit on loops, so the oracle goes
  // first.
  if (!first.is_built_in() || !second.is_built_in()) {
    const Assessment truth = unless_skipped([&] { return oracles_verdict(*test); });
    if (!truth.passed()) return note(bytes, test->graph, truth);
    test->expected = truth.verdict;
    const auto takes_it_packed = [&](const Implementation& side) {
      return side.abilities.pack > 1 && can_be_packed(*test, {}, side.abilities);
    };
    if (!settings_.findings.empty() && (takes_it_packed(first) || takes_it_packed(second)))
      return add_to_batch(first_name, bytes, *std::move(test));
  }
  note(bytes, test->graph, unless_skipped([&] { return diff(*test, first, second, {}); }));
}

void Worker::add_to_batch(const std::string& first, const std::string& bytes, TestCase test) {
  // libFuzzer credits coverage to the input in hand.
  cover(test.graph, test.expected);
  Batch& batch = batches_[first];
  batch.inputs.push_back(bytes);
  static_cast<TestCase&>(batch.tests.emplace_back()) = std::move(test);
  if (batch.tests.size() < batch.size) return;

  PackedDiff& packs =
      packs_.try_emplace(first, implementation(first), implementation(settings_.b)).first->second;
  std::vector<TestJob> jobs;
  for (const StoredTest& waiting : batch.tests)
    jobs.push_back({.test = waiting, .number = jobs.size()});
  packs.run_ahead(jobs);
  for (const TestJob& job : jobs) {
    note(batch.inputs[job.number], job.test.graph,
         unless_skipped([&] { return packs.assess(job); }));
  }
  batch = {.size = std::min({2 * batch.size, packs.batch_size(), kMostWaiting})};
}

void Worker::note(const std::string& bytes, const Graph& graph, const Assessment& assessment) {
  const bool skipped = assessment.status == Assessment::Status::Skip;
  ++cases_;
  skipped_ += skipped ? 1 : 0;
  valid_ += !skipped && assessment.verdict.valid() ? 1 : 0;
  if (std::chrono::steady_clock::now() > next_report_ || assessment.failed()) report_counts();
  if (skipped) return;
  cover(graph, assessment.verdict);
  if (assessment.verdict.valid() && !settings_.findings.empty()) report_new_rows(graph);
  if (assessment.failed()) keep(bytes, graph, assessment);
}

void Worker::tell(std::string_view marker, const std::string& news) const {
  if (listener_) return listener_(std::string(marker) + news);
  fmt::print(stderr, "\n{}{}\n", marker, news);
}

void Worker::report_new_rows(const Graph& graph) {
  for_each_operator(graph, {}, [&](const OpView& view) {
    const TypeRow* row = find_type_row(view);
    if (row != nullptr && rows_.insert(row).second) tell(kRowMarker, to_string(subject_of(view)));
  });
}

void Worker::cover(const Graph& graph, const Verdict& verdict) {
  for_each_operator(graph, {}, [&](const OpView& view) {
    if (verdict.op.value_or(view.node.op) != view.node.op) return;
    const TypeRow* row = verdict.valid() ? find_type_row(view) : nullptr;
    const uint64_t key = static_cast<uint64_t>(view.node.op) << 32 |
                         (row != nullptr ? row - info(view.node.op).rows.data() + 1 : 0);
    coverage_[Random(key, verdict.rule).index(coverage_.size())] = 1;
  });
  if (!verdict.valid()) return;
  for (const auto& [first, second] : graphs::adjacent_pairs(graph))
    coverage_[Random(static_cast<uint64_t>(first), info(second).name).index(coverage_.size())] = 1;
}

void Worker::report_counts() {
  next_report_ = std::chrono::steady_clock::now() + kReportInterval;
  if (!settings_.findings.empty())
    tell(kCountsMarker, fmt::format("{} {} {}", cases_, valid_, skipped_));
  cases_ = valid_ = skipped_ = 0;
}

void Worker::keep(const std::string& bytes, const Graph& graph, const Assessment& failure) {
  if (settings_.findings.empty()) {
    fmt::print(stderr, "{}{}\n{}\n", kFindingMarker, failure.reason, failure.symptom);
    std::abort();
  }
  // A graph is taken to fail for the sake of any operator in it that is known to fail alike.
  const std::vector<Subject> subjects =
      failure.subject.empty() ? subjects_of(graph) : std::vector{failure.subject};
  const auto known = std::ranges::find_if(subjects, [&](const Subject& subject) {
    return failures_.contains({{subject}, failure.symptom});
  });
  std::pair key{known != subjects.end() ? std::vector{*known} : subjects, failure.symptom};
  if (!failure.shared_cause.empty()) key = {{}, failure.shared_cause};
  if (!failures_.contains(key)) {
    const size_t unexplained = std::ranges::count_if(failures_, [&](const auto& entry) {
      const auto& [its_subjects, its_symptom] = entry.first;
      return its_symptom == failure.symptom && its_subjects.size() > 1;
    });
    if (key.first.size() > 1 && unexplained >= kMostUnexplained) return;
    failures_[key] = unsorted_name(bytes);
    replace_file(settings_.findings / failures_[key], bytes);
  }
  tell(kHitMarker, failures_[key]);
}

}  // namespace tosavec
