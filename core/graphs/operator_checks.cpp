#include "tosavec/core/graphs/operator_checks.h"

#include "tosavec/core/context.h"
#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/operators/table.h"

namespace tosavec {

using Kind = Verdict::Kind;

Verdict validate_wiring(const Block& block, Release release) {
  const auto fault = [&](const char* rule, ValueId id) {
    return Verdict{Kind::Error, rule,
                   fmt::format("tensor '{}' of block '{}'", block.values[id].name, block.name)};
  };
  std::vector<int> sources(block.values.size());
  ValueIds read = block.outputs;
  for (const ValueId id : block.inputs) ++sources[id];
  for (const Operator& node : block.operators) {
    for (const ValueId id : node.outputs) ++sources[id];
    read.insert(read.end(), node.inputs.begin(), node.inputs.end());
  }
  for (ValueId id = 0; id < sources.size(); ++id) {
    if (sources[id] > 1 && block.values[id].variable.empty())
      return fault("TensorProducedTwice", id);
  }
  for (const ValueId id : read) {
    if (sources[id] == 0 && block.values[id].variable.empty())
      return fault("TensorNotProduced", id);
  }
  for (const ValueIds* boundary : {&block.inputs, &block.outputs}) {
    for (const ValueId id : *boundary) {
      const Value& value = block.values[id];
      if (value.type == DType::Unknown || !value.variable.empty() ||
          (value.type == DType::ShapeValue && release >= kRelease1)) {
        return fault("WrongGraphInterface", id);
      }
      if (element_count(value.shape) == 0)
        return {Kind::Unpredictable, rule::kDimensionSmallerOne, fault("", id).detail};
    }
  }
  if (schedule(block).size() != block.operators.size()) {
    return {Kind::Error, "GraphCycle", fmt::format("block '{}'", block.name)};
  }
  return {};
}

bool has_late_parameter(const OpView& view) {
  const OperatorInfo& entry = info(view.node.op);
  for (size_t i = 0; i < view.node.inputs.size(); ++i) {
    if (entry.input(i).compile_time_constant && !view.is_constant(i)) return true;
  }
  return false;
}

void count_iteration(int64_t& iterations) {
  check_stop();
  if (++iterations <= limits().loop_iterations) return;
  throw LimitPassed("WHILE_LOOP passed the limit of {} iterations (--max-iterations)",
                    limits().loop_iterations);
}

Unsupported no_handler(const Attributes& custom) {
  return Unsupported("there is no handler for the CUSTOM operator '{}' of domain '{}'",
                     custom.operator_name, custom.domain_name);
}

}  // namespace tosavec
