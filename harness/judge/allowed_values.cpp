#include "tosavec/harness/judge/allowed_values.h"

#include "tosavec/harness/judge/graph/estimate_walk.h"
#include "tosavec/harness/judge/graph/estimator.h"

namespace tosavec {
namespace {

/// False if the walk did not reach the end.
bool walk_with(Estimator& estimator, const TestCase& test, const Device& device,
               const std::function<void(ValueId, Estimate&)>& made) {
  const auto compute = [&](const OpView& view, const Estimates& inputs) {
    return estimator.compute(view, inputs);
  };
  try {
    walk_estimates(test, device, {compute, made});
    return true;
  } catch (const NotValid&) {
    return false;
  } catch (const TooManyPaths&) {
    return false;
  }
}

}  // namespace

std::optional<std::vector<oracle::Ranges>> allowed_outputs(const TestCase& test,
                                                           const Device& device) {
  const ValueIds& outputs = test.graph.main().outputs;
  std::vector<oracle::Ranges> allowed(outputs.size());
  Estimator estimator(Tier::Enclosure, test.graph);
  const auto keep = [&](ValueId id, Estimate& estimate) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i] == id) allowed[i] = estimate.all_ranges();
    }
  };
  return walk_with(estimator, test, device, keep) ? std::optional(allowed) : std::nullopt;
}

bool may_be_unpredictable(const TestCase& test, const Device& device) {
  // The enclosure is the quicker, and settles nearly all graphs.
  for (const Tier tier : {Tier::Enclosure, Tier::Spread}) {
    Estimator estimator(tier, test.graph);
    if (walk_with(estimator, test, device, [](ValueId, Estimate&) {}) &&
        !estimator.may_be_unpredictable())
      return false;
  }
  return true;
}

}  // namespace tosavec
