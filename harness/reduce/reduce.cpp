#include "tosavec/harness/reduce/reduce.h"

#include <algorithm>
#include <set>
#include <utility>

#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/graph_edits.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/judge/subject.h"
#include "tosavec/harness/judge/verify.h"
#include "tosavec/harness/reduce/evaluate.h"
#include "tosavec/harness/reduce/shrinking.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

using Clock = std::chrono::steady_clock;

class Reducer {
 public:
  Reducer(const TestCase& test, const Assessment& failure, const Check& check,
          std::chrono::milliseconds budget, const Device& device)
      : result_{test, failure},
        graph_(with_input_data(test)),
        check_(check),
        deadline_(Clock::now() + budget),
        device_(device),
        verdict_(validate(graph_, device)) {}

  Reduction reduce() && {
    drop_operators();
    // An operator may be blamed for what one before it did, if results between them are hidden.
    same_subject_ = false;
    drop_operators();
    for (bool shrunk = true; std::exchange(shrunk, false);) {
      for (const auto shrink : {shrink_shapes, simplify_attributes, simplify_data}) {
        shrunk |= shrink(
            graph_, [this](Graph candidate) { return attempt(std::move(candidate)); },
            [this] { return out_of_time(); });
      }
    }
    result_.finished = !out_of_time();
    RunResult truth = oracle::run(result_.test.graph, result_.test.inputs, {device_});
    result_.test.expected = std::move(truth.verdict);
    result_.test.expected_outputs = std::move(truth.outputs);
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool out_of_time() const { return Clock::now() >= deadline_ || stop_requested(); }

  [[nodiscard]] bool is_alike(const Assessment& other) const {
    const Assessment& wanted = result_.failure;
    return other.failed() && other.culprit == wanted.culprit &&
           (other.symptom == wanted.symptom || wanted.symptom == kWrongOutput) &&
           (!same_subject_ || wanted.subject.empty() || other.subject == wanted.subject);
  }

  /// Takes the candidate in place of graph_ if it fails alike.
  bool attempt(Graph candidate) {
    if (out_of_time() || candidate.main().outputs.empty()) return false;
    const Verdict verdict = validate(candidate, device_);
    if (verdict.kind != verdict_.kind || verdict.rule != verdict_.rule) return false;
    try {
      // What is tried is what a file will hold.
      const std::string bytes = serialize_graph(candidate, Encoding::Binary);
      if (!tried_.insert(std::hash<std::string>()(bytes)).second) return false;
      candidate = parse_graph(bytes, Encoding::Binary);
      TestCase test = as_test(candidate);
      ++result_.attempts;
      Assessment assessment = check_(test);
      if (!is_alike(assessment)) return false;
      result_.test = std::move(test);
      result_.failure = std::move(assessment);
      graph_ = std::move(candidate);
      return true;
    } catch (const Error&) {
      return false;
    } catch (const Stopped&) {
      return false;
    }
  }

  /// Each operator on its own, with the data that it gets in the graph.
  [[nodiscard]] std::vector<Graph> single_operators() const {
    std::vector<Graph> all;
    std::set<const Operator*> seen;
    const auto add = [&](const OpView& view) {
      const bool wanted = !same_subject_ || result_.failure.subject.empty() ||
                          subject_of(view) == result_.failure.subject;
      if (wanted && !is_constant(view.node) && seen.insert(&view.node).second)
        all.push_back(isolate(view));
    };
    const TestCase& test = result_.test;
    const auto observe = [&](const OpView& view, const OpCall& /*call*/) { add(view); };
    oracle::run(test.graph, test.inputs, {device_, {}, observe, observe});
    for_each_operator(test.graph, device_, add);
    return all;
  }

  void drop_operators() {
    tried_.clear();
    if (operator_count(graph_) <= 1 || out_of_time()) return;
    for (Graph& single : single_operators()) {
      if (operator_count(single) < operator_count(graph_) && attempt(std::move(single))) break;
    }
    for (bool dropped = true; std::exchange(dropped, false);) {
      for (size_t index = graph_.main().outputs.size(); index-- > 0;) {
        if (index >= graph_.main().outputs.size()) continue;
        Graph candidate = graph_;
        candidate.main().outputs.erase(candidate.main().outputs.begin() +
                                       static_cast<int64_t>(index));
        prune(candidate);
        dropped |= attempt(std::move(candidate));
      }
      Tensors values = evaluate(graph_);
      for (size_t index = graph_.main().operators.size(); index-- > 0 && !out_of_time();) {
        if (index >= graph_.main().operators.size() || is_constant(graph_.main().operators[index]))
          continue;
        Graph candidate = graph_;
        drop_operator(candidate, index, values);
        if (!attempt(std::move(candidate))) continue;
        dropped = true;
        values = evaluate(graph_);
      }
    }
  }

  Reduction result_;
  Graph graph_;
  const Check& check_;
  Clock::time_point deadline_;
  const Device& device_;
  /// That of validation, which no step may change.
  Verdict verdict_;
  bool same_subject_ = true;
  std::set<size_t> tried_;
};

}  // namespace

Reduction reduce(const TestCase& test, const Assessment& failure, const Check& check,
                 std::chrono::milliseconds budget, const Device& device) {
  return Reducer(test, failure, check, budget, device).reduce();
}

}  // namespace tosavec
