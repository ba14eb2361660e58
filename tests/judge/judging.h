#pragma once

#include <cmath>
#include <string>

#include "support.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/harness/judge/verify.h"

namespace tosavec::testing {

inline constexpr double kInfinity = HUGE_VAL;
inline constexpr double kNan = NAN;

/// Judges `values` as the test's first output.
inline Assessment judged(const TestCase& test, const Numbers& values,
                         const JudgeOptions& options = {}) {
  const ValueId id = test.graph.main().outputs[0];
  const Value& output = test.graph.main().values[id];
  return verify_results(test, {{id, tensor(output.type, output.shape, values)}}, {}, options);
}

inline TestCase product_of(const Tensor& a, const Tensor& b) {
  return one_operator(Op::Mul, {a, b, list(DType::Int8, {0})}, a.type());
}

/// Feeds the test's first output to one more operator, whose result takes its place. The other
/// operands are constants.
inline TestCase then(TestCase test, Op op, const Tensors& others = {},
                     std::optional<DType> type = {}, const Attributes& attrs = {}) {
  Block& block = test.graph.main();
  const auto name = [&] { return "t" + std::to_string(block.values.size()); };
  ValueIds inputs{block.outputs[0]};
  for (const Tensor& other : others) inputs.push_back(block.add_constant(name(), other));
  if (op == Op::Mul) inputs.push_back(block.add_constant(name(), list(DType::Int8, {0})));
  const ValueId id = block.add_value({name(), type.value_or(block.values[inputs[0]].type)});
  block.operators.push_back({op, attrs, inputs, {id}});
  const Device device;
  block.values[id].shape =
      info(op).infer({test.graph, block, block.operators.back(), device}).value();
  block.outputs[0] = id;
  return test;
}

}  // namespace tosavec::testing
