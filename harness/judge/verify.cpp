#include "tosavec/harness/judge/verify.h"

#include <algorithm>

#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/graphs/variable_orders.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/judge/graph/operator_check.h"
#include "tosavec/harness/judge/graph/survey.h"
#include "tosavec/harness/judge/graph/tiers.h"
#include "tosavec/harness/judge/tolerance.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {

namespace {

/// A variable's read and write that no tensor joins may come in either order.
Assessment judge_in_any_order(const TestCase& test, const Results& results, const Device& device,
                              const JudgeOptions& options, const ValueIds& trusted) {
  constexpr size_t kMostOrders = 64;
  Assessment as_written = judge_by_tiers(test, results, device, options, trusted);
  if (!as_written.failed()) return as_written;
  const std::vector<Graph> orders = other_variable_orders(test.graph, kMostOrders);
  for (const Graph& graph : orders) {
    TestCase other = test;
    other.graph = graph;
    // An order that reads a variable before it has a value would excuse any result.
    Assessment own = judge_by_tiers(other, results, device, options, trusted);
    if (own.verdict.valid() && !own.failed()) return own;
  }
  if (orders.size() < kMostOrders) return as_written;
  return Assessment::cannot_decide("its variables have too many orders",
                                   "in the file's order it is wrong: " + as_written.reason);
}

}  // namespace

Results results_of(const Graph& graph, const Tensors& outputs) {
  Results results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]) results[graph.main().outputs[i]] = outputs[i];
  }
  return results;
}

Assessment judge_operator(const OpView& view, const OpCall& call, const TestCase& test,
                          LayerLog* log) {
  Assessment assessment = check_bound(view, call, test, true, log);
  const std::optional<LargestError> error = assessment.largest_error;
  if (assessment.passed() && error && error->absolute > 0 &&
      !is_moved_to_output(view.block, view.node.outputs))
    assessment.largest_error = {.share_of_bound = error->share_of_bound};
  if (assessment.failed() && &view.block == &view.graph.main())
    assessment.wrong_value = view.node.outputs[0];
  return assessment;
}

Assessment out_of_time(const JudgeOptions& options) {
  return Assessment::cannot_decide(
      "judging took too long",
      fmt::format("judging took more than the {} s of --timeout", options.time_limit->count()));
}

Assessment verify_results(const TestCase& test, const Results& results, const Device& device,
                          const JudgeOptions& options, const ValueIds& trusted) {
  Assessment assessment;
  try {
    run_with_time_limit(options.time_limit, [&] {
      // The interpreter knows when an illegal operator does not count.
      if (!validate(test.graph, device).valid())
        assessment.verdict = oracle::run(test.graph, test.inputs, {device}).verdict;
      if (!assessment.verdict.valid()) return;
      if (!options.tolerance || options.layers)
        assessment = judge_in_any_order(test, results, device, options, trusted);
      if (!options.tolerance) return;
      std::vector<Layer> layers = std::move(assessment.layers);
      assessment = judge_by_tolerance(test, results, device, *options.tolerance);
      assessment.layers = std::move(layers);
    });
  } catch (const TimedOut&) {
    if (!options.time_limit) throw;
    return out_of_time(options);
  }
  return assessment;
}

}  // namespace tosavec
