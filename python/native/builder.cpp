// What tosavec.Builder needs of the operator table. It chooses the types itself.

#include <fmt/format.h>

#include <map>

#include "bindings.h"
#include "tosavec/core/graphs/shape_folding.h"
#include "tosavec/core/numbers/representable.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"

namespace tosavec::python {
namespace {

const OperatorInfo& operator_named(const std::string& name) {
  const std::optional<Op> op = find_operator(name);
  if (!op) throw Error("unknown operator '{}': `tosavec list ops` prints them", name);
  return info(*op);
}

/// An operand whose type is not simply that of a column gets a column of its own in `rows`.
Json describe_operands(const std::vector<Operand>& operands,
                       const std::vector<const TypeRow*>& own_rows, Json& rows) {
  Json all = Json::array();
  for (const Operand& operand : operands) {
    const bool is_shape = operand.form == Operand::Form::ShapeInput;
    DType type = is_shape ? DType::ShapeValue : operand.fixed_type;
    int column = operand.column;
    const auto is_unusual = [&](const TypeRow* row) {
      const DType usual = operand.column >= 0 ? row->types[operand.column] : operand.fixed_type;
      return !row->has(operand) || row->type_of(operand) != usual;
    };
    if (std::ranges::any_of(own_rows, is_unusual)) {
      column = static_cast<int>(rows[0].size());
      if (operand.form != Operand::Form::Optional) type = DType::Unknown;
      for (size_t i = 0; i < own_rows.size(); ++i) {
        const TypeRow& row = *own_rows[i];
        rows[i].push_back(row.has(operand) ? Json(info(row.type_of(operand)).name) : Json());
      }
    }
    all.push_back({{"name", operand.name},
                   {"column", column},
                   {"type", type == DType::Unknown ? Json() : Json(info(type).name)},
                   {"is_scalar", operand.form == Operand::Form::Scalar},
                   {"is_optional", operand.form == Operand::Form::Optional},
                   {"is_scale", operand.role == Operand::Role::Scale},
                   {"is_list", operand.form == Operand::Form::List}});
  }
  return all;
}

template <typename Enum>
Enum enum_named(const std::string& word) {
  constexpr auto kNames = enum_names(Enum());
  const auto found = std::ranges::find(kNames, to_upper(word));
  if (found == kNames.end())
    throw Error("'{}' is none of {}", word, fmt::join(kNames.begin() + 1, kNames.end(), ", "));
  return static_cast<Enum>(found - kNames.begin());
}

Attributes to_attributes(const OperatorInfo& entry, const Json& given) {
  Attributes attributes;
  for (const AttributeField& field : entry.attributes) {
    const std::string name(field.name);
    const auto set = [&]<typename T>(T Attributes::*member) {
      if constexpr (std::is_same_v<T, DType>) {
        attributes.*member = dtype_named(get_or<std::string>(given, name.c_str()));
      } else if constexpr (std::is_enum_v<T>) {
        attributes.*member = enum_named<T>(get_or<std::string>(given, name.c_str()));
      } else {
        attributes.*member = get_or<T>(given, name.c_str());
      }
    };
    if (given.contains(name)) with_place(entry.name, [&] { std::visit(set, field.member); });
  }
  return attributes;
}

class Builder {
 public:
  explicit Builder(const std::string& spec) : graph_{parse_version(spec)} {}

  [[nodiscard]] Json signature(const std::string& name) const {
    const OperatorInfo& entry = operator_named(name);
    const Release release = graph_.version.release();
    std::vector<const TypeRow*> own_rows;
    size_t columns = 0;
    for (const TypeRow& row : entry.rows) {
      if (!row.exists_in(release)) continue;
      own_rows.push_back(&row);
      columns = std::max(columns, row.types.size());
    }
    Json rows = Json::array();
    for (const TypeRow* row : own_rows) {
      Json& types = rows.emplace_back(Json::array());
      for (const DType type : row->types) types.push_back(info(type).name);
      while (types.size() < columns) types.push_back(nullptr);
    }
    const Json inputs = describe_operands(entry.inputs, own_rows, rows);
    const Json outputs = describe_operands(entry.outputs, own_rows, rows);
    Json lengths = Json::object();
    for (const AttributeField& field : entry.attributes_in(release))
      lengths[std::string(field.name)] = field.length;
    return {{"name", entry.name}, {"inputs", inputs},
            {"outputs", outputs}, {"attribute_lengths", lengths},
            {"rows", rows},       {"accumulator_column", entry.accumulator_column}};
  }

  ValueId add_value(const std::string& name, const std::string& type, const Json& shape,
                    nb::handle data, bool is_variable) {
    return graph_.main().add_value(
        {name, dtype_named(type), shape.get<Shape>(), to_tensor(data), is_variable ? name : ""});
  }

  void add_operator(const std::string& name, const Json& attributes, const Json& inputs,
                    const Json& outputs) {
    Operator node = make_operator(name, attributes, inputs, outputs);
    check_clamp_bounds(graph_.main(), node);
    graph_.main().operators.push_back(node);
    if (!is_folded(node.op, graph_.version.release()) || node.outputs.size() != 1) return;
    Block block = block_of_operands(node);
    const ValueId result = node.outputs[0];
    node.outputs[0] = block.add_value(graph_.main().values.at(result));
    const Device device{kLevelNone};
    computed_shapes_[result] = fold_operator({graph_, block, node, device});
  }

  /// The shapes of the outputs, which have `types`. Throws Error, naming the rule in the way.
  Json infer(const std::string& name, const Json& attributes, const Json& inputs,
             const Json& types) {
    Operator node = make_operator(name, attributes, inputs, Json::array());
    const OperatorInfo& entry = info(node.op);
    if (entry.infer == nullptr || node.inputs.empty())
      throw Error("{}: give the shape of its result as shape=", entry.name);
    Block block = block_of_operands(node);
    // The rules look at the result too. The likeliest rank keeps them from blaming it.
    const Ranks ranks = entry.output(0).ranks_in(graph_.version.release());
    const int64_t rank = std::clamp(std::ssize(block.values[0].shape), ranks.min,
                                    ranks.max == kAnyRank ? INT64_MAX : ranks.max);
    for (const Json& type : types)
      node.outputs.push_back(block.add_value({"result", dtype_named(type), Shape(rank, 1)}));
    const Device device{kLevelNone};
    const OpView view{graph_, block, node, device};
    const std::vector<const Rule*> broken = broken_rules(view);
    const auto structural = std::ranges::find_if(broken, &Rule::structural);
    if (structural != broken.end()) throw Error("{} in {}", (*structural)->name, describe(view));
    const std::optional<Shape> shape = entry.infer(view);
    if (!shape) throw Error("no shape follows for the result of {}", describe(view));
    Json shapes = Json::array();
    for (size_t i = 0; i < types.size(); ++i) shapes.push_back(entry.output_shape(i, *shape));
    return shapes;
  }

  /// Returns the name by which an operator calls it.
  std::string add_subgraph(const Graph& subgraph) {
    const std::string prefix = fmt::format("block{}_", graph_.blocks.size());
    for (Block block : subgraph.blocks) {
      block.name.insert(0, prefix);
      for (Operator& node : block.operators) {
        Attributes& own = node.attributes;
        for (std::string* called :
             {&own.then_graph, &own.else_graph, &own.cond_graph, &own.body_graph}) {
          if (!called->empty()) called->insert(0, prefix);
        }
      }
      graph_.blocks.push_back(std::move(block));
    }
    return prefix + subgraph.main().name;
  }

  [[nodiscard]] Graph finish(const Json& inputs, const Json& outputs) const {
    Graph graph = graph_;
    graph.main().inputs = inputs.get<ValueIds>();
    graph.main().outputs = outputs.get<ValueIds>();
    return graph;
  }

 private:
  /// A block of their own, so that the work does not grow with the graph. `node` is renumbered.
  [[nodiscard]] Block block_of_operands(Operator& node) const {
    Block block;
    for (ValueId& id : node.inputs) {
      Value value = graph_.main().values.at(id);
      if (const auto computed = computed_shapes_.find(id); computed != computed_shapes_.end())
        value.data = computed->second;
      id = block.add_value(std::move(value));
    }
    return block;
  }

  static Operator make_operator(const std::string& name, const Json& attributes, const Json& inputs,
                                const Json& outputs) {
    const OperatorInfo& entry = operator_named(name);
    return {entry.op, to_attributes(entry, attributes), inputs.get<ValueIds>(),
            outputs.get<ValueIds>()};
  }

  Graph graph_;
  std::map<ValueId, Tensor> computed_shapes_;
};

}  // namespace

void bind_builder(nb::module_& module) {
  nb::class_<Builder>(module, "Builder")
      .def(nb::init<const std::string&>())
      .def("signature", &Builder::signature)
      .def("add_value", &Builder::add_value, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg())
      .def("add_operator", &Builder::add_operator)
      .def("infer", &Builder::infer)
      .def("add_subgraph", &Builder::add_subgraph)
      .def("finish", &Builder::finish);
  module.def("operator_name",
             [](const std::string& name) { return std::string(operator_named(name).name); });
}

}  // namespace tosavec::python
