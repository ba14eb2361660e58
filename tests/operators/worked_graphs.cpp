// The operators that only have a result within a graph.

#include "worked_results.h"

namespace tosavec::testing {
namespace {

using enum DType;

/// Adds an operator with one output.
ValueId apply(Block& block, Op op, const ValueIds& inputs, DType type, const Shape& shape,
              const Attributes& attrs = {}) {
  const ValueId output = block.add_value({"v" + std::to_string(block.values.size()), type, shape});
  block.operators.push_back({op, attrs, inputs, {output}});
  return output;
}

WorkedResult constant() {
  const Tensor data = tensor(Int16, {2, 1}, {7, -8});
  WorkedResult result{Op::Const, {}, {data}};
  Block& main = result.test.graph.main();
  main.outputs = {main.add_constant("data", data)};
  return result;
}

/// A shape is no output of a graph, so it shows in a RESHAPE.
WorkedResult constant_shape() {
  WorkedResult result = worked(Op::Reshape, {list(Int8, {1, 2, 3}), shape_tensor({3, 1})},
                               {tensor(Int8, {3, 1}, {1, 2, 3})});
  result.op = Op::ConstShape;
  return result;
}

/// condition ? x + x : x - x - x
WorkedResult cond_if(bool condition, const Numbers& expected) {
  WorkedResult result{Op::CondIf, {}, {tensor(Int32, {2}, expected)}};
  Block then{"then"};
  const ValueId a = then.add_input("a", Int32, {2});
  then.outputs = {apply(then, Op::Add, {a, a}, Int32, {2})};
  Block otherwise{"else"};
  const ValueId b = otherwise.add_input("b", Int32, {2});
  const ValueId zero = apply(otherwise, Op::Sub, {b, b}, Int32, {2});
  otherwise.outputs = {apply(otherwise, Op::Sub, {zero, b}, Int32, {2})};
  Block main;
  const ValueIds inputs{main.add_input("condition", Bool, {}), main.add_input("x", Int32, {2})};
  main.outputs = {
      apply(main, Op::CondIf, inputs, Int32, {2}, {.then_graph = "then", .else_graph = "else"})};
  result.test.graph.blocks = {main, then, otherwise};
  result.test.inputs = {filled(Bool, {}, condition ? 1 : 0), list(Int32, {3, -4})};
  return result;
}

/// while (20 > x) x += x
WorkedResult while_loop(double first, double last) {
  WorkedResult result{Op::WhileLoop, {}, {tensor(Int32, {1}, {last})}};
  Block cond{"cond"};
  const ValueIds compared{cond.add_constant("limit", list(Int32, {20})),
                          cond.add_input("a", Int32, {1})};
  cond.outputs = {apply(cond, Op::Greater, compared, Bool, {1})};
  Block body{"body"};
  const ValueId b = body.add_input("b", Int32, {1});
  body.outputs = {apply(body, Op::Add, {b, b}, Int32, {1})};
  Block main;
  const ValueId x = main.add_input("x", Int32, {1});
  main.outputs = {
      apply(main, Op::WhileLoop, {x}, Int32, {1}, {.cond_graph = "cond", .body_graph = "body"})};
  result.test.graph.blocks = {main, cond, body};
  result.test.inputs = {list(Int32, {first})};
  return result;
}

/// Declares a variable with a first value, reads it, writes the input to it, and reads it again.
WorkedResult variable(Op op) {
  WorkedResult result{op, {}, {tensor(Int8, {2}, {1, 2}), tensor(Int8, {2}, {3, 4})}};
  Block& main = result.test.graph.main();
  const ValueId x = main.add_input("x", Int8, {2});
  const ValueId state = main.add_value({"state", Int8, {2}, list(Int8, {1, 2}), "state"});
  main.operators.push_back({Op::Variable, {}, {}, {state}});
  main.outputs.push_back(apply(main, Op::VariableRead, {state}, Int8, {2}));
  main.operators.push_back({Op::VariableWrite, {}, {x}, {state}});
  main.outputs.push_back(apply(main, Op::VariableRead, {state}, Int8, {2}));
  result.test.inputs = {list(Int8, {3, 4})};
  return result;
}

}  // namespace

WorkedResults worked_graph_results() {
  return {constant(),
          constant_shape(),
          cond_if(true, {6, -8}),
          cond_if(false, {-3, 4}),
          while_loop(3, 24),
          while_loop(20, 20),
          variable(Op::Variable),
          variable(Op::VariableWrite),
          variable(Op::VariableRead)};
}

}  // namespace tosavec::testing
