#include "support.h"

#include "tosavec/core/error.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/schedule/scheduler.h"

namespace tosavec::testing {

Tensor tensor(DType type, const Shape& shape, const Numbers& values) {
  return Tensor::of_numbers(type, shape, values);
}

Tensor list(DType type, const Numbers& values) {
  return tensor(type, {std::ssize(values)}, values);
}

Tensor filled(DType type, const Shape& shape, double value) {
  return tensor(type, shape, Numbers(element_count(shape), value));
}

Numbers numbers(const Tensor& tensor) {
  Numbers values(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) values[i] = tensor.number(i);
  return values;
}

TestCase one_operator(Op op, const Tensors& inputs, DType output_type, const Attributes& attrs,
                      Version version) {
  TestCase test{.graph = {version}};
  Block& block = test.graph.main();
  Operator node{op, attrs};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string name = fmt::format("in{}", i);
    const bool constant =
        info(op).input(i).compile_time_constant || inputs[i].type() == DType::ShapeValue;
    node.inputs.push_back(constant ? block.add_constant(name, inputs[i])
                                   : block.add_input(name, inputs[i].type(), inputs[i].shape()));
    if (!constant) test.inputs.push_back(inputs[i]);
  }
  const Shape shape = info(op).infer({test.graph, block, node, {}}).value_or(inputs[0].shape());
  for (size_t i = 0; i < info(op).outputs.size(); ++i) {
    const Operand& output = info(op).outputs[i];
    if (output.form == Operand::Form::Optional && inputs.size() < info(op).inputs.size()) break;
    const DType type = output.role == Operand::Role::Scale ? output.fixed_type : output_type;
    node.outputs.push_back(
        block.add_value({fmt::format("out{}", i), type, info(op).output_shape(i, shape)}));
  }
  block.outputs = node.outputs;
  block.operators.push_back(node);
  return test;
}

const std::vector<std::unique_ptr<Implementation>>& built_ins() {
  static const auto all = [] {
    std::vector<std::unique_ptr<Implementation>> made;
    made.push_back(make_implementation("oracle"));
    for (const std::string& target : Executor::targets())
      made.push_back(make_implementation("executor:" + target));
    return made;
  }();
  return all;
}

void expect_result(const TestCase& test, const Numbers& expected, size_t output) {
  for (const auto& implementation : built_ins()) {
    const Outcome outcome = implementation->run(test, {});
    ASSERT_TRUE(outcome.verdict.valid())
        << implementation->name() << ": " << to_string(outcome.verdict);
    const Tensor& result = outcome.outputs.at(output);
    ASSERT_EQ(result.size(), std::ssize(expected));
    EXPECT_TRUE(same_values(result, tensor(result.type(), result.shape(), expected)))
        << implementation->name() << " gives " << ::testing::PrintToString(numbers(result))
        << ", not " << ::testing::PrintToString(expected);
  }
}

void expect_verdict(const TestCase& test, Verdict::Kind kind, std::string_view rule) {
  for (const auto& implementation : built_ins()) {
    const Verdict verdict = implementation->run(test, {}).verdict;
    EXPECT_TRUE(verdict.kind == kind && verdict.rule == rule)
        << implementation->name() << ": " << to_string(verdict) << ", not " << rule;
  }
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  ADD_FAILURE() << "no Error was thrown";
  return "";
}

::testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "'" << text << "' lacks '" << part << "'";
}

Assessment assess(const TestCase& test, const Implementation& implementation, const Device& device,
                  const JudgeOptions& options) {
  const Trial trial{test, 0, implementation.side(), device, options};
  const Outcome outcome = implementation.run(test, {device});
  return Scheduler({&implementation}).judge_alone(judge_outcome(trial, outcome));
}

Assessment diff(const TestCase& test, const Implementation& a, const Implementation& b,
                const Device& device, const JudgeOptions& options) {
  return Scheduler({&a, &b}).diff(test, device, options);
}

void expect_agreement(const TestCase& test, Verdict::Kind kind) {
  const Assessment assessment = diff(test, *built_ins()[1], *built_ins()[0], {});
  EXPECT_TRUE(assessment.passed()) << test.name << ": " << assessment.reason;
  const Outcome best = built_ins()[1]->run(test, {});
  EXPECT_EQ(best.verdict.kind, kind) << test.name << ": " << to_string(best.verdict);
  for (size_t i = 2; i < built_ins().size(); ++i) {
    const Outcome other = built_ins()[i]->run(test, {});
    EXPECT_TRUE(other.verdict.kind == best.verdict.kind &&
                std::ranges::equal(other.outputs, best.outputs, same_values))
        << test.name << " differs on " << built_ins()[i]->name();
  }
}

}  // namespace tosavec::testing
