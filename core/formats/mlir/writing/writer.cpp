#include "tosavec/core/formats/mlir.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/mlir/spellings.h"
#include "tosavec/core/formats/mlir/writing/printing.h"
#include "tosavec/core/formats/versions/change_version.h"
#include "tosavec/core/formats/versions/operand_order.h"
#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/text.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"

namespace tosavec {
namespace {

using mlir::type_of;
using Strings = std::vector<std::string>;

/// A region holds a copy of its subgraph, so subgraphs that call each other twice double the text.
constexpr int64_t kMostRegions = 4096;

/// In MLIR a name is defined once, before it is used.
void check_wiring(const Block& block) {
  std::vector<int> sources(block.values.size());
  const auto check = [&](const ValueIds& ids, const char* fault) {
    for (const ValueId id : ids) {
      const Value& value = block.values[id];
      if (!value.declared) throw Unsupported("MLIR cannot name a tensor that does not exist");
      if (sources[id] != 1 && value.variable.empty())
        throw Unsupported("MLIR cannot say that a tensor is {}", fault);
    }
  };
  for (const ValueId id : block.inputs) {
    if (sources[id]++ > 0 || !block.values[id].variable.empty())
      throw Unsupported("MLIR cannot say that an input is a variable, or comes twice");
  }
  for (const Operator& node : block.operators) {
    for (const ValueId id : node.outputs) ++sources[id];
    check(node.outputs, "produced twice");
  }
  check(block.inputs, "produced twice");
  for (const Operator& node : block.operators) check(node.inputs, "never produced");
  check(block.outputs, "never produced");
}

class Printer {
 public:
  Printer(const Graph& graph, const MlirOptions& options) : graph_(graph), options_(options) {}

  std::string print() && {
    text_ = graph_.version.release() > kRelease1
                ? "module attributes {tosa.fbs_version = \"1.1.0d\"} {\n"
                : "module {\n";
    declare_variables();
    const Scope main = enter(graph_.main());
    Strings results;
    for (const ValueId id : main.block.outputs)
      results.push_back(type_of(main.block.values[id]) + name_attribute(main.block.values[id]));
    line(fmt::format("func.func @main({}) -> ({}) {{", arguments(main), join(results, ", ")));
    print_body(main, "func.return");
    line("}");
    return std::move(text_) + "}\n";
  }

 private:
  /// One printing of a block. Its number keeps its names apart from those around it.
  struct Scope {
    const Block& block;
    int64_t number;

    [[nodiscard]] std::string name(ValueId id) const {
      return number == 0 ? fmt::format("%v{}", id) : fmt::format("%r{}_{}", number, id);
    }
    [[nodiscard]] std::string types(const ValueIds& ids) const {
      Strings all;
      for (const ValueId id : ids) all.push_back(type_of(block.values[id]));
      return join(all, ", ");
    }
  };

  Scope enter(const Block& block) {
    if (scopes_ > kMostRegions)
      throw Unsupported("its control flow would take over {} regions in MLIR", kMostRegions);
    check_wiring(block);
    return {block, scopes_++};
  }

  void line(const std::string& content) {
    text_.append(2 * depth_, ' ').append(content).append("\n");
  }

  void declare_variables() {
    std::set<std::string> declared;
    for (const Block& block : graph_.blocks) {
      for (const Value& value : block.values) {
        if (value.variable.empty() || !declared.insert(value.variable).second) continue;
        line(fmt::format(
            R"("tosa.variable"() {{sym_name = {}, var_shape = {}, type = {}{}}} : () -> ())",
            symbol(value), mlir_elements(shape_tensor(value.shape)), mlir_type(value.type),
            value.data ? ", initial_value = " + mlir_elements(value.data) : ""));
      }
    }
  }

  static std::string symbol(const Value& value) {
    return mlir_string(std::string(mlir::kVariablePrefix) + value.variable);
  }

  /// The names of the operands, after reading those that are variables.
  std::string operands(const Scope& scope, const ValueIds& ids) {
    Strings names;
    for (const ValueId id : ids) {
      const Value& value = scope.block.values[id];
      names.push_back(value.variable.empty() ? scope.name(id)
                                             : fmt::format("%t{}", temporaries_++));
      if (value.variable.empty()) continue;
      line(fmt::format(R"({} = "tosa.variable_read"() {{name = {}}} : () -> {})", names.back(),
                       symbol(value), type_of(value)));
    }
    return join(names, ", ");
  }

  void print_body(const Scope& scope, std::string_view terminator) {
    if (++depth_ > kLevelNone.max_nesting + 2)
      throw Unsupported("MLIR cannot say that a subgraph calls itself");
    const Block& block = scope.block;
    const std::vector<size_t> order = schedule(block);
    if (order.size() != block.operators.size())
      throw Unsupported("MLIR cannot say that operators form a cycle");
    for (const size_t index : order) print_operator(scope, block.operators[index]);
    const std::string results = operands(scope, block.outputs);
    const std::string types = scope.types(block.outputs);
    if (options_.syntax == MlirSyntax::Generic) {
      line(fmt::format(R"("{}"({}) : ({}) -> ())", terminator, results, types));
    } else {
      line(results.empty() ? std::string(terminator)
                           : fmt::format("{} {} : {}", terminator, results, types));
    }
    --depth_;
  }

  void print_region(const std::string& name) {
    const Block* block = graph_.find_block(name);
    if (block == nullptr) throw Unsupported("MLIR cannot name a subgraph that does not exist");
    const Scope scope = enter(*block);
    line(fmt::format("^bb0({}):", arguments(scope)));
    print_body(scope, "tosa.yield");
  }

  /// As ` loc("name")`.
  [[nodiscard]] std::string location(const Block& block, const ValueIds& ids) const {
    if (!options_.names || ids.empty()) return "";
    Strings names;
    for (const ValueId id : ids) names.push_back(mlir_string(block.values[id].name));
    return ids.size() == 1 ? " loc(" + names[0] + ")" : " loc(fused[" + join(names, ", ") + "])";
  }

  /// A function's results have no locations, and tools keep an attribute where they drop those.
  [[nodiscard]] std::string name_attribute(const Value& value) const {
    return options_.names ? fmt::format(" {{{} = {}}}", mlir::kTensorName, mlir_string(value.name))
                          : "";
  }

  [[nodiscard]] std::string arguments(const Scope& scope) const {
    Strings all;
    for (const ValueId id : scope.block.inputs) {
      const Value& value = scope.block.values[id];
      all.push_back(scope.name(id) + ": " + type_of(value) +
                    (scope.number == 0 ? name_attribute(value) : "") + location(scope.block, {id}));
    }
    return join(all, ", ");
  }

  /// Only the generic syntax is sure to parse for an operator whose operands are not its own.
  [[nodiscard]] MlirSyntax syntax_for(const Block& block, const Operator& node) const {
    const bool is_regular = options_.syntax != MlirSyntax::Generic && !node.outputs.empty() &&
                            info(node.op).family != Family::ControlFlow &&
                            find_type_row({graph_, block, node, {}}) != nullptr;
    if (!is_regular || (is_constant(node) && !block.values[node.outputs[0]].data))
      return MlirSyntax::Generic;
    // LLVM 22 has no other form of it.
    return node.op == Op::Const && options_.syntax == MlirSyntax::Llvm22 ? MlirSyntax::Generic
                                                                         : options_.syntax;
  }

  void print_operator(const Scope& scope, const Operator& node) {
    const bool on_variable = info(node.op).family == Family::Variable;
    // There a variable is a symbol, and not an operand that could be wrong.
    const auto is_unknown = [&](ValueId id) { return has_unknown_size(scope.block.values[id]); };
    const bool is_sized = std::ranges::none_of(node.inputs, is_unknown) &&
                          std::ranges::none_of(node.outputs, is_unknown);
    if (on_variable && is_sized && !validate({graph_, scope.block, node, {}}).valid())
      throw Unsupported("MLIR cannot say that a variable operator has wrong operands");
    if (node.op == Op::Variable) return;
    const ValueIds input_ids = in_file_order(node.op, node.inputs);
    const std::string inputs = operands(scope, input_ids);
    Strings results;
    for (const ValueId id : node.outputs) {
      const Value& value = scope.block.values[id];
      results.push_back(value.variable.empty() ? scope.name(id)
                                               : fmt::format("%t{}", temporaries_++));
    }
    const MlirSyntax syntax = syntax_for(scope.block, node);
    const std::string name = mlir::operation_name(on_variable ? Op::Identity : node.op);
    const std::string head =
        join(results, ", ") + (results.empty() ? "" : " = ") +
        (syntax == MlirSyntax::Generic ? fmt::format(R"("{}"({}))", name, inputs)
                                       : name + (inputs.empty() ? "" : " ") + inputs);
    const std::string signature =
        fmt::format(" : ({}) -> ({}){}", scope.types(input_ids), scope.types(node.outputs),
                    location(scope.block, node.outputs));
    if (info(node.op).family == Family::ControlFlow) {
      const bool loops = node.op == Op::WhileLoop;
      line(head + " ({");
      print_region(loops ? node.attributes.cond_graph : node.attributes.then_graph);
      line("}, {");
      print_region(loops ? node.attributes.body_graph : node.attributes.else_graph);
      line("})" + signature);
    } else {
      line(head + mlir::attributes_of(scope.block, node, syntax) + signature);
    }
    for (size_t i = 0; i < results.size(); ++i) {
      const Value& value = scope.block.values[node.outputs[i]];
      if (value.variable.empty()) continue;
      line(fmt::format(R"("tosa.variable_write"({}) {{name = {}}} : ({}) -> ())", results[i],
                       symbol(value), type_of(value)));
    }
  }

  const Graph& graph_;
  MlirOptions options_;
  std::string text_;
  int64_t depth_ = 1;
  int64_t scopes_ = 0;
  int64_t temporaries_ = 0;
};

}  // namespace

std::string serialize_mlir(const Graph& graph, const MlirOptions& options) {
  if (graph.version.release() >= kRelease1) return Printer(graph, options).print();
  Graph raised;
  try {
    raised = change_version(graph, {});
  } catch (const Error& error) {
    throw Unsupported("{}", error.what());
  }
  return Printer(raised, options).print();
}

}  // namespace tosavec
