// Python never changes a Graph, so threads may share one.

#include "bindings.h"
#include "call.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/formats/user_files.h"
#include "tosavec/core/formats/versions/change_version.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/jobs/inspect_graph.h"

namespace tosavec::python {
namespace {

Graph load(const Json& file, const Json& spec, const std::string& function) {
  const Path path = file.get<std::string>();
  return without_gil([&] {
    return is_mlir(path) ? MlirFile(path).read(function) : read_graph(path, version_from(spec));
  });
}

/// `format` is "tosa", "json" or "mlir".
Graph parse(const nb::bytes& bytes, const std::string& format, const Json& spec,
            const std::string& function) {
  const std::string_view view(bytes.c_str(), bytes.size());
  return without_gil([&] {
    if (format == "mlir") return MlirFile("<text>", std::string(view)).read(function);
    return parse_graph(std::string(view), format == "json" ? Encoding::Text : Encoding::Binary,
                       version_from(spec));
  });
}

nb::bytes serialize(const Graph& graph, const std::string& format) {
  const std::string bytes = without_gil([&] {
    if (format == "mlir") return serialize_mlir(graph);
    return serialize_graph(graph, format == "json" ? Encoding::Text : Encoding::Binary);
  });
  return nb::bytes(bytes.data(), bytes.size());
}

Json describe_attributes(const Operator& node, Release release) {
  Json attributes = Json::object();
  for (const AttributeField& field : info(node.op).attributes_in(release)) {
    const auto to_value = [&]<typename T>(T Attributes::*member) -> Json {
      if constexpr (std::is_enum_v<T>) {
        return to_string(node.attributes, field);
      } else {
        return node.attributes.*member;
      }
    };
    attributes[std::string(field.name)] = std::visit(to_value, field.member);
  }
  return attributes;
}

/// The members of tosavec.Value, in order.
nb::tuple value_members(const Graph& graph, size_t block, ValueId id) {
  const Value& value = graph.blocks.at(block).values.at(id);
  return nb::make_tuple(to_text_object(value.name), to_text_object(info(value.type).name),
                        value.ranked ? Json(value.shape) : Json(), lend(value.data),
                        to_text_object(value.variable));
}

Json describe_operators(const Graph& graph, size_t block) {
  Json operators = Json::array();
  for (const Operator& node : graph.blocks.at(block).operators) {
    operators.push_back({{"name", info(node.op).name},
                         {"inputs", node.inputs},
                         {"outputs", node.outputs},
                         {"attributes", describe_attributes(node, graph.version.release())},
                         {"location", node.location}});
  }
  return operators;
}

Json describe_blocks(const Graph& graph) {
  Json blocks = Json::array();
  for (const Block& block : graph.blocks) {
    blocks.push_back({{"name", block.name},
                      {"inputs", block.inputs},
                      {"outputs", block.outputs},
                      {"values", block.values.size()}});
  }
  return blocks;
}

/// Whether a RESCALE takes the bits of this value of the entry block for unsigned.
bool is_read_as_unsigned(const Graph& graph, ValueId id) {
  const Tensor empty(graph.main().values.at(id).type, {0});
  return !is_float(empty.type()) && is_unsigned(to_file_type(empty, graph, id).type());
}

Json check_rules(const Graph& graph, const std::string& level) {
  if (has_unknown_sizes(graph)) throw Error("the graph has unknown sizes: call resolve() first");
  return describe_verdict(without_gil([&] { return validate(graph, {parse_level(level)}); }));
}

Graph resolve(const Graph& graph, const Json& shapes) {
  return without_gil([&] { return resolve_sizes(graph, shapes.get<std::vector<Shape>>()); });
}

Graph in_version(const Graph& graph, const std::string& spec) {
  return without_gil([&] { return change_version(graph, parse_version(spec)); });
}

}  // namespace

DType dtype_named(const std::string& name) {
  const std::optional<DType> type = find_dtype(name);
  if (!type) throw Error("unknown type '{}': use names such as int8, i8, fp32 or f32", name);
  return *type;
}

std::optional<Version> version_from(const Json& spec) {
  return spec.is_null() ? std::nullopt : std::optional(parse_version(spec.get<std::string>()));
}

Json describe_verdict(const Verdict& verdict) {
  return Json::array({to_string(verdict.kind), verdict.rule, verdict.detail});
}

void bind_graphs(nb::module_& module) {
  nb::class_<Graph>(module, "Graph")
      .def_prop_ro("version", [](const Graph& graph) { return to_string(graph.version); })
      .def_prop_ro("has_unknown_sizes", has_unknown_sizes)
      .def("blocks", describe_blocks)
      .def("value", value_members)
      .def("operators", describe_operators)
      .def("is_read_as_unsigned", is_read_as_unsigned)
      .def("inspect",
           [](const Graph& graph) { return without_gil([&] { return inspect_graph(graph); }); })
      .def("validate", check_rules)
      .def("resolve", resolve)
      .def("in_version", in_version)
      .def("serialize", serialize);
  module.def("load", load, nb::arg(), nb::arg().none(), nb::arg());
  module.def("parse", parse, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("write_output", [](const Json& path, const nb::bytes& bytes) {
    write_output(path.get<std::string>(), {bytes.c_str(), bytes.size()});
  });
}

}  // namespace tosavec::python
