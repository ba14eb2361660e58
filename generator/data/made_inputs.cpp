#include "tosavec/generator/data/made_inputs.h"

#include <algorithm>
#include <cmath>

#include "tosavec/core/validate.h"
#include "tosavec/generator/data/data.h"

namespace tosavec {
namespace {

struct Use {
  const Operator* node = nullptr;
  size_t position = 0;
};

/// The first reader, if it is sound enough for its operands to be looked at.
Use first_use(const Graph& graph, ValueId id) {
  for (const Operator& node : graph.main().operators) {
    const auto found = std::ranges::find(node.inputs, id);
    if (found == node.inputs.end()) continue;
    const Device device;
    const bool sound =
        std::ranges::none_of(broken_rules({graph, graph.main(), node, device}),
                             [](const Rule* rule) { return rule->kind == Rule::Kind::ErrorIf; });
    return sound ? Use{&node, static_cast<size_t>(found - node.inputs.begin())} : Use{};
  }
  return {};
}

/// Empty if the reader takes any value of the type.
Fill required_data(const Graph& graph, const Value& value, const Use& use) {
  const Op op = use.node != nullptr ? use.node->op : Op::Identity;
  const bool second = use.position == 1;
  if (op == Op::Rescale && second) return fill::integers(1 << 13, 1 << 14);
  if (op == Op::Rescale && use.position == 2) return fill::integers(18, 22);
  if (op == Op::Table && second) return fill::integers(-10000, 10000);
  if (op != Op::Pad && use.node != nullptr && info(op).input(use.position).compile_time_constant)
    return fill::integers(0, 0);
  if (info(op).family == Family::ScatterGather && second) {
    int64_t rows = graph.main().values[use.node->inputs[0]].shape[1];
    // Each index of a ROW_GATHER starts a run of rows.
    if (op != Op::Scatter)
      rows -= graph.main().values[use.node->outputs[0]].shape[1] / value.shape[1] - 1;
    return op == Op::Scatter && value.shape[1] <= rows ? fill::distinct_indices(rows)
                                                       : fill::integers(0, rows - 1);
  }
  if ((op == Op::ArithmeticRightShift || op == Op::LogicalLeftShift ||
       op == Op::LogicalRightShift) &&
      second) {
    return fill::integers(0, info(value.type).bits - 1);
  }
  if (op == Op::IntDiv && second)
    return fill::mixed(fill::integers(1, 300), fill::integers(-300, -1), 2);
  if (op == Op::Pow) return fill::reals(0.125, 2);
  if (op == Op::WhileLoop && value.shape.empty()) return fill::integers(0, 3);
  if (value.type == DType::Int32 || value.type == DType::Int48 || value.type == DType::Int64)
    return fill::integers(-30000, 30000);
  return {};
}

Tensor filled(const Value& value, const Fill& fill, uint64_t seed) {
  Tensor data(value.type, value.shape);
  Random random(seed, value.name);
  fill(data, random);
  return data;
}

}  // namespace

Tensor plausible_data(const Graph& graph, ValueId id, uint64_t seed) {
  const Value& value = graph.main().values[id];
  const Use use = first_use(graph, id);
  if (const Fill required = required_data(graph, value, use)) return filled(value, required, seed);
  const bool needs_positive =
      use.node != nullptr && (use.node->op == Op::Log || use.node->op == Op::Rsqrt);
  return filled(value, needs_positive ? fill::reals(0.125, 2) : fill::ordinary(), seed);
}

}  // namespace tosavec
