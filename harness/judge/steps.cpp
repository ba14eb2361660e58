#include "tosavec/harness/judge/steps.h"

#include <fmt/core.h>

#include "tosavec/core/context.h"
#include "tosavec/core/graphs/graph_state.h"

namespace tosavec {
namespace {

/// The step after `step`, which has given `outputs`.
TestCase next_step(const TestCase& whole, const TestCase& step, size_t number,
                   const Tensors& outputs) {
  Variables state;
  for (const auto& [place, variable] : shown_variables(step.graph.main()))
    state[variable->variable] = outputs[place];
  TestCase next{.name = whole.name, .graph = resumed(step.graph, state), .inputs = step.inputs};
  const std::vector<Tensors>& later = whole.steps.later_inputs;
  for (size_t i = 0; number < later.size() && i < next.inputs.size(); ++i) {
    if (later[number][i]) next.inputs[i] = later[number][i];
  }
  for (const auto& [input, output] : whole.steps.carried) next.inputs[input] = outputs[output];
  return next;
}

}  // namespace

Judging<Assessment> judge_steps(const TestCase& test, const JudgeStep& judge, TestCase* failed) {
  if (test.steps.count == 1 || !test.expected.valid()) {
    Step only{0, test};
    co_return co_await judge(only);
  }
  TestCase current = test;
  current.steps = {};
  current.graph = with_state_shown(test.graph);
  if (current.graph.main().outputs != test.graph.main().outputs) {
    current.expected_outputs.clear();
    current.is_confirmed = false;
  }
  Assessment all;
  if (shown_variables(current.graph.main()).size() < live_variables(test.graph).size())
    co_return Assessment::skip(Symptom::Unsupported, "a variable is only in a subgraph",
                               "its state cannot be shown, as a variable is only in a subgraph");
  for (size_t number = 0; number < test.steps.count; ++number) {
    check_stop();
    Step step{number, current};
    Assessment own = co_await judge(step);
    const bool is_last = number + 1 == test.steps.count;
    const bool goes_on = step.outputs.size() == current.graph.main().outputs.size();
    if (own.passed() && !is_last && !(goes_on && own.verdict.valid()))
      own = Assessment::skip(Symptom::Unsupported, "the later steps cannot be judged",
                             own.verdict.valid() ? "it gave no outputs to go on from"
                                                 : "it is " + to_string(own.verdict));
    if (!own.passed())
      own.reason = fmt::format("step {} of {}: {}", number + 1, test.steps.count, own.reason);
    if (all.passed()) all.layers = own.layers;
    all.add_part(own);
    if (own.failed() && failed != nullptr) *failed = current;
    if (is_last || (!own.passed() && !(own.undecided() && goes_on))) break;
    current = next_step(test, current, number, step.outputs);
  }
  if (all.passed()) all.reason = fmt::format("in each of {} steps", test.steps.count);
  co_return all;
}

}  // namespace tosavec
