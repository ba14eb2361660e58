#include <fmt/core.h>

#include <algorithm>

#include "tosavec/generator/spaces/spaces.h"

namespace tosavec::spaces {
namespace {

/// Small enough that the additions in a subgraph stay exact, and so any order of judging agrees.
Fill small_integers() { return fill::integers(-50, 50); }

/// Builds a subgraph. Older tools need every name to be unique in the whole file.
class Subgraph {
 public:
  explicit Subgraph(std::string name) { block.name = std::move(name); }

  ValueId input(DType type, const Shape& shape) {
    return block.add_input(next_name(), type, shape);
  }
  ValueId constant(const Tensor& data) { return block.add_constant(next_name(), data); }
  ValueId value(DType type, const Shape& shape) {
    return block.add_value({next_name(), type, shape});
  }

  ValueId apply(Op op, const ValueIds& inputs, DType type = DType::Unknown) {
    const Value first = block.values[inputs[0]];
    const ValueId output = value(type == DType::Unknown ? first.type : type, first.shape);
    block.operators.push_back({op, {}, inputs, {output}});
    return output;
  }

  /// A sum, or a difference; for INT8, which has neither, bitwise operators.
  ValueId combine(ValueId a, ValueId b, bool adding) {
    if (block.values[a].type == DType::Int8)
      return apply(adding ? Op::BitwiseXor : Op::BitwiseAnd, {a, b});
    return apply(adding ? Op::Add : Op::Sub, {a, b});
  }

  Block block;

 private:
  [[nodiscard]] std::string next_name() const {
    return fmt::format("{}-{}", block.name, block.values.size());
  }
};

Tensor scalar(DType type, int64_t value) { return Tensor::of_integers(type, {}, {value}); }

int64_t choose_nesting(Draft& c) {
  const std::optional<int64_t> most = c.limit(rule::kMaxNesting, &Level::max_nesting);
  return std::clamp<int64_t>(c.named_number("nest",
                                            most                      ? *most
                                            : c.wants(Emphasis::None) ? c.pick("nesting", {1, 2})
                                                                      : 1,
                                            1),
                             1, 300);
}

/// How many tensors pass through besides the `own` that the operator needs.
int64_t choose_extra_operands(Draft& c, int64_t own) {
  const std::optional<int64_t> most = c.limit("MaxTensorListSize", &Level::max_tensor_list_size);
  return std::clamp<int64_t>(c.named_number("extra", most ? *most - own : 0, 0), 0, 1024);
}

ValueIds outputs_like(Draft& c, std::span<const ValueId> inputs) {
  ValueIds outputs;
  for (const ValueId id : inputs)
    outputs.push_back(
        c.block().add_value({"", c.block().values[id].type, c.block().values[id].shape}));
  return outputs;
}

Attributes branches(int64_t depth) {
  return {.then_graph = fmt::format("then_{}", depth), .else_graph = fmt::format("else_{}", depth)};
}

void cond_if(Draft& c) {
  const bool constant =
      c.named_variant(c.wants(Emphasis::None) && c.flip("constant") ? "const" : "binary") ==
      "const";
  const Shape shape = c.named_shape(c.any_shape(0));
  const int64_t condition = c.named_number("cond", c.pick("condition", {1, 0}));
  const int64_t nesting = choose_nesting(c);
  const int64_t operands = constant ? 0 : 2 + choose_extra_operands(c, 2);
  const Shape condition_shape(
      c.named_number("crank", c.wants(Emphasis::None) ? c.pick("condition rank", {0, 1, 3}) : 0,
                     0) %
          7,
      1);
  ValueIds inputs{c.operand(DType::Bool, condition_shape, fill::integers(condition, condition))};
  for (int64_t i = 0; i < operands; ++i)
    inputs.push_back(c.operand(c.type(), shape, small_integers()));
  c.attrs = branches(0);
  c.apply(inputs, {c.block().add_value({"", c.type(), shape})});

  for (int64_t depth = 0; depth < nesting; ++depth) {
    for (const bool then : {true, false}) {
      Subgraph branch(then ? branches(depth).then_graph : branches(depth).else_graph);
      for (int64_t i = 0; i < operands; ++i) branch.input(c.type(), shape);
      if (then && depth + 1 < nesting) {
        ValueIds passed = branch.block.inputs;
        passed.insert(passed.begin(), branch.constant(scalar(DType::Bool, 1)));
        branch.block.outputs = {branch.value(c.type(), shape)};
        branch.block.operators.push_back(
            {Op::CondIf, branches(depth + 1), passed, branch.block.outputs});
      } else if (constant) {
        branch.block.outputs = {branch.constant(Tensor::zeros(c.type(), shape))};
        c.then([&c, index = c.graph.blocks.size()](Random& random) {
          Value& value = c.graph.blocks[index].values[0];
          small_integers()(value.data = value.data.clone(), random);
        });
      } else {
        ValueId result = branch.block.inputs[0];
        for (int64_t i = 1; i < operands; ++i)
          result = branch.combine(result, branch.block.inputs[i], then);
        branch.block.outputs = {result};
      }
      c.graph.blocks.push_back(branch.block);
    }
  }
}

Attributes loop_graphs(int64_t depth) {
  return {.cond_graph = fmt::format("cond_{}", depth), .body_graph = fmt::format("body_{}", depth)};
}

/// Counts its first operand down to zero, adding the second to each later one every time.
void while_loop(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(0));
  const int64_t iterations = c.named_number("iter", c.around("iterations", {3, 0, 1, 5}));
  const int64_t nesting = choose_nesting(c);
  const int64_t tensors = 2 + choose_extra_operands(c, 3);
  ValueIds inputs{c.operand(DType::Int32, {}, fill::integers(iterations, iterations))};
  for (int64_t i = 0; i < tensors; ++i)
    inputs.push_back(c.operand(c.type(), shape, small_integers()));
  c.attrs = loop_graphs(0);
  c.apply(inputs, outputs_like(c, inputs));

  for (int64_t depth = 0; depth < nesting; ++depth) {
    Subgraph cond(loop_graphs(depth).cond_graph);
    Subgraph body(loop_graphs(depth).body_graph);
    for (const ValueId id : inputs) {
      for (Subgraph* graph : {&cond, &body})
        graph->input(c.block().values[id].type, c.block().values[id].shape);
    }
    cond.block.outputs = {
        cond.apply(Op::Greater, {0, cond.constant(scalar(DType::Int32, 0))}, DType::Bool)};
    const ValueId one = body.constant(scalar(DType::Int32, 1));
    ValueIds state = body.block.inputs;
    if (depth + 1 < nesting) {
      ValueIds passed = state;
      passed[0] = one;
      for (ValueId& id : state)
        id = body.value(body.block.values[id].type, Shape(body.block.values[id].shape));
      body.block.operators.push_back({Op::WhileLoop, loop_graphs(depth + 1), passed, state});
    }
    body.block.outputs = {body.apply(Op::Sub, {0, one}), body.apply(Op::Identity, {state[1]})};
    for (size_t i = 2; i < state.size(); ++i)
      body.block.outputs.push_back(body.combine(state[i], state[1], true));
    c.graph.blocks.push_back(cond.block);
    c.graph.blocks.push_back(body.block);
  }
}

void constant(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(0));
  c.named_data();
  const ValueId id = c.block().add_value({"", c.type(), shape});
  c.apply({}, {id});
  c.then([&c, id, shape](Random& random) {
    c.data()(c.tensor(id) = Tensor(c.type(), shape), random);
  });
}

/// A shape cannot leave a graph, so a RESHAPE shows its value.
void constant_shape(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(0));
  const ValueId input = c.operand(c.type(), {element_count(shape)}, fill::ordinary());
  const ValueId id =
      c.block().add_value({"", DType::ShapeValue, {std::ssize(shape)}, shape_tensor(shape)});
  c.apply({}, {id});
  c.block().outputs = {c.block().add_value({"", c.type(), shape})};
  c.block().operators.push_back({Op::Reshape, {}, {input, id}, c.block().outputs});
}

/// Reads a variable's first value, overwrites it, and reads it again. No tensor orders these, so
/// only a test without a write demands the first value, and only one without that the written one.
void variable(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(0));
  // Without a first value, a write must come before the read, and would break the rule first.
  const bool reads_first =
      c.op() == Op::VariableRead && c.name().kind != CaseKind::Positive && c.release() >= kDraft;
  const bool initialised =
      c.named_number("init", reads_first ? 1 : c.pick("initial value", {1, 0})) != 0;
  const ValueId input = c.operand(c.type(), shape, fill::ordinary());
  const ValueId state =
      c.block().add_value({.type = c.type(), .shape = shape, .variable = "state"});
  ValueIds outputs;
  const auto add = [&](Op op, const ValueIds& from, ValueId to) {
    if (op == c.op()) return c.apply(from, {to});
    c.block().operators.push_back({op, {}, from, {to}});
  };
  const auto read = [&] {
    add(Op::VariableRead, {state},
        outputs.emplace_back(c.block().add_value({"", c.type(), shape})));
  };
  // A fault in the variable would be met first by any operator before the one under test.
  if (c.op() == Op::Variable || c.name().kind == CaseKind::Positive) add(Op::Variable, {}, state);
  if (initialised && (c.op() != Op::VariableWrite || c.name().kind == CaseKind::Positive)) read();
  if (c.op() != Op::VariableRead || !initialised) add(Op::VariableWrite, {input}, state);
  if (outputs.empty() || c.name().kind == CaseKind::Positive) read();
  c.block().outputs = outputs;
  if (initialised)
    c.then([&c, state, shape](Random& random) {
      fill::ordinary()(c.tensor(state) = Tensor(c.type(), shape), random);
    });
}

/// Nobody can say what it gives, so its only tests are those that break a rule.
void custom(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(0));
  ValueIds inputs;
  for (int64_t i = choose_extra_operands(c, 1); i >= 0; --i)
    inputs.push_back(c.operand(c.type(), shape, fill::ordinary()));
  c.attrs = {.operator_name = "example", .domain_name = "tosavec"};
  c.apply(inputs, outputs_like(c, std::span(inputs).first(1)));
}

}  // namespace

void add_graph_operators(Spaces& spaces) {
  spaces[Op::CondIf] = cond_if;
  spaces[Op::WhileLoop] = while_loop;
  spaces[Op::Const] = constant;
  spaces[Op::ConstShape] = constant_shape;
  spaces[Op::Variable] = spaces[Op::VariableWrite] = spaces[Op::VariableRead] = variable;
  spaces[Op::Custom] = custom;
}

}  // namespace tosavec::spaces
