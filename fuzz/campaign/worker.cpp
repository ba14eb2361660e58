#include "tosavec/fuzz/campaign/worker.h"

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
#include "tosavec/harness/schedule/packs.h"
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
  return Assessment::skip(Symptom::NotCarried, "nothing is asked of it");
}

/// Any other error is a finding, and ends the worker.
Assessment unless_skipped(const std::function<Assessment()>& assess) {
  try {
    return assess();
  } catch (const LimitPassed& limit) {
    return Assessment::skip(Symptom::Unsupported, "past a limit", limit.what());
  } catch (const Unsupported& lack) {
    return Assessment::skip(Symptom::Unsupported, lack.cause(), lack.what());
  }
}

}  // namespace

Worker::Worker(WorkerSettings settings, std::span<uint8_t> coverage, Listener listener)
    : settings_(std::move(settings)),
      coverage_(coverage),
      listener_(std::move(listener)),
      scope_{.device = claim_of(settings_.request)},
      second_(settings_.open(settings_.request.text("b"))) {
  const Request& request = settings_.request;
  if (request.has("findings")) findings_ = request.text("findings");
  scope_.ops = operators_within(scope_.device, parse_operators(request.list("op")));
  scope_.cases = static_cast<FuzzCases>(
      std::ranges::find(fuzz_case_names(), request.text("cases")) - fuzz_case_names().begin());
  for (const ImplementationSpec& spec : settings_.specs()) {
    // Only ours are known to read older versions. A corpus that is minimised keeps them all.
    if (!spec.capabilities.observable && !request.has("minimize")) scope_.version = Version{};
    if (spec.capabilities.starts_program) scope_.large_odds = 6;
  }
  scope_.max_elements = static_cast<int64_t>(request.number("max_elements"));
  if (request.has("spec")) scope_.version = version_option(request);
  pair_for("");
}

Worker::~Worker() { report_counts(); }

Worker::Pair& Worker::pair_for(const std::string& bytes) {
  const std::string name = settings_.first_for(bytes);
  if (const auto known = pairs_.find(name); known != pairs_.end()) return known->second;
  std::unique_ptr<Implementation> first = settings_.open(name);
  Scheduler scheduler({first.get(), second_.get()});
  return pairs_.emplace(name, Pair{std::move(first), std::move(scheduler)}).first->second;
}

void Worker::test(const std::string& bytes) {
  if (stop_requested()) throw Stopped();
  // libFuzzer gives up if its first input covers nothing, as in the target without sanitizers.
  coverage_[0] = 1;
  std::optional<TestCase> test = decode_fuzz_input(bytes, scope_.max_elements);
  if (!test || !scope_.holds(test->graph)) return;
  if (!settings_.avoided.empty()) {
    const std::vector<Subject> subjects = subjects_of(test->graph);
    if (std::ranges::find_first_of(subjects, settings_.avoided) != subjects.end()) return;
  }
  misalign(test->inputs);
  Pair& pair = pair_for(bytes);
  const std::vector<Side>& sides = pair.scheduler.sides();
  // Others may crash on an unpredictable case, and know no limit on loops, so the oracle goes
  // first.
  if (!sides[0].capabilities.checks_requires || !sides[1].capabilities.checks_requires) {
    const Assessment truth = unless_skipped([&] { return oracles_verdict(*test); });
    if (!truth.passed()) return note(bytes, test->graph, truth);
    test->expected = truth.verdict;
  }
  const auto takes_it_packed = [&](const Side& side) {
    return can_be_packed(*test, {}, side.capabilities);
  };
  if (findings_.empty() || settings_.request.has("minimize") ||
      std::ranges::none_of(sides, takes_it_packed))
    return note(bytes, test->graph, unless_skipped([&] { return pair.scheduler.diff(*test); }));
  // libFuzzer credits coverage to the input in hand.
  cover(test->graph, test->expected);
  pair.batch.emplace_back(bytes, *std::move(test));
  if (pair.batch.size() >= pair.batch_size) judge_batch(pair);
}

void Worker::judge_batch(Pair& pair) {
  const auto batch = std::exchange(pair.batch, {});
  pair.batch_size = std::min({2 * pair.batch_size, pair.scheduler.batch_size(), kMostWaiting});
  const Device device;
  const JudgeOptions options;
  const auto start = [&](size_t i, bool /*is_again*/) {
    return judge_both(batch[i].second, pair.scheduler.sides(), device, options);
  };
  const std::vector<Scheduler::Judged> all =
      pair.scheduler.judge_batch(batch.size(), start, pair.memory);
  for (size_t i = 0; i < all.size(); ++i) {
    note(batch[i].first, batch[i].second.graph, unless_skipped([&] {
           if (all[i].error) std::rethrow_exception(all[i].error);
           return all[i].assessment;
         }));
  }
}

void Worker::note(const std::string& bytes, const Graph& graph, const Assessment& assessment) {
  const bool skipped = assessment.status == Assessment::Status::Skip;
  // A case that no such implementation can be given is no case.
  if (assessment.cause.symptom == Symptom::NotCarried) return;
  ++cases_;
  skipped_ += skipped ? 1 : 0;
  valid_ += !skipped && assessment.verdict.valid() ? 1 : 0;
  if (std::chrono::steady_clock::now() > next_report_ || assessment.failed()) report_counts();
  if (skipped) return;
  cover(graph, assessment.verdict);
  if (assessment.verdict.valid() && !findings_.empty()) report_new_rows(graph);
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
  if (!findings_.empty()) tell(kCountsMarker, fmt::format("{} {} {}", cases_, valid_, skipped_));
  cases_ = valid_ = skipped_ = 0;
}

void Worker::keep(const std::string& bytes, const Graph& graph, const Assessment& failure) {
  if (findings_.empty()) {
    fmt::print(stderr, "{}{}\n{}\n", kFindingMarker, failure.reason,
               to_string(failure.cause, Wording::Symptom));
    std::abort();
  }
  // A graph is taken to fail for the sake of any operator in it that is known to fail alike.
  Cause cause = failure.cause;
  cause.subject = {};
  cause.culprit.clear();
  const std::vector<Subject> subjects =
      failure.cause.subject.empty() ? subjects_of(graph) : std::vector{failure.cause.subject};
  const auto known = std::ranges::find_if(subjects, [&](const Subject& subject) {
    return failures_.contains({{subject}, cause});
  });
  std::pair key{known != subjects.end() ? std::vector{*known} : subjects, cause};
  if (cause.is_shared()) key.first.clear();
  if (!failures_.contains(key)) {
    const size_t unexplained = std::ranges::count_if(failures_, [&](const auto& entry) {
      const auto& [its_subjects, its_cause] = entry.first;
      return its_cause == cause && its_subjects.size() > 1;
    });
    if (key.first.size() > 1 && unexplained >= kMostUnexplained) return;
    failures_[key] = unsorted_name(bytes);
    replace_file(findings_ / failures_[key], bytes);
  }
  tell(kHitMarker, failures_[key]);
}

}  // namespace tosavec
