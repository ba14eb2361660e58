#include "tosavec/core/formats/mlir/older_graphs.h"

#include <algorithm>
#include <set>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/unknown_sizes.h"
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

bool contradicts_its_new_shape(const OpView& view) {
  if (view.node.op != Op::Reshape || view.node.inputs.size() != 2 || view.node.outputs.empty() ||
      !view.in(1).data || view.in(1).type != DType::ShapeValue)
    return false;
  const Shape sizes = view.in(1).data.integers();
  return std::ranges::count(sizes, kUnknownSize) == 0 && !admits(view.out(), sizes);
}

/// Files of 0.80 read and write a variable, of any type, with IDENTITY.
bool replace_variable_operators(Graph& graph) {
  bool any = false;
  for (Block& block : graph.blocks) {
    any |= std::erase_if(block.operators,
                         [](const Operator& node) { return node.op == Op::Variable; }) > 0;
    for (Operator& node : block.operators) {
      if (info(node.op).family == Family::Variable) node.op = Op::Identity;
    }
  }
  return any;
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
  // Only the rules of 1.0 see this error, as older files keep no shape but the output's.
  bool has_wrong_reshape = false;
  for_each_operator(
      graph, {}, [&](const OpView& view) { has_wrong_reshape |= contradicts_its_new_shape(view); });
  if (has_wrong_reshape) return;
  // MLIR took operators and types from 1.0, such as SIN, long before it took the syntax.
  Graph older = graph;
  older.version = parse_version("0.80");
  const int64_t handicap = replace_variable_operators(older) ? 1 : 0;
  if (count_misfits(older) + handicap <= count_misfits(graph)) graph = std::move(older);
}

}  // namespace tosavec::mlir
