#include "tosavec/harness/judge/intermediates.h"

#include <algorithm>
#include <set>

#include "tosavec/core/error.h"
#include "tosavec/core/graphs/schedule.h"
#include "tosavec/harness/judge/graph/survey.h"

namespace tosavec {
namespace {

constexpr std::string_view kNoIntermediates =
    "the fault may lie in an earlier operator, as the intermediates could not be had";
constexpr std::string_view kGoneWhenExposed =
    "the fault is gone once the intermediates are outputs, which points at fusion";
constexpr std::string_view kOtherWhenExposed =
    "this is from a run with the intermediates as outputs, which changed the graph's own outputs";

bool holds(const ValueIds& ids, ValueId id) { return std::ranges::count(ids, id) > 0; }

int64_t bytes_of(const Block& block, const ValueIds& ids) {
  int64_t bytes = 0;
  for (const ValueId id : ids)
    bytes += element_count(block.values[id].shape) * info(block.values[id].type).bytes;
  return bytes;
}

/// What the chosen operators make that can be an output, in the order of running.
ValueIds results_of_operators(const Block& block, const std::vector<bool>& chosen) {
  ValueIds ids;
  for (const size_t index : schedule(block)) {
    const Operator& node = block.operators[index];
    if (!chosen[index] || node.inputs.empty()) continue;
    for (const ValueId id : node.outputs) {
      if (block.values[id].variable.empty()) ids.push_back(id);
    }
  }
  return ids;
}

/// All of `ids` if they fit, or else as many as do, evenly spaced.
ValueIds choose_cuts(const Block& block, const ValueIds& ids, int64_t most_bytes) {
  const int64_t bytes = bytes_of(block, ids);
  if (bytes <= most_bytes) return ids;
  const int64_t count = std::max<int64_t>(std::ssize(ids) * most_bytes / bytes, 1);
  ValueIds cuts;
  for (int64_t cut = 1; cut <= count; ++cut)
    cuts.push_back(ids[cut * std::ssize(ids) / (count + 1)]);
  return cuts;
}

TestCase exposing(const TestCase& test, const ValueIds& more) {
  TestCase opened{.graph = test.graph, .inputs = test.inputs};
  ValueIds& outputs = opened.graph.main().outputs;
  std::set<ValueId> exposed(outputs.begin(), outputs.end());
  for (const ValueId id : more) {
    if (exposed.insert(id).second) outputs.push_back(id);
  }
  return opened;
}

/// The outputs and `more`; nothing if the implementation gives no results, and `refusal` then gets
/// what it gave.
Judging<std::optional<Results>> run_exposing(const Trial& trial, const ValueIds& more,
                                             Outcome* refusal = nullptr) {
  const TestCase opened = exposing(trial.test, more);
  NeedRun run{trial.index, opened, {trial.device}};
  const Outcome outcome = co_await run;
  if (outcome.outputs.size() == opened.graph.main().outputs.size())
    co_return results_of(opened.graph, outcome.outputs);
  if (refusal != nullptr) *refusal = outcome;
  co_return std::nullopt;
}

/// The same, but a tensor that the implementation will not show costs only itself, and gets a
/// reason. They are tried by type, and then in halves, for no more than `runs_left` runs.
Judging<Results> show_what_it_can(const Trial& trial, ValueIds wanted, Refusals& refusals,
                                  int& runs_left) {
  Outcome outcome;
  std::optional<Results> all = co_await run_exposing(trial, wanted, &outcome);
  if (all) co_return std::move(*all);

  std::map<DType, ValueIds> by_type;
  for (const ValueId id : wanted) by_type[trial.test.graph.main().values[id].type].push_back(id);
  std::vector<ValueIds> parts;
  for (auto& group : by_type) parts.push_back(std::move(group.second));
  // An interface that cannot carry a type can carry no part of it.
  if (parts.size() == 1 && wanted.size() > 1 && outcome.status != Outcome::Status::NotCarried &&
      runs_left > 0) {
    const auto middle = wanted.begin() + std::ssize(wanted) / 2;
    parts = {{wanted.begin(), middle}, {middle, wanted.end()}};
    runs_left -= 2;
  }
  Results shown;
  for (size_t i = 0; parts.size() > 1 && i < parts.size(); ++i) {
    Results some = co_await show_what_it_can(trial, parts[i], refusals, runs_left);
    shown.merge(some);
  }
  for (const ValueId id : wanted) {
    if (!shown.contains(id))
      refusals.emplace(id, outcome.finished() ? "it calls the graph " + to_string(outcome.verdict)
                                              : outcome.message);
  }
  co_return shown;
}

Judging<Results> show_what_it_can(const Trial& trial, const ValueIds& wanted, Refusals& refusals) {
  int runs_left = 24;
  co_return co_await show_what_it_can(trial, wanted, refusals, runs_left);
}

/// In runs of no more than the bytes that one may expose.
std::vector<ValueIds> in_batches(const Trial& trial, const ValueIds& ids) {
  std::vector<ValueIds> batches;
  int64_t bytes = 0;
  for (const ValueId id : ids) {
    if (batches.empty() || bytes >= trial.options.exposed_bytes) {
      batches.emplace_back();
      bytes = 0;
    }
    batches.back().push_back(id);
    bytes += bytes_of(trial.test.graph.main(), {id});
  }
  return batches;
}

/// Those of `cleared` that the chosen operators read.
ValueIds read_by(const Block& block, const std::vector<bool>& chosen, const ValueIds& cleared) {
  std::set<ValueId> read;
  for (size_t index = 0; index < chosen.size(); ++index) {
    for (const ValueId id : block.operators[index].inputs) {
      if (chosen[index] && holds(cleared, id)) read.insert(id);
    }
  }
  return {read.begin(), read.end()};
}

Assessment with_remark(Assessment assessment, std::string_view remark) {
  assessment.reason += fmt::format("; {}", remark);
  return assessment;
}

/// Each round exposes a few tensors between the last that were right and the first that was wrong.
Judging<Assessment> bisect(const Trial& trial, const Assessment& from_outputs) {
  Assessment failure = from_outputs;
  const Block& block = trial.test.graph.main();
  ValueIds cleared;
  while (failure.wrong_value) {
    const ValueId suspect = *failure.wrong_value;
    const std::vector<bool> behind = operators_behind(block, {suspect}, cleared);
    ValueIds between = results_of_operators(block, behind);
    std::erase_if(between, [&](ValueId id) { return id == suspect || holds(cleared, id); });
    if (between.empty()) break;

    const ValueIds cuts = choose_cuts(block, between, trial.options.exposed_bytes);
    const ValueIds trusted = read_by(block, behind, cleared);
    ValueIds exposed = cuts;
    exposed.insert(exposed.end(), trusted.begin(), trusted.end());
    exposed.push_back(suspect);
    std::optional<Results> results = co_await run_exposing(trial, exposed);
    if (!results) co_return with_remark(failure, kNoIntermediates);
    std::erase_if(*results, [&](const auto& result) { return !holds(exposed, result.first); });

    Assessment found = verify_results(trial.test, *results, trial.device, trial.options, trusted);
    if (found.passed()) co_return with_remark(failure, kGoneWhenExposed);
    if (!found.failed()) break;
    failure = std::move(found);
    cleared.insert(cleared.end(), cuts.begin(), std::ranges::find(cuts, failure.wrong_value));
  }
  co_return failure;
}

}  // namespace

Judging<Assessment> look_inside(const Trial& trial, const Tensors& outputs,
                                const Assessment& from_outputs) {
  const Block& block = trial.test.graph.main();
  ValueIds inner = results_of_operators(block, std::vector<bool>(block.operators.size(), true));
  std::erase_if(inner, [&](ValueId id) { return holds(block.outputs, id); });
  if (inner.empty()) co_return from_outputs;
  if (bytes_of(block, inner) > trial.options.exposed_bytes)
    co_return co_await bisect(trial, from_outputs);

  const std::optional<Results> results = co_await run_exposing(trial, inner);
  if (!results) co_return with_remark(from_outputs, kNoIntermediates);
  Assessment inside = verify_results(trial.test, *results, trial.device, trial.options);
  // Intermediates speak for the first run only if they led to the same outputs.
  bool same_outputs = true;
  for (size_t i = 0; i < outputs.size(); ++i)
    same_outputs = same_outputs && same_values(outputs[i], results->at(block.outputs[i]));
  if (inside.failed() && !same_outputs) co_return with_remark(inside, kOtherWhenExposed);
  if (inside.failed()) co_return inside;
  if (!same_outputs && from_outputs.failed()) co_return with_remark(from_outputs, kGoneWhenExposed);
  if (!same_outputs) co_return from_outputs;
  const bool is_proven = from_outputs.failed() && from_outputs.tier != Tier::Spread;
  co_return inside.passed() && !is_proven ? inside : from_outputs;
}

Judging<std::vector<Layer>> measure_layers(const Trial& trial) {
  const Block& block = trial.test.graph.main();
  JudgeOptions options = trial.options;
  options.layers = true;
  options.tolerance.reset();
  std::vector<Layer> layers = LayerLog(trial.test.graph).layers();
  const ValueIds all = results_of_operators(block, std::vector<bool>(block.operators.size(), true));
  const std::vector<ValueIds> batches = in_batches(trial, all);
  ValueIds earlier;
  Refusals refusals;
  for (ValueIds batch : batches) {
    ValueIds trusted = read_by(block, operators_behind(block, batch, earlier), earlier);
    earlier.insert(earlier.end(), batch.begin(), batch.end());
    batch.insert(batch.end(), trusted.begin(), trusted.end());
    Results results = co_await show_what_it_can(trial, batch, refusals);
    std::erase_if(results, [&](const auto& result) { return !holds(batch, result.first); });
    if (results.empty()) continue;
    std::erase_if(trusted, [&](ValueId id) { return !results.contains(id); });
    const std::vector<Layer> some =
        verify_results(trial.test, results, trial.device, options, trusted).layers;
    for (size_t i = 0; i < some.size(); ++i) {
      if (some[i].measured) layers[i] = some[i];
    }
  }
  std::map<std::string, std::string> by_name;
  for (const auto& [id, reason] : refusals) by_name[block.values[id].name] = reason;
  for (Layer& layer : layers) {
    if (!layer.measured) layer.unseen = by_name[layer.name];
  }
  co_return layers;
}

Judging<Refusals> visit_tensors(const Trial& trial, const ValueIds& wanted,
                                const VisitTensor& visit) {
  Refusals refusals;
  if (trial.side.capabilities.observable) {
    NeedRun run{trial.index, trial.test, {trial.device}};
    run.options.observe = observer_of(trial.test.graph, wanted, visit);
    co_await run;
    co_return refusals;
  }
  const std::vector<ValueIds> batches = in_batches(trial, wanted);
  for (const ValueIds& batch : batches) {
    const Results results = co_await show_what_it_can(trial, batch, refusals);
    for (const auto& [id, tensor] : results) {
      if (holds(batch, id)) visit(id, tensor);
    }
  }
  co_return refusals;
}

std::function<void(const OpView&, const OpCall&)> observer_of(const Graph& graph,
                                                              const ValueIds& wanted,
                                                              const VisitTensor& visit) {
  return [&, ids = std::set(wanted.begin(), wanted.end())](const OpView& view, const OpCall& call) {
    if (view.block.name == graph.main().name && ids.contains(view.node.outputs[0]))
      visit(view.node.outputs[0], call.out[0]);
  };
}

}  // namespace tosavec
