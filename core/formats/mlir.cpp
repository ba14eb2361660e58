#include "tosavec/core/formats/mlir.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/change_version.h"
#include "tosavec/core/formats/nested_lists.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/schedule.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"

namespace tosavec {
namespace {

using Strings = std::vector<std::string>;

/// A region holds a copy of its subgraph, so subgraphs that call each other twice double the text.
constexpr int64_t kMostRegions = 4096;

std::string element_text(const Tensor& tensor, int64_t index) {
  if (tensor.type() == DType::Bool) return tensor.integer(index) != 0 ? "true" : "false";
  // By its bits, which loses nothing and serves for NaN and infinity too.
  if (is_float(tensor.type()))
    return fmt::format("0x{:0{}X}", tensor.bits(index), 2 * tensor.element_bytes());
  return std::to_string(tensor.integer(index));
}

std::string type_of(const Value& value) {
  if (value.type == DType::ShapeValue)
    return fmt::format("!tosa.shape<{}>", element_count(value.shape));
  return mlir_type(value.type, value.shape);
}

std::string attribute_text(const Operator& node, const AttributeField& field, DType input_type) {
  const auto text = [&]<typename T>(T Attributes::*member) -> std::string {
    const T& value = node.attributes.*member;
    if constexpr (std::is_same_v<T, Ints>) {
      return fmt::format("array<{}{}{}>", field.name == "perms" ? "i32" : "i64",
                         value.empty() ? "" : ": ", join(value, ", "));
    } else if constexpr (std::is_same_v<T, DType>) {
      return mlir_type(value);
    } else if constexpr (std::is_enum_v<T>) {
      // Producers leave the NaN mode of integers unset, and MLIR has no word for that.
      const bool unset = value == T::Unknown && std::is_same_v<T, NanMode> && !is_float(input_type);
      const std::string word = unset ? "PROPAGATE" : to_string(node.attributes, field);
      return fmt::format("#tosa.{}<{}>", field.name == "mode" ? "resize_mode" : field.name,
                         word == "NEAREST" ? "NEAREST_NEIGHBOR" : word);
    } else if constexpr (std::is_same_v<T, double>) {
      const double whole = std::isnan(value) ? 0 : std::clamp(value, -0x1p62, 0x1p62);
      const std::string number = element_text(
          Tensor::of_numbers(input_type, {}, {is_float(input_type) ? value : whole}), 0);
      return input_type == DType::Bool ? number : number + " : " + mlir_type(input_type);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return mlir_string(value);
    } else {
      return fmt::format("{}{}", value, std::is_same_v<T, bool> ? "" : " : i32");
    }
  };
  return fmt::format("{} = {}", field.name, std::visit(text, field.member));
}

class Printer {
 public:
  explicit Printer(const Graph& graph) : graph_(graph) {}

  std::string print() && {
    text_ = "module {\n";
    declare_variables();
    const Scope main = enter(graph_.main());
    line(fmt::format("func.func @main({}) -> ({}) {{", main.arguments(),
                     main.types(main.block.outputs)));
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
    [[nodiscard]] std::string arguments() const {
      Strings all;
      for (const ValueId id : block.inputs)
        all.push_back(name(id) + ": " + type_of(block.values[id]));
      return join(all, ", ");
    }
  };

  Scope enter(const Block& block) {
    if (scopes_ > kMostRegions)
      throw Unsupported("its control flow would take over {} regions in MLIR", kMostRegions);
    return {block, scopes_++};
  }

  void line(const std::string& content) { text_ += std::string(2 * depth_, ' ') + content + "\n"; }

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
    return mlir_string("variable_" + value.variable);
  }

  /// The names of the operands, after reading those that are variables.
  std::string operands(const Scope& scope, const ValueIds& ids) {
    Strings names;
    for (const ValueId id : ids) {
      const Value& value = scope.block.values[id];
      if (!value.declared) throw Unsupported("MLIR cannot name a tensor that does not exist");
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
    line(fmt::format(R"("{}"({}) : ({}) -> ())", terminator, results, scope.types(block.outputs)));
    --depth_;
  }

  void print_region(const std::string& name) {
    const Block* block = graph_.find_block(name);
    if (block == nullptr) throw Unsupported("MLIR cannot name a subgraph that does not exist");
    const Scope scope = enter(*block);
    line(fmt::format("^bb0({}):", scope.arguments()));
    print_body(scope, "tosa.yield");
  }

  static std::string attributes(const Block& block, const Operator& node) {
    Strings all;
    const DType input_type = node.inputs.empty() ? DType::Int32 : block.values[node.inputs[0]].type;
    for (const AttributeField& field : info(node.op).attributes)
      all.push_back(attribute_text(node, field, input_type));
    if (is_constant(node) && !node.outputs.empty() && block.values[node.outputs[0]].data)
      all.push_back("values = " + mlir_elements(block.values[node.outputs[0]].data));
    return all.empty() ? "" : " {" + join(all, ", ") + "}";
  }

  void print_operator(const Scope& scope, const Operator& node) {
    const bool on_variable = info(node.op).family == Family::Variable;
    // There a variable is a symbol, and not an operand that could be wrong.
    if (on_variable && !validate({graph_, scope.block, node, {}}).valid())
      throw Unsupported("MLIR cannot say that a variable operator has wrong operands");
    if (node.op == Op::Variable) return;
    const std::string inputs = operands(scope, node.inputs);
    Strings results;
    for (const ValueId id : node.outputs) {
      const Value& value = scope.block.values[id];
      if (!value.declared) throw Unsupported("MLIR cannot name a tensor that does not exist");
      results.push_back(value.variable.empty() ? scope.name(id)
                                               : fmt::format("%t{}", temporaries_++));
    }
    const std::string head =
        fmt::format(R"({}{}"tosa.{}"({}))", join(results, ", "), results.empty() ? "" : " = ",
                    on_variable ? "identity" : to_lower(info(node.op).name), inputs);
    const std::string signature =
        fmt::format(" : ({}) -> ({})", scope.types(node.inputs), scope.types(node.outputs));
    if (info(node.op).family == Family::ControlFlow) {
      const bool loops = node.op == Op::WhileLoop;
      line(head + " ({");
      print_region(loops ? node.attributes.cond_graph : node.attributes.then_graph);
      line("}, {");
      print_region(loops ? node.attributes.body_graph : node.attributes.else_graph);
      line("})" + signature);
    } else {
      line(head + attributes(scope.block, node) + signature);
    }
    for (size_t i = 0; i < results.size(); ++i) {
      const Value& value = scope.block.values[node.outputs[i]];
      if (value.variable.empty()) continue;
      line(fmt::format(R"("tosa.variable_write"({}) {{name = {}}} : ({}) -> ())", results[i],
                       symbol(value), type_of(value)));
    }
  }

  const Graph& graph_;
  std::string text_;
  int64_t depth_ = 1;
  int64_t scopes_ = 0;
  int64_t temporaries_ = 0;
};

}  // namespace

std::string mlir_type(DType type) {
  switch (type) {
    case DType::Unknown: throw Unsupported("MLIR has no unknown type");
    case DType::Bool: return "i1";
    case DType::ShapeValue: return "index";
    case DType::Fp8E4M3: return "f8E4M3FN";
    case DType::Fp8E5M2: return "f8E5M2";
    default:
      return is_unsigned(type) ? fmt::format("ui{}", info(type).bits)
                               : std::string(info(type).short_name);
  }
}

std::string mlir_type(DType type, const Shape& shape) {
  return fmt::format("tensor<{}{}{}>", join(shape, "x"), shape.empty() ? "" : "x", mlir_type(type));
}

std::string mlir_elements(const Tensor& tensor) {
  const auto element = [&](int64_t index) { return element_text(tensor, index); };
  const std::string elements = tensor.size() > 0 ? nested_lists(tensor.shape(), ", ", element) : "";
  return fmt::format("dense<{}> : {}", elements, mlir_type(tensor.type(), tensor.shape()));
}

std::string mlir_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const bool plain =
        std::isprint(static_cast<unsigned char>(letter)) != 0 && letter != '"' && letter != '\\';
    quoted += plain ? std::string(1, letter)
                    : fmt::format("\\{:02X}", static_cast<unsigned char>(letter));
  }
  return quoted + "\"";
}

std::string serialize_mlir(const Graph& graph) {
  if (graph.version.release() >= kRelease1) return Printer(graph).print();
  Graph raised;
  try {
    raised = change_version(graph, {});
  } catch (const Error& error) {
    throw Unsupported("{}", error.what());
  }
  return Printer(raised).print();
}

}  // namespace tosavec
