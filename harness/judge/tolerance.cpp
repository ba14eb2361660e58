#include "tosavec/harness/judge/tolerance.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/scalars.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

RunResult run_unrounded(const TestCase& test, const Device& device) {
  const auto compute = [](const OpView& /*view*/, const OpCall& call) {
    std::ranges::copy(oracle::reference_of(call), call.out.begin());
  };
  return interpret(test.graph, test.inputs, compute, {device});
}

bool is_unsigned_result(const Block& block, ValueId id) {
  return std::ranges::any_of(block.operators, [&](const Operator& node) {
    return node.attributes.output_unsigned && node.outputs == ValueIds{id};
  });
}

}  // namespace

Assessment judge_by_tolerance(const TestCase& test, const Results& results, const Device& device,
                              const Tolerance& tolerance) {
  const RunResult rounded = oracle::run(test.graph, test.inputs, {device});
  if (!rounded.verdict.valid()) return Assessment::pass(rounded.verdict);
  RunResult unrounded = run_unrounded(test, device);
  if (!unrounded.verdict.valid()) unrounded = rounded;

  const auto bound_at = [&](double reference) {
    return std::isfinite(reference) ? tolerance.absolute + tolerance.relative * std::abs(reference)
                                    : 0;
  };
  const auto is_within = [&](double actual, double reference) {
    return actual == reference || (std::isnan(actual) && std::isnan(reference)) ||
           std::abs(actual - reference) <= bound_at(reference);
  };

  const Block& block = test.graph.main();
  Assessment assessment;
  oracle::ErrorMeasure measure;
  for (size_t output = 0; output < block.outputs.size() && assessment.passed(); ++output) {
    const ValueId id = block.outputs[output];
    if (!results.contains(id)) continue;
    const Value& value = block.values[id];
    const bool as_unsigned = is_unsigned_result(block, id);
    const auto number = [&](const Tensor& tensor, int64_t i) {
      return as_unsigned ? static_cast<double>(oracle::extended(tensor, i, true))
                         : tensor.number(i);
    };
    std::optional<oracle::Violation> violation;
    for (int64_t i = 0; i < results.at(id).size(); ++i) {
      const double actual = number(results.at(id), i);
      const double reference = number(unrounded.outputs[output], i);
      const double nearest = is_float(value.type) ? round_to(value.type, reference) : reference;
      measure.add(value.type, actual, reference, bound_at(reference));
      if (value.type == DType::Int64) {
        const Tensor& own = rounded.outputs[output];
        const auto distance = oracle::wide(results.at(id).integer(i)) - own.integer(i);
        if (std::abs(static_cast<double>(distance)) <= bound_at(own.number(i))) continue;
      } else if (is_within(actual, reference) || actual == nearest ||
                 is_within(actual, number(rounded.outputs[output], i))) {
        continue;
      }
      if (!violation) {
        violation = {output, i, actual, reference, bound_at(reference), "tolerance"};
        if (value.type == DType::Int64)
          violation->integers = {results.at(id).integer(i), rounded.outputs[output].integer(i)};
      }
      violation->elements.push_back(i);
    }
    if (!violation) continue;
    assessment = Assessment::failure(
        {}, "outside the tolerance",
        fmt::format("output '{}': {}", value.name, to_string(*violation, value.shape)));
    assessment.errors = map_errors(value.shape, violation->elements);
  }
  assessment.tier = Tier::Tolerance;
  assessment.add_error(measure);
  return assessment;
}

}  // namespace tosavec
