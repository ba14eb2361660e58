// The operators that compute nothing: constants, control flow, variables and CUSTOM.

#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

Operand list(std::string_view name) { return {.name = name, .form = Operand::Form::List}; }

Rows data_rows() {
  return Rows{kRowBool,
              {{Int4}, kInt | kInt4},
              {{Int8}, kProfiles},
              {{Int16}, kProfiles},
              {{Int32}, kProfiles},
              {{Int48}, kInt | kInt16}} +
         kFp8Rows + kFloatRows + Rows{kRowInt64} + product({kBlockTypes});
}

Entries data_nodes() {
  const Rule without_data = error_if(rule::kConstWithoutData, [](const OpView& view) {
    return !view.out().data && element_count(view.out().shape) > 0;
  });
  const Rows unsigned_rows{{{UInt8}, kInt}, {{UInt16}, kInt}};
  return {
      {.op = Op::Const,
       .name = "CONST",
       .outputs = {{"output", 0}},
       .rows = data_rows() + unsigned_rows + only_by_name(product({kBareBlockTypes})),
       .rules = {without_data},
       .family = Family::DataNodes},
      {.op = Op::Identity,
       .name = "IDENTITY",
       .inputs = {{"input1", 0}},
       .outputs = {{"output", 0}},
       .rows = data_rows() + unsigned_rows,
       .infer = same_as_input,
       .rules = {output_shape("DimensionMismatch")},
       .family = Family::DataNodes},
      {.op = Op::ConstShape,
       .name = "CONST_SHAPE",
       .outputs = {shape_operand("output")},
       .rows = {{{}, kProfiles}},
       .rules = {without_data},
       .releases = kSince1,
       .family = Family::ShapeOperators},
  };
}

bool lists_differ(const Block& block_a, std::span<const ValueId> a, const Block& block_b,
                  const ValueIds& b) {
  return !std::ranges::equal(a, b, [&](ValueId id_a, ValueId id_b) {
    const Value& value_a = block_a.values[id_a];
    const Value& value_b = block_b.values[id_b];
    return value_a.type == value_b.type && value_a.shape == value_b.shape;
  });
}

using GraphName = std::string Attributes::*;

const Block& subgraph(const OpView& view, GraphName name) {
  return *view.graph.find_block(view.attrs().*name);
}

/// Broken when the operator's `outer` list, less a condition, differs from the subgraph's `inner`
/// list.
Rule list_rule(std::string_view name, ValueIds Operator::*outer, GraphName graph,
               ValueIds Block::*inner) {
  return error_if(name, [=](const OpView& view) {
    const size_t skipped = view.node.op == Op::CondIf && outer == &Operator::inputs ? 1 : 0;
    const Block& block = subgraph(view, graph);
    return lists_differ(view.block, std::span(view.node.*outer).subspan(skipped), block,
                        block.*inner);
  });
}

Rules subgraph_rules(GraphName first, GraphName second) {
  return {structural_error_if("GraphNotFound",
                              [=](const OpView& view) {
                                return view.graph.find_block(view.attrs().*first) == nullptr ||
                                       view.graph.find_block(view.attrs().*second) == nullptr;
                              }),
          error_if(rule::kMaxNesting, [](const OpView& view) {
            return view.nesting >= (view.release() < 80 ? kLevelNone : view.level()).max_nesting;
          })};
}

OperatorInfo cond_if() {
  constexpr GraphName kThen = &Attributes::then_graph;
  constexpr GraphName kElse = &Attributes::else_graph;
  return {.op = Op::CondIf,
          .name = "COND_IF",
          .inputs = {{"condition"}, list("input_list")},
          .outputs = {list("output_list")},
          .attributes = {{"then_graph", kThen}, {"else_graph", kElse}},
          .rows = {{{}, kProfiles | kControlFlow}},
          .rules =
              subgraph_rules(kThen, kElse) +
              Rules{
                  list_rule("CondIfInputListThenGraphMismatch", &Operator::inputs, kThen,
                            &Block::inputs),
                  list_rule("CondIfInputListElseGraphMismatch", &Operator::inputs, kElse,
                            &Block::inputs),
                  list_rule("CondIfOutputListThenGraphMismatch", &Operator::outputs, kThen,
                            &Block::outputs),
                  list_rule("CondIfOutputListElseGraphMismatch", &Operator::outputs, kElse,
                            &Block::outputs),
                  error_if("CondIfCondNotMatchingBool",
                           [](const OpView& view) { return view.in(0).type != Bool; }),
                  error_if("CondIfCondShapeNotSizeOne",
                           [](const OpView& view) { return element_count(view.in(0).shape) != 1; }),
              },
          .family = Family::ControlFlow};
}

OperatorInfo while_loop() {
  constexpr GraphName kCond = &Attributes::cond_graph;
  constexpr GraphName kBody = &Attributes::body_graph;
  return {.op = Op::WhileLoop,
          .name = "WHILE_LOOP",
          .inputs = {list("input_list")},
          .outputs = {list("output_list")},
          .attributes = {{"cond_graph", kCond}, {"body_graph", kBody}},
          .rows = {{{}, kProfiles | kControlFlow}},
          .rules =
              subgraph_rules(kCond, kBody) +
              Rules{
                  error_if("InputListOutputListMismatch",
                           [](const OpView& view) {
                             return lists_differ(view.block, view.node.inputs, view.block,
                                                 view.node.outputs);
                           }),
                  list_rule("InputListCondGraphMismatch", &Operator::inputs, kCond, &Block::inputs),
                  list_rule("InputListBodyGraphInputMismatch", &Operator::inputs, kBody,
                            &Block::inputs),
                  list_rule("InputListBodyGraphOutputMismatch", &Operator::inputs, kBody,
                            &Block::outputs),
                  error_if("CondGraphOutputShapeNotSizeOne",
                           [](const OpView& view) {
                             const Block& cond = subgraph(view, kCond);
                             return cond.outputs.size() != 1 ||
                                    element_count(cond.values[cond.outputs[0]].shape) != 1;
                           }),
                  error_if("CondGraphOutputNotMatchingBool",
                           [](const OpView& view) {
                             const Block& cond = subgraph(view, kCond);
                             return !cond.outputs.empty() &&
                                    cond.values[cond.outputs[0]].type != Bool;
                           }),
              },
          .family = Family::ControlFlow};
}

/// Files name a variable by a tensor that is marked as one, so here it is an operand.
OperatorInfo variable(Op op, std::string_view name, std::vector<Operand> inputs,
                      std::string_view output, const Rules& rules) {
  return {
      .op = op,
      .name = name,
      .inputs = std::move(inputs),
      .outputs = {{output, 0}},
      .rows = {{{Int8}, kInt | kVariable}, {{Fp16}, kFp | kVariable}, {{Fp32}, kFp | kVariable}},
      .infer = op == Op::Variable ? nullptr : same_as_input,
      .rules =
          Rules{requirement("VariableNotDeclared",
                            [](const OpView& view) {
                              return (view.node.op == Op::VariableRead ? view.in(0) : view.out())
                                  .variable.empty();
                            })} +
          rules,
      .releases = kSince1,
      .family = Family::Variable};
}

Entries variables() {
  const Rule mismatch = requirement(
      "VariableMismatch", [](const OpView& view) { return view.in(0).shape != view.out().shape; });
  return {
      variable(Op::Variable, "VARIABLE", {}, "variable", {requirement("VariableDeclaredTwice")}),
      variable(Op::VariableWrite, "VARIABLE_WRITE", {{"input1", 0}}, "variable", {mismatch}),
      variable(Op::VariableRead, "VARIABLE_READ", {{"variable", 0}}, "output1",
               {mismatch, requirement(rule::kVariableNotWritten)})};
}

OperatorInfo custom() {
  return {.op = Op::Custom,
          .name = "CUSTOM",
          .inputs = {list("input_list")},
          .outputs = {list("output_list")},
          .attributes = {{"operator_name", &Attributes::operator_name},
                         {"domain_name", &Attributes::domain_name},
                         {"implementation_attrs", &Attributes::implementation_attrs}},
          .rows = {{{}, kProfiles}},
          .family = Family::Custom};
}

}  // namespace

Entries graph_operators() {
  return data_nodes() + Entries{cond_if(), while_loop(), custom()} + variables();
}

}  // namespace tosavec::entries
