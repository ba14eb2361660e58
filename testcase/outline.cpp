#include "tosavec/testcase/outline.h"

#include <cmath>

#include "tosavec/core/formats/json.h"
#include "tosavec/core/formats/value_files.h"
#include "tosavec/core/formats/versions/operand_order.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/testcase/test_files.h"

namespace tosavec {
namespace {

Json to_json(const Attributes& attrs, const AttributeField& field) {
  const auto value_of = [&]<typename T>(T Attributes::*member) -> Json {
    if constexpr (std::is_enum_v<T>) {
      return to_string(attrs, field);
    } else if constexpr (std::is_same_v<T, double>) {
      // JSON has no infinity.
      return std::isfinite(attrs.*member) ? Json(attrs.*member) : Json(to_string(attrs, field));
    } else {
      return attrs.*member;
    }
  };
  return std::visit(value_of, field.member);
}

}  // namespace

std::string serialize_outline(const Graph& graph, TensorFormat format) {
  const Block& block = graph.main();
  std::vector<bool> is_outer(block.values.size());
  for (const ValueId id : block.inputs) is_outer[id] = true;
  for (const ValueId id : block.outputs) is_outer[id] = true;
  const auto describe_all = [&](const ValueIds& ids) {
    Json list = Json::array();
    for (const ValueId id : ids) {
      const Value& value = block.values[id];
      Json entry{{"name", value.name}, {"type", info(value.type).name}, {"shape", value.shape}};
      if (is_outer[id] || value.data) entry["file"] = described_file_name(value.name, format);
      if (entry.contains("file") && is_block_scaled(value.type))
        entry["scale_file"] = scale_file(described_file_name(value.name, format)).string();
      list.push_back(entry);
    }
    return list;
  };
  Json operators = Json::array();
  for (const Operator& node : block.operators) {
    if (is_constant(node)) continue;
    Json attributes = Json::object();
    for (const AttributeField& field : info(node.op).attributes_in(graph.version.release()))
      attributes[std::string(field.name)] = to_json(node.attributes, field);
    operators.push_back({{"op", info(node.op).name},
                         {"attributes", attributes},
                         {"inputs", describe_all(in_file_order(node.op, node.inputs))},
                         {"outputs", describe_all(node.outputs)}});
  }
  return to_text({{"inputs", describe_all(block.inputs)},
                  {"outputs", describe_all(block.outputs)},
                  {"operators", operators}});
}

}  // namespace tosavec
