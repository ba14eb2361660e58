#include "tosavec/harness/judge/allowed_values.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "tosavec/harness/judge/graph/estimate_walk.h"
#include "tosavec/harness/judge/graph/estimator.h"
#include "tosavec/harness/judge/graph/range_check.h"
#include "tosavec/harness/judge/graph/spread_check.h"
#include "tosavec/harness/judge/graph/survey.h"
#include "tosavec/harness/judge/graph/wide_bounds.h"
#include "tosavec/harness/judge/verify.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

using oracle::Range;
using oracle::Ranges;

struct Enclosed {
  /// Of the outputs that the walk reached.
  std::map<ValueId, Estimate> outputs;
  bool may_be_unpredictable = true;
  int most_sums = 0;
};

Enclosed enclose_outputs(const TestCase& test, const Device& device) {
  Enclosed all;
  for (const int sums : sums_behind(test.graph, {})) all.most_sums = std::max(all.most_sums, sums);
  if (is_too_deep_to_enclose(test.graph, all.most_sums)) return all;
  Estimator estimator(Tier::Enclosure);
  WalkSteps steps;
  steps.compute = [&](const OpView& view, const Estimates& inputs) {
    return estimator.compute(view, inputs);
  };
  steps.made = [&](ValueId id, const Estimate& estimate) {
    if (std::ranges::count(test.graph.main().outputs, id) > 0) all.outputs[id] = estimate;
  };
  try {
    walk_estimates(test, device, steps);
    all.may_be_unpredictable = estimator.may_be_unpredictable();
    return all;
  } catch (const NotValid&) {
    return {};
  } catch (const TooManyPaths&) {
    return {};
  }
}

/// Nothing unless the first or the second tier would pass all that lies in the ranges.
std::optional<Ranges> proven_ranges(const TestCase& test, const Estimate& estimate) {
  if (estimate.ranges && estimate.origin && estimate.origin_decides) {
    Origin& origin = *estimate.origin;
    return ranges_with_evidence({origin.node.op, origin.node.attributes, origin.inputs,
                                 origin.outputs, test.graph.version.release()})[estimate.output];
  }
  const bool has_only_ends = estimate.ties && estimate.is_tied;
  if (has_only_ends || has_narrow_ranges(estimate, kNarrow)) return estimate.all_ranges();
  return std::nullopt;
}

/// True if zeros would pass only because some elements may be anything.
bool passes_a_dead_board(const Ranges& ranges) {
  return std::ranges::all_of(ranges, [](const Range& range) { return range.contains(0); }) &&
         !std::ranges::all_of(ranges, &Range::is_finite);
}

/// What both the spread and the enclosure allow. There may be no `estimate`.
std::optional<Ranges> statistical_ranges(Spread& spread, ValueId id, const Estimate* estimate) {
  if (!spread.has_reference()) return std::nullopt;
  const Tensor& reference = spread.reference(id);
  const double usual = usual_size(reference);
  const Ranges enclosure = estimate != nullptr ? estimate->all_ranges() : Ranges();
  Ranges ranges = vouched_ranges(spread, id);
  for (int64_t i = 0; i < reference.size(); ++i) {
    Range& range = ranges[i];
    if (!enclosure.empty()) {
      range = {std::max(range.low, enclosure[i].low), std::min(range.high, enclosure[i].high),
               range.nan && enclosure[i].nan};
    }
    const double widest =
        is_float(reference.type()) ? std::max(std::abs(reference.number(i)), usual) : 1;
    if (!range.is_single() &&
        !(range.is_finite() && range.has_numbers() && range.high - range.low <= widest))
      return std::nullopt;
  }
  return ranges;
}

}  // namespace

std::optional<std::vector<Ranges>> allowed_outputs(const TestCase& test, const Device& device) {
  const ValueIds& outputs = test.graph.main().outputs;
  const Enclosed enclosed = enclose_outputs(test, device);
  std::optional<Spread> spread;
  std::vector<Ranges> allowed;
  for (const ValueId id : outputs) {
    const Estimate* estimate = enclosed.outputs.contains(id) ? &enclosed.outputs.at(id) : nullptr;
    std::optional<Ranges> ranges =
        estimate != nullptr ? proven_ranges(test, *estimate) : std::nullopt;
    if (!ranges && !spread) spread.emplace(test, device, outputs);
    if (!ranges && spread) ranges = statistical_ranges(*spread, id, estimate);
    if (!ranges || passes_a_dead_board(*ranges)) return std::nullopt;
    allowed.push_back(*std::move(ranges));
  }
  return allowed;
}

bool is_wrong_element(const TestCase& test, const Device& device, size_t output, int64_t element,
                      uint64_t bits) {
  const Tensor right = oracle::run(test.graph, test.inputs, {device}).outputs.at(output);
  Tensor changed = right.clone();
  changed.set_bits(element, bits);
  return verify_results(test, {{test.graph.main().outputs[output], changed}}, device).failed();
}

bool may_be_unpredictable(const TestCase& test, const Device& device) {
  const Enclosed enclosed = enclose_outputs(test, device);
  // Without a sum, intervals are hardly wider than the truth.
  if (!enclosed.may_be_unpredictable || enclosed.most_sums == 0)
    return enclosed.may_be_unpredictable;
  Spread spread(test, device, test.graph.main().outputs);
  return has_unpredictable_run(spread);
}

}  // namespace tosavec
