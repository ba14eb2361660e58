#pragma once

#include "judging.h"
#include "tosavec/generator/data/data.h"

namespace tosavec::testing {

/// Builds the layers of a transformer, on an input of [1, tokens, width] with ordinary data.
class LayerStack {
 public:
  LayerStack(DType type, const Shape& shape) : type_(type) {
    block().add_input("x", type, shape);
    test_.inputs = {drawn(shape, 2)};
  }

  ValueId input() { return block().inputs[0]; }
  ValueId constant(const Tensor& data) { return block().add_constant(name(), data); }

  ValueId apply(Op op, ValueIds inputs, const Attributes& attrs = {},
                std::optional<DType> type = {}) {
    if (op == Op::Mul) inputs.push_back(constant(list(DType::Int8, {0})));
    const ValueId id = block().add_value({name(), type.value_or(type_)});
    block().operators.push_back({op, attrs, inputs, {id}});
    const Device device;
    block().values[id].shape =
        info(op).infer({test_.graph, block(), block().operators.back(), device}).value();
    return id;
  }

  ValueId product(ValueId a, ValueId b) {
    const ValueId zero = constant(list(type_, {0}));
    if (type_ != DType::Bf16) return apply(Op::Matmul, {a, b, zero, zero});
    return apply(Op::Cast, {apply(Op::Matmul, {a, b, zero, zero}, {}, DType::Fp32)});
  }

  ValueId linear(ValueId x, double gain = 1) {
    const int64_t width = block().values[x].shape[2];
    const double most = gain * std::sqrt(3 / static_cast<double>(width));
    return product(x, constant(drawn({1, width, width}, most)));
  }

  ValueId norm(ValueId x) {
    const auto width = static_cast<double>(block().values[x].shape[2]);
    const ValueId squares = apply(Op::ReduceSum, {apply(Op::Mul, {x, x})}, {.axis = 2});
    const ValueId mean = apply(Op::Mul, {squares, constant(filled(type_, {1, 1, 1}, 1 / width))});
    return apply(Op::Mul, {x, apply(Op::Rsqrt, {mean})});
  }

  ValueId softmax(ValueId x) {
    const ValueId powers =
        apply(Op::Exp, {apply(Op::Sub, {x, apply(Op::ReduceMax, {x}, {.axis = 2})})});
    const ValueId sum = apply(Op::ReduceSum, {powers}, {.axis = 2});
    return apply(Op::Mul, {powers, apply(Op::Reciprocal, {sum})});
  }

  TestCase ending_in(ValueId output) {
    block().outputs = {output};
    return test_;
  }

 private:
  Block& block() { return test_.graph.main(); }
  std::string name() { return "t" + std::to_string(block().values.size()); }

  Tensor drawn(const Shape& shape, double most) {
    Tensor data(type_, shape);
    fill::reals(-most, most)(data, random_);
    return data;
  }

  DType type_;
  TestCase test_;
  Random random_{1};
};

inline TestCase transformer(DType type, int64_t tokens, int64_t width, int depth) {
  LayerStack stack(type, {1, tokens, width});
  ValueId x = stack.input();
  for (int layer = 0; layer < depth; ++layer) {
    const ValueId normal = stack.norm(x);
    const ValueId queries = stack.linear(normal, 1 / std::sqrt(static_cast<double>(width)));
    const ValueId keys = stack.apply(Op::Transpose, {stack.linear(normal)}, {.perms = {0, 2, 1}});
    const ValueId weights = stack.softmax(stack.product(queries, keys));
    x = stack.apply(Op::Add, {x, stack.product(weights, stack.linear(normal))});
    const ValueId hidden = stack.linear(stack.norm(x));
    const ValueId gated = stack.apply(Op::Mul, {hidden, stack.apply(Op::Sigmoid, {hidden})});
    x = stack.apply(Op::Add, {x, stack.linear(gated)});
  }
  return stack.ending_in(stack.norm(x));
}

}  // namespace tosavec::testing
