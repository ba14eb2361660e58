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

}  // namespace

Worker::Worker(WorkerSettings settings, std::span<uint8_t> coverage)
    : settings_(std::move(settings)),
      coverage_(coverage),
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
  std::optional<TestCase> test = decode_fuzz_input(bytes);
  if (!test || !scope_.holds(test->graph)) return;
  if (!settings_.avoided.empty()) {
    const std::vector<Subject> subjects = subjects_of(test->graph);
    if (std::ranges::find_first_of(subjects, settings_.avoided) != subjects.end()) return;
  }
  misalign(test->inputs);
  Assessment assessment;
  try {
    const Implementation& first = implementation(settings_.first_for(bytes));
    const Implementation& second = implementation(settings_.b);
    // Others may crash on an unpredictable case, and know no limit on loops, so the oracle goes
    // first.
    const bool ours = first.is_built_in() && second.is_built_in();
    if (!ours) assessment.verdict = oracle::run(test->graph, test->inputs).verdict;
    if (assessment.verdict.kind != Verdict::Kind::Unpredictable) {
      assessment = diff(*test, first, second, {});
    } else {
      assessment = Assessment::skip("unpredictable", "nothing is asked of it", assessment.verdict);
    }
  } catch (const LimitPassed& limit) {
    assessment = Assessment::skip("past a limit", limit.what());
  } catch (const Unsupported& lack) {
    assessment = Assessment::skip(lack.cause(), lack.what());
  }
  count(test->graph, assessment);
  if (assessment.failed()) keep(bytes, test->graph, assessment);
}

void Worker::count(const Graph& graph, const Assessment& assessment) {
  const bool skipped = assessment.status == Assessment::Status::Skip;
  const Verdict& verdict = assessment.verdict;
  ++cases_;
  skipped_ += skipped ? 1 : 0;
  valid_ += !skipped && verdict.valid() ? 1 : 0;
  if (std::chrono::steady_clock::now() > next_report_ || assessment.failed()) report_counts();
  if (skipped) return;
  for_each_operator(graph, {}, [&](const OpView& view) {
    if (verdict.op.value_or(view.node.op) != view.node.op) return;
    const TypeRow* row = verdict.valid() ? find_type_row(view) : nullptr;
    const uint64_t key = static_cast<uint64_t>(view.node.op) * 64 +
                         (row != nullptr ? row - info(view.node.op).rows.data() : 63);
    coverage_[Random(key, verdict.rule).index(coverage_.size())] = 1;
    const bool is_news = row != nullptr && !settings_.findings.empty() && rows_.insert(row).second;
    if (is_news) fmt::print(stderr, "\n{}{}\n", kRowMarker, to_string(subject_of(view)));
  });
  if (!verdict.valid()) return;
  for (const auto& [first, second] : graphs::adjacent_pairs(graph))
    coverage_[Random(static_cast<uint64_t>(first), info(second).name).index(coverage_.size())] = 1;
}

void Worker::report_counts() {
  next_report_ = std::chrono::steady_clock::now() + kReportInterval;
  if (!settings_.findings.empty())
    fmt::print(stderr, "\n{}{} {} {}\n", kCountsMarker, cases_, valid_, skipped_);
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
  const std::pair key{known != subjects.end() ? std::vector{*known} : subjects, failure.symptom};
  if (!failures_.contains(key)) {
    const size_t unexplained = std::ranges::count_if(failures_, [&](const auto& entry) {
      const auto& [its_subjects, its_symptom] = entry.first;
      return its_symptom == failure.symptom && its_subjects.size() > 1;
    });
    if (subjects.size() > 1 && unexplained >= kMostUnexplained) return;
    failures_[key] = unsorted_name(bytes);
    replace_file(settings_.findings / failures_[key], bytes);
  }
  fmt::print(stderr, "\n{}{}\n", kHitMarker, failures_[key]);
}

}  // namespace tosavec
