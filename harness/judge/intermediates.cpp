#include "tosavec/harness/judge/intermediates.h"

#include <algorithm>
#include <set>

#include "tosavec/core/error.h"
#include "tosavec/core/schedule.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/graph/estimate_walk.h"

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

/// The outputs and `more`; nothing if the implementation gives no results.
std::optional<Results> run_exposing(const Rerun& rerun, const ValueIds& more) {
  const TestCase opened = exposing(rerun.test, more);
  const Outcome outcome = rerun.implementation.run(opened, {rerun.device});
  if (outcome.outputs.size() != opened.graph.main().outputs.size()) return std::nullopt;
  return results_of(opened.graph, outcome.outputs);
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
Assessment bisect(const Rerun& rerun, Assessment failure) {
  const Block& block = rerun.test.graph.main();
  ValueIds cleared;
  while (failure.wrong_value) {
    const ValueId suspect = *failure.wrong_value;
    const std::vector<bool> behind = operators_behind(block, {suspect}, cleared);
    ValueIds between = results_of_operators(block, behind);
    std::erase_if(between, [&](ValueId id) { return id == suspect || holds(cleared, id); });
    if (between.empty()) break;

    const ValueIds cuts = choose_cuts(block, between, rerun.options.exposed_bytes);
    const ValueIds trusted = read_by(block, behind, cleared);
    ValueIds exposed = cuts;
    exposed.insert(exposed.end(), trusted.begin(), trusted.end());
    exposed.push_back(suspect);
    std::optional<Results> results = run_exposing(rerun, exposed);
    if (!results) return with_remark(failure, kNoIntermediates);
    std::erase_if(*results, [&](const auto& result) { return !holds(exposed, result.first); });

    Assessment found = verify_results(rerun.test, *results, rerun.device, rerun.options, trusted);
    if (found.passed()) return with_remark(failure, kGoneWhenExposed);
    if (!found.failed()) break;
    failure = std::move(found);
    cleared.insert(cleared.end(), cuts.begin(), std::ranges::find(cuts, failure.wrong_value));
  }
  return failure;
}

}  // namespace

Assessment look_inside(const Rerun& rerun, const Tensors& outputs, Assessment from_outputs) {
  const Block& block = rerun.test.graph.main();
  ValueIds inner = results_of_operators(block, std::vector<bool>(block.operators.size(), true));
  std::erase_if(inner, [&](ValueId id) { return holds(block.outputs, id); });
  if (inner.empty()) return from_outputs;
  if (bytes_of(block, inner) > rerun.options.exposed_bytes)
    return bisect(rerun, std::move(from_outputs));

  const std::optional<Results> results = run_exposing(rerun, inner);
  if (!results) return with_remark(from_outputs, kNoIntermediates);
  Assessment inside = verify_results(rerun.test, *results, rerun.device, rerun.options);
  // Intermediates speak for the first run only if they led to the same outputs.
  bool same_outputs = true;
  for (size_t i = 0; i < outputs.size(); ++i)
    same_outputs = same_outputs && same_values(outputs[i], results->at(block.outputs[i]));
  if (inside.failed()) return same_outputs ? inside : with_remark(inside, kOtherWhenExposed);
  if (!same_outputs)
    return from_outputs.failed() ? with_remark(from_outputs, kGoneWhenExposed) : from_outputs;
  const bool is_proven = from_outputs.failed() && from_outputs.tier != Tier::Spread;
  return inside.passed() && !is_proven ? inside : from_outputs;
}

TestCase with_intermediates_exposed(const TestCase& test) {
  const Block& block = test.graph.main();
  return exposing(test,
                  results_of_operators(block, std::vector<bool>(block.operators.size(), true)));
}

std::vector<Layer> measure_layers(const Rerun& rerun) {
  const Block& block = rerun.test.graph.main();
  JudgeOptions options = rerun.options;
  options.layers = true;
  options.tolerance.reset();
  std::vector<Layer> layers = LayerLog(rerun.test.graph).layers();
  const ValueIds all = results_of_operators(block, std::vector<bool>(block.operators.size(), true));
  for (auto next = all.begin(); next != all.end();) {
    const ValueIds earlier(all.begin(), next);
    ValueIds batch;
    for (int64_t bytes = 0; next != all.end() && bytes < rerun.options.exposed_bytes; ++next) {
      batch.push_back(*next);
      bytes += bytes_of(block, {*next});
    }
    const ValueIds trusted = read_by(block, operators_behind(block, batch, earlier), earlier);
    batch.insert(batch.end(), trusted.begin(), trusted.end());
    std::optional<Results> results = run_exposing(rerun, batch);
    if (!results) continue;
    std::erase_if(*results, [&](const auto& result) { return !holds(batch, result.first); });
    const std::vector<Layer> some =
        verify_results(rerun.test, *results, rerun.device, options, trusted).layers;
    for (size_t i = 0; i < some.size(); ++i) {
      if (some[i].measured) layers[i] = some[i];
    }
  }
  return layers;
}

}  // namespace tosavec
