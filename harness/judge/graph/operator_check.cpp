#include "tosavec/harness/judge/graph/operator_check.h"

#include <algorithm>
#include "tosavec/core/error.h"
#include "tosavec/harness/judge/graph/estimate_walk.h"
#include "tosavec/harness/judge/graph/wide_bounds.h"
#include "tosavec/harness/judge/verify.h"

namespace tosavec {
namespace {

Assessment judge_copy(const Value& value, const Tensor& actual, const Tensor& original) {
  const std::optional<oracle::Violation> violation = oracle::judge_exact(actual, original);
  if (!violation) return {};
  Assessment wrong = Assessment::failure(
      {}, kWrongOutput,
      fmt::format("output '{}': {}", value.name, to_string(*violation, value.shape)));
  wrong.errors = map_errors(value.shape, violation->elements);
  wrong.tier = Tier::Operator;
  return wrong;
}

Assessment without_blame(const Assessment& failure) {
  Assessment wrong = Assessment::failure(
      {}, kWrongOutput, failure.reason + "; the fault may lie in an earlier operator");
  wrong.errors = failure.errors;
  wrong.tier = failure.tier;
  wrong.largest_error = failure.largest_error;
  return wrong;
}

}  // namespace

Assessment check_bound(const OpView& view, const OpCall& call, const TestCase& test, bool is_alone,
                       LayerLog* log) {
  // What a test states is about the operators that make its outputs.
  const Block& main = test.graph.main();
  const bool is_stated =
      &view.block != &main || std::ranges::count(main.outputs, view.node.outputs[0]) > 0;
  const oracle::StatedBounds stated = is_stated ? test.bounds : oracle::StatedBounds{};
  oracle::ErrorMeasure measure;
  const std::optional<oracle::Violation> violation = oracle::judge(call, stated, &measure);
  if (log != nullptr) log->record(view.node, measure, !violation);

  Assessment assessment;
  if (violation) {
    const Value& value = view.out(violation->output);
    const Subject subject = subject_of(view);
    assessment = Assessment::failure(subject, violation->rule,
                                     fmt::format("{}, result '{}': {}", to_string(subject),
                                                 value.name, to_string(*violation, value.shape)));
    assessment.errors = map_errors(value.shape, violation->elements);
  } else if (!is_bound_evidence(call, stated, measure.largest, is_alone)) {
    return Assessment::cannot_decide(
        "the bound is too wide",
        fmt::format("result '{}' is far from its reference, but the bound of {} is as large as the "
                    "result",
                    view.out().name, to_string(subject_of(view))));
  }
  assessment.tier = Tier::Operator;
  assessment.add_error(measure);
  return assessment;
}

Assessment check_operator(const TestCase& test, const Device& device, ValueId id,
                          const Tensor& actual, const Estimate& estimate, LayerLog* log) {
  if (!estimate.origin) return judge_copy(test.graph.main().values[id], actual, estimate.value);
  Origin& origin = *estimate.origin;
  const bool together = origin.outputs[estimate.output].data() == actual.data();
  if (together && origin.judged) return *origin.judged;

  Tensors outputs = origin.outputs;
  outputs[estimate.output] = actual;
  const OpView view{test.graph, origin.block, origin.node, device, origin.inputs};
  const OpCall call{origin.node.op, origin.node.attributes, origin.inputs, outputs, view.release()};
  Assessment assessment;
  try {
    assessment = check_bound(view, call, test, estimate.origin_decides, log);
  } catch (const RequireFailure&) {
    throw NotValid{};
  }
  if (assessment.failed()) return origin.inputs_given ? assessment : without_blame(assessment);

  if (together) origin.judged = assessment;
  return assessment;
}

}  // namespace tosavec
