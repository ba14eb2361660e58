#include "tosavec/core/formats/mlir/function_reader.h"

#include <algorithm>
#include <set>

#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/mlir/elements.h"
#include "tosavec/core/formats/mlir/graph_assembly.h"
#include "tosavec/core/formats/mlir/older_graphs.h"
#include "tosavec/core/formats/mlir/operator_reader.h"
#include "tosavec/core/formats/mlir/scope.h"
#include "tosavec/core/formats/mlir/spellings.h"
#include "tosavec/core/formats/mlir/symbols.h"
#include "tosavec/core/formats/versions/operand_order.h"
#include "tosavec/core/graphs/needed_release.h"

namespace tosavec::mlir {
namespace {

std::vector<Value> plain(const Values& values) { return {values.begin(), values.end()}; }

class FunctionReader {
 public:
  explicit FunctionReader(const Module& module)
      : part_(module.part), source_(part_.source), elements_(part_), symbols_(module, elements_) {}

  Graph read(Text text, Release least) && {
    const Operation function = parse_function(part_, text);
    const Values results = read_block(function.regions[0], 0, nullptr, function.name);
    check_stated_types(results, function.result_types, function.name);
    std::vector<std::string> names;
    for (size_t i = 0; i < results.size(); ++i) {
      names.push_back(i < function.result_types.size() ? stated_name(function.result_types[i])
                                                       : "");
      if (names.back().empty() && !stated_names_.contains(results[i].name))
        names.back() = fmt::format("result-{}", i);
    }
    Graph graph = std::move(graph_).finish(names);
    if (is_older_) with_place(source_.place_of(text), [&] { settle_older_graph(graph); });
    const Release release = std::max({least, part_.stated_release, first_release_naming(graph)});
    if (release > kRelease1)
      graph.version = parse_version(fmt::format("1.{}", release - kRelease1));
    return graph;
  }

 private:
  [[nodiscard]] std::string stated_name(const Parameter& parameter) const {
    if (const std::optional<Text> name = parameter.attributes.find(kTensorName))
      return read_string(part_, *name);
    const Location location = read_location(part_, parameter.location);
    return location.names.size() == 1 ? location.names[0] : "";
  }

  void give_name(Value& value, const std::string& stated, Text otherwise) {
    value.name = graph_.free_name(stated.empty() ? std::string(otherwise) : stated);
    if (!stated.empty()) stated_names_.insert(value.name);
  }

  /// Constants of FP64 are read, and refused only where they are used.
  void check_type(const Value& value, Text at) const {
    if (!info(value.type).releases.contain(kDraft))
      source_.decline(at, fmt::format("the type \"{}\" is not in TOSA", type_name(value.type)));
  }

  /// MLIR repeats a value's type wherever it is used, and refuses a file in which they differ.
  void check_stated_types(const Values& values, const std::vector<Parameter>& stated,
                          Text at) const {
    if (stated.size() != values.size())
      source_.fail(at,
                   fmt::format("there are {} types for {} values", stated.size(), values.size()));
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i].stated_type.empty() || values[i].stated_type == stated[i].type) continue;
      const Typed defined = read_type(part_, values[i].stated_type);
      const Typed used = read_type(part_, stated[i].type);
      if (used.type != defined.type || used.shape != defined.shape ||
          used.ranked != defined.ranked || used.is_unsigned != defined.is_unsigned)
        source_.fail(stated[i].type, "the value's type is " + excerpt(values[i].stated_type));
    }
  }

  Values read_block(const Region& region, size_t block, const Scope* outer, Text owner) {
    Scope scope(source_, outer);
    for (const Parameter& argument : region.arguments) {
      if (argument.name.empty()) source_.fail(argument.type, "this argument has no name");
      Typed value = read_type(part_, argument.type);
      value.stated_type = argument.type;
      check_type(value, argument.type);
      give_name(value, stated_name(argument), argument.name);
      graph_.add_input(block, value);
      scope.define(argument.name, {value});
    }
    Values results = read_body(region, block, scope, owner);
    for (const Typed& result : results) {
      check_type(result, owner);
      graph_.add_output(block, result);
    }
    return results;
  }

  /// Returns what the region returns.
  Values read_body(const Region& region, size_t block, Scope& scope, Text owner) {
    source_.check_depth(owner, depth_++);
    for (const Operation& operation : region.operations) {
      check_stop();
      Values operands = scope.operands_of(operation);
      if (!operation.operand_types.empty())
        check_stated_types(operands, operation.operand_types, operation.name);
      if (role_of(operation.name) == Role::Return) {
        --depth_;
        return operands;
      }
      scope.define_results(operation, read_operation(operation, std::move(operands), block, scope));
    }
    source_.fail(owner, "its body returns nothing: it should end in a return or a yield");
  }

  Values read_operation(const Operation& operation, Values operands, size_t block, Scope& scope) {
    const Role role = role_of(operation.name);
    if (role == Role::Call) return read_call(operation, operands, block);
    if (role == Role::ShapeCast) return operands;
    const Op op = role == Role::Constant ? Op::Const : find_operation(operation.name).value();
    if (op == Op::Variable) {
      symbols_.declare_variable(operation);
      return {};
    }
    if (op == Op::VariableWrite) {
      add_operator(operation, {op}, block, operands, {variable(operation)});
      return {};
    }
    Values results = results_of(operation);
    if (op == Op::Const || op == Op::ConstShape) return {read_constant(operation, results)};
    if (op == Op::VariableRead) operands = {variable(operation)};
    ReadOperator read =
        read_operator(part_, operation, op, in_memory_order(op, std::move(operands)), results);
    is_older_ = is_older_ || read.is_older;
    Attributes& attrs = read.attributes;
    if (op == Op::CondIf) {
      attrs.then_graph = read_subgraph(operation, 0, "then", scope);
      attrs.else_graph = read_subgraph(operation, 1, "else", scope);
    } else if (op == Op::WhileLoop) {
      attrs.cond_graph = read_subgraph(operation, 0, "cond", scope);
      attrs.body_graph = read_subgraph(operation, 1, "body", scope);
    }
    add_operator(operation, {op, std::move(attrs)}, block, std::move(read.operands), results);
    return results;
  }

  void add_operator(const Operation& operation, Operator node, size_t block, Values operands,
                    const Values& results) {
    for (Typed& operand : operands) {
      check_type(operand, operation.name);
      if (operand.name.empty()) give_name(operand, "", "constant");
    }
    for (const Typed& result : results) check_type(result, operation.name);
    node.location = read_location(part_, operation.location).description;
    if (node.location.empty())
      node.location = fmt::format("line {}", source_.line_of(operation.name));
    graph_.add_operator(block, std::move(node), plain(operands), plain(results));
  }

  Values results_of(const Operation& operation) {
    const std::vector<std::string> stated = read_location(part_, operation.location).names;
    const size_t count = operation.result_types.size();
    Values results;
    for (size_t i = 0; i < count; ++i) {
      results.push_back(read_type(part_, operation.result_types[i].type));
      const Text otherwise =
          operation.results.empty()
              ? "unused"
              : operation.results[std::min(i, operation.results.size() - 1)].text;
      give_name(results.back(), stated.size() == count ? stated[i] : "", otherwise);
    }
    return results;
  }

  Typed read_constant(const Operation& operation, const Values& results) {
    const std::optional<Text> text = operation.attributes.find_either("values");
    if (!text || results.size() != 1)
      source_.fail(operation.name, "a constant needs the attribute 'values' and one result");
    if (role_of(operation.name) == Role::Tosa && !operation.attributes.find("values"))
      is_older_ = true;
    const Typed stored = elements_.read(*text);
    Typed constant = results[0];
    const auto fits = [](int64_t declared, int64_t size) {
      return declared == kUnknownSize || declared == size;
    };
    if (stored.type != constant.type ||
        (constant.ranked && !std::ranges::equal(constant.shape, stored.shape, fits))) {
      source_.fail(*text, fmt::format("these elements are {}, but the result is {}",
                                      describe(stored.type, stored.shape),
                                      describe(constant.type, constant.shape)));
    }
    constant.shape = stored.shape;
    constant.ranked = true;
    constant.data = stored.data;
    if (constant.data) return constant;
    check_type(constant, *text);
    if (constant.type == DType::ShapeValue) source_.decline(*text, "the file leaves out a shape");
    graph_.warn("the constants whose data the file leaves out are taken as further inputs");
    graph_.add_input(0, constant);
    return constant;
  }

  std::string read_subgraph(const Operation& operation, size_t index, const std::string& purpose,
                            const Scope& scope) {
    if (operation.regions.size() != 2) source_.fail(operation.name, "it should have two regions");
    const size_t block = graph_.add_block(purpose);
    read_block(operation.regions[index], block, &scope, operation.name);
    return graph_.block_name(block);
  }

  Values read_call(const Operation& call, const Values& operands, size_t block) {
    const Operation& callee = symbols_.callee(call);
    const Region& body = callee.regions[0];
    if (body.arguments.size() != operands.size())
      source_.fail(call.name,
                   fmt::format("the function takes {} arguments", body.arguments.size()));
    check_stated_types(operands, body.arguments, call.name);
    Scope scope(source_, nullptr);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (body.arguments[i].name.empty())
        source_.fail(body.arguments[i].type, "this argument has no name");
      scope.define(body.arguments[i].name, {operands[i]});
    }
    Values results = read_body(body, block, scope, call.name);
    check_stated_types(results, callee.result_types, callee.name);
    check_stated_types(results, call.result_types, call.name);
    return results;
  }

  /// Declares it in the entry block when it is first used.
  Typed variable(const Operation& use) {
    Typed& state = symbols_.variable(use);
    if (state.name.empty()) {
      give_name(state, "", state.variable);
      add_operator(use, {Op::Variable}, 0, {}, {state});
    }
    return state;
  }

  const Part& part_;
  const Source& source_;
  ElementsReader elements_;
  Symbols symbols_;
  GraphAssembly graph_;
  /// The names that the file gives, and not we.
  std::set<std::string> stated_names_;
  bool is_older_ = false;
  int64_t depth_ = 0;
};

}  // namespace

Graph read_function(const Function& function, Release least) {
  if (function.fault) std::rethrow_exception(function.fault);
  return FunctionReader(*function.module).read(function.text, least);
}

}  // namespace tosavec::mlir
