#include "tosavec/harness/reduce/reduce.h"

#include <algorithm>
#include <set>
#include <utility>

#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/judge/verify.h"
#include "tosavec/harness/reduce/evaluate.h"
#include "tosavec/harness/reduce/steps.h"
#include "tosavec/harness/reduce/stored_graph.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

using Clock = std::chrono::steady_clock;
using Step = void (*)(Search&);

class Reducer : public Search {
 public:
  Reducer(const TestCase& test, const Assessment& failure, const Check& check,
          std::chrono::milliseconds budget, const Device& device, const Compute& compute)
      : result_{test, failure},
        graph_(with_input_data(test)),
        check_(check),
        compute_(compute),
        deadline_(Clock::now() + budget),
        device_(device),
        verdict_(validate(graph_, device)),
        loops_are_short_(has_only_short_loops(test)) {}

  Reduction reduce() && {
    if (const std::optional<ValueId> named = result_.failure.wrong_value; named && is_valid())
      keep_maker_of(*this, *named);
    repeat({lift_subgraphs, remove_operators, remove_outputs});
    // An operator may be blamed for what one before it did, if results between them are hidden.
    same_subject_ = false;
    for (const uint64_t fingerprint : failed_elsewhere_) tried_.erase(fingerprint);
    if (!failed_elsewhere_.empty()) repeat({lift_subgraphs, remove_operators, remove_outputs});
    settle_order();
    repeat({shrink_shapes, simplify_attributes, simplify_data});
    result_.finished = !should_give_up();
    add_expectations();
    return std::move(result_);
  }

  [[nodiscard]] const Graph& graph() const override { return graph_; }
  [[nodiscard]] const Device& device() const override { return device_; }
  [[nodiscard]] bool is_valid() const override { return verdict_.valid(); }

  [[nodiscard]] bool should_give_up() const override {
    return Clock::now() >= deadline_ || stop_requested();
  }

  [[nodiscard]] Tensors evaluate(size_t block, const ValueIds& wanted) const override {
    try {
      return evaluate_some(graph_, block, wanted, compute_, device_);
    } catch (const Stopped&) {
      return Tensors(graph_.blocks[block].values.size());
    }
  }

  bool offer(Graph candidate) override {
    if (should_give_up() || candidate.main().outputs.empty()) return false;
    // A wrong size that shrinks with the right one may reach -1, which means unknown.
    if (has_unknown_sizes(candidate)) return false;
    const Verdict verdict = validate(candidate, device_);
    if (verdict.kind != verdict_.kind || verdict.rule != verdict_.rule) return false;
    try {
      // What is tried is what a file will hold.
      bool taken = false;
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now());
      run_with_time_limit(left, [&] { taken = attempt(as_stored(std::move(candidate))); });
      return taken;
    } catch (const TimedOut&) {
      return false;
    } catch (const Error&) {
      return false;
    } catch (const Stopped&) {
      return false;
    }
  }

 private:
  /// Even after a stop or past the deadline, but then only if they come soon.
  void add_expectations() {
    constexpr std::chrono::seconds kGrace{2};
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now());
    const std::chrono::milliseconds limit = should_give_up() ? kGrace : left + kGrace;
    TestCase& test = result_.test;
    RunResult truth{verdict_};
    try {
      run_in_context(Context(), [&] {
        run_with_time_limit(limit,
                            [&] { truth = oracle::run(test.graph, test.inputs, {device_}); });
      });
    } catch (const TimedOut&) {
      result_.finished = false;
    }
    test.expected = std::move(truth.verdict);
    test.expected_outputs = std::move(truth.outputs);
  }

  /// Until none of the steps gets anywhere.
  void repeat(std::initializer_list<Step> steps) {
    int64_t before = 0;
    do {
      before = taken_;
      for (const Step step : steps) step(*this);
    } while (taken_ > before && !should_give_up());
  }

  /// Storing a graph may reorder its constants once, and the later steps go by index.
  void settle_order() {
    try {
      graph_ = as_stored(graph_).graph;
    } catch (const Error&) {
      // Then no candidate will be stored either.
      return;
    }
  }

  bool attempt(StoredGraph candidate) {
    if (!tried_.insert(candidate.fingerprint).second) return false;
    TestCase test = as_test(candidate.graph);
    // A step can make a loop endless, and `check_` would wait for it.
    if (loops_are_short_ && !has_only_short_loops(test)) return false;
    ++result_.attempts;
    Assessment assessment = check_(test);
    if (!fails_alike(assessment)) return false;
    const Subject& subject = result_.failure.cause.subject;
    if (same_subject_ && !subject.empty() && assessment.cause.subject != subject) {
      failed_elsewhere_.push_back(candidate.fingerprint);
      return false;
    }
    result_.test = std::move(test);
    result_.failure = std::move(assessment);
    graph_ = std::move(candidate.graph);
    ++taken_;
    return true;
  }

  [[nodiscard]] bool fails_alike(const Assessment& other) const {
    Cause wanted = result_.failure.cause;
    wanted.subject = other.cause.subject;
    // A smaller graph may show what is wrong with an output.
    const bool is_vague = wanted.symptom == Symptom::WrongResult && wanted.rule == kWrongOutput;
    return other.failed() &&
           (other.cause == wanted ||
            (is_vague && other.cause.culprit == wanted.culprit && !other.cause.is_shared()));
  }

  [[nodiscard]] bool has_only_short_loops(const TestCase& test) const {
    constexpr int64_t kMostIterations = 10'000;
    if (test.graph.blocks.size() == 1) return true;
    Context brief;
    brief.limits.loop_iterations = std::min(brief.limits.loop_iterations, kMostIterations);
    try {
      run_in_context(brief, [&] { interpret(test.graph, test.inputs, compute_, {device_}); });
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  Reduction result_;
  Graph graph_;
  const Check& check_;
  const Compute& compute_;
  Clock::time_point deadline_;
  const Device& device_;
  /// That of validation, which no step may change.
  Verdict verdict_;
  bool loops_are_short_;
  bool same_subject_ = true;
  int64_t taken_ = 0;
  /// Fingerprints of all candidates, and of those that failed alike, but in another operator.
  std::set<uint64_t> tried_;
  std::vector<uint64_t> failed_elsewhere_;
};

}  // namespace

Reduction reduce(const TestCase& test, const Assessment& failure, const Check& check,
                 std::chrono::milliseconds budget, const Device& device, const Compute& compute) {
  const Compute by_oracle = [](const OpView& /*view*/, const OpCall& call) {
    oracle::compute(call);
  };
  return Reducer(test, failure, check, budget, device, compute ? compute : by_oracle).reduce();
}

}  // namespace tosavec
