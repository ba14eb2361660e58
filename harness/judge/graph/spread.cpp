#include "tosavec/harness/judge/graph/spread.h"

#include <algorithm>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/validate.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

Graph with_outputs(Graph graph, const ValueIds& outputs) {
  graph.main().outputs = outputs;
  return graph;
}

/// What needs no rounding stays in its own type, so that weights are never held in FP64.
void compute_unrounded(const OpView& /*view*/, const OpCall& call) {
  const bool stays_exact =
      oracle::accuracy_of(call) == oracle::Accuracy::Exact &&
      std::ranges::none_of(call.in, [](const Tensor& in) { return in.type() == DType::Fp64; });
  if (stays_exact) return oracle::compute(call);
  std::ranges::copy(oracle::reference_of(call), call.out.begin());
}

}  // namespace

Spread::Spread(const TestCase& test, const Device& device, const ValueIds& watched,
               std::map<ValueId, Tensor> given, Samples samples)
    : inputs_(test.inputs),
      graph_(with_outputs(test.graph, watched)),
      checked_(graph_, device, validate(test.graph, device)),
      given_(std::move(given)),
      samples_(std::move(samples)) {}

size_t Spread::place_of(ValueId id) const {
  const ValueIds& watched = graph_.main().outputs;
  return std::ranges::find(watched, id) - watched.begin();
}

Tensors Spread::run(const Compute& compute) {
  has_grown_ = true;
  std::map<ValueId, Tensor> replaced;
  const auto step = [&](const OpView& view, const OpCall& call) {
    if (call.op == Op::Reshape) {
      call.out[0] = call.in[0].reshaped(call.out[0].shape());
    } else {
      compute(view, call);
    }
    for (size_t i = 0; i < call.out.size() && view.nesting == 0; ++i) {
      const ValueId id = view.node.outputs[i];
      if (!given_.contains(id)) continue;
      Tensor own = std::exchange(call.out[i], given_.at(id));
      if (place_of(id) < graph_.main().outputs.size()) replaced[id] = std::move(own);
    }
  };
  try {
    Tensors watched = checked_.run(inputs_, step, {}).outputs;
    for (auto& [id, own] : replaced) {
      if (!watched.empty()) watched[place_of(id)] = std::move(own);
    }
    return watched;
  } catch (const LimitPassed&) {
    // Other rounding may keep a loop from ending.
    if (graph_.blocks.size() == 1) throw;
    return {};
  }
}

bool Spread::has_reference() {
  if (!samples_.reference) samples_.reference = run(compute_unrounded);
  return !samples_.reference->empty();
}

const Tensor& Spread::reference(ValueId id) {
  if (!samples_.reference) samples_.reference = run(compute_unrounded);
  return samples_.reference->at(place_of(id));
}

std::span<const Tensors> Spread::first_runs(Errors errors, size_t count) {
  std::vector<Tensors>& runs = samples_.runs[static_cast<size_t>(errors)];
  while (runs.size() < count) {
    const RunStyle style(errors, runs.size());
    Random random(Random(samples_.runs.size() * runs.size() + static_cast<size_t>(errors)).next());
    Tensors watched = run([&](const OpView& view, const OpCall& call) {
      executor_.compute(view, call, style, random);
    });
    const Block& block = graph_.main();
    for (size_t i = 0; i < watched.size(); ++i)
      watched[i] = executor_.converted(watched[i], block.values[block.outputs[i]].type);
    runs.push_back(std::move(watched));
  }
  return std::span(runs).first(count);
}

Tensors Spread::runs(ValueId id, Errors errors, size_t count) {
  Tensors values;
  for (const Tensors& watched : first_runs(errors, count)) {
    if (!watched.empty()) values.push_back(watched[place_of(id)]);
  }
  return values;
}

bool Spread::has_invalid_run(Errors errors, size_t count) {
  return std::ranges::any_of(first_runs(errors, count), &Tensors::empty);
}

}  // namespace tosavec
