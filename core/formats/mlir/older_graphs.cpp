#include "tosavec/core/formats/mlir/older_graphs.h"

#include <algorithm>
#include <set>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/validate.h"

namespace tosavec::mlir {
namespace {

/// How many of its first inputs broadcast against each other.
size_t broadcasting_inputs(const Operator& node) {
  const Family family = info(node.op).family;
  const bool is_binary =
      family == Family::Comparison || (family == Family::ElementwiseBinary && node.op != Op::Table);
  return std::min<size_t>(node.inputs.size(), node.op == Op::Select ? 3 : is_binary ? 2 : 0);
}

void equalize_ranks(Block& block) {
  std::set<std::string> names;
  for (const Value& value : block.values) names.insert(value.name);
  const auto free_name = [&](std::string name) {
    while (!names.insert(name).second) name += fmt::format("-{}", block.values.size());
    return name;
  };
  for (Operator& node : std::exchange(block.operators, {})) {
    const std::span inputs(node.inputs.data(), broadcasting_inputs(node));
    size_t rank = 0;
    for (const ValueId id : inputs) rank = std::max(rank, block.values[id].shape.size());
    for (ValueId& id : inputs) {
      const Value narrow = block.values[id];
      if (!narrow.ranked || narrow.shape.size() == rank) continue;
      if (std::ranges::count(narrow.shape, kUnknownSize) > 1)
        throw Unsupported("'{}' has too many unknown sizes to be given a higher rank", narrow.name);
      Shape shape = narrow.shape;
      shape.insert(shape.begin(), rank - shape.size(), 1);
      const ValueId target =
          block.add_constant(free_name(narrow.name + "-shape"), shape_tensor(shape));
      const ValueId wide = block.add_value({free_name(narrow.name + "-wide"), narrow.type, shape});
      block.operators.push_back({Op::Reshape, {}, {id, target}, {wide}, node.location});
      id = wide;
    }
    block.operators.push_back(std::move(node));
  }
}

/// How many operators the graph's version lacks, or lacks the types of.
int64_t count_misfits(const Graph& graph) {
  int64_t count = 0;
  for_each_operator(graph, {}, [&](const OpView& view) {
    const bool exists = info(view.node.op).releases.contain(view.release());
    if (view.node.op != Op::ConstShape && (!exists || find_type_row(view) == nullptr)) ++count;
  });
  return count;
}

}  // namespace

void settle_older_graph(Graph& graph) {
  for (Block& block : graph.blocks) {
    equalize_ranks(block);
    for (Operator& node : block.operators) {
      node.attributes.wide_domain =
          node.op == Op::Pow || node.op == Op::LogicalLeftShift || node.op == Op::LogicalRightShift;
    }
  }
  // MLIR took operators and types from 1.0, such as SIN, long before it took the syntax.
  const int64_t misfits_today = count_misfits(graph);
  graph.version = parse_version("0.80");
  if (count_misfits(graph) > misfits_today) graph.version = {};
}

}  // namespace tosavec::mlir
