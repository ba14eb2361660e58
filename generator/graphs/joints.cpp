#include "tosavec/generator/graphs/joints.h"

#include <algorithm>
#include <array>

#include "tosavec/core/graphs/shape_folding.h"
#include "tosavec/generator/draft/draft.h"

namespace tosavec::graphs {
namespace {

/// How few implementations take these types.
int64_t rarity(const TypePath& path) {
  static constexpr std::array kCommonestFirst{DType::Fp32,  DType::Int32, DType::Int8, DType::Bool,
                                              DType::Int16, DType::Fp16,  DType::Bf16};
  int64_t sum = 0;
  for (const DType type : path)
    sum += std::ranges::find(kCommonestFirst, type) - kCommonestFirst.begin();
  return sum;
}

/// Each input type with its output type, once.
std::vector<TypePath> paths_through(Op op, Release release) {
  std::vector<TypePath> paths;
  for (const TypeRow* row : case_rows(op, release)) {
    if (row->dropped) continue;
    for (const DType input : fed_types(op, *row)) {
      const TypePath path{input, operand_type(info(op).outputs[0], *row)};
      if (std::ranges::count(paths, path) == 0) paths.push_back(path);
    }
  }
  return paths;
}

}  // namespace

std::vector<Op> linkable_operators(Release release) {
  std::vector<Op> ops;
  for (const OperatorInfo& entry : all_operators()) {
    const bool has_own_wiring = entry.family == Family::Custom ||
                                entry.family == Family::ControlFlow ||
                                entry.family == Family::Variable;
    if (has_own_wiring || entry.inputs.empty() || !entry.releases.contain(release)) continue;
    // A link joins one tensor to the next, which neither a shape nor a pair of planes is.
    if (is_folded(entry.op, release) || has_scale_operand(entry)) continue;
    if (entry.outputs[0].form == Operand::Form::Tensor) ops.push_back(entry.op);
  }
  return ops;
}

bool broadcasts(Op op) {
  const Family family = info(op).family;
  return (family == Family::ElementwiseBinary && op != Op::Table) || family == Family::Comparison ||
         family == Family::ElementwiseTernary;
}

bool holds_data(Op op, size_t position) {
  const Operand& operand = info(op).input(position);
  const bool is_index = info(op).family == Family::ScatterGather && position == 1;
  const bool is_tensor =
      operand.form == Operand::Form::Tensor || operand.form == Operand::Form::List;
  return is_tensor && !is_index && !operand.compile_time_constant;
}

DType operand_type(const Operand& operand, const TypeRow& row) { return case_type(operand, row); }

std::vector<DType> fed_types(Op op, const TypeRow& row) {
  std::vector<DType> types{operand_type(info(op).inputs[0], row)};
  if (broadcasts(op)) types.push_back(operand_type(info(op).inputs[1], row));
  return types;
}

std::vector<const TypeRow*> rows_between(Op op, DType input, DType output, Release release) {
  std::vector<const TypeRow*> rows = case_rows(op, release);
  std::erase_if(rows, [&](const TypeRow* row) {
    return row->dropped || std::ranges::count(fed_types(op, *row), input) == 0 ||
           operand_type(info(op).outputs[0], *row) != output;
  });
  return rows;
}

std::vector<TypePath> type_paths(const std::vector<Op>& ops, Release release) {
  std::vector<TypePath> paths = paths_through(ops.front(), release);
  for (const Op op : std::span(ops).subspan(1)) {
    std::vector<TypePath> longer;
    for (const TypePath& step : paths_through(op, release)) {
      for (const TypePath& path : paths) {
        if (path.back() == step.front()) longer.emplace_back(path).push_back(step.back());
      }
    }
    paths = std::move(longer);
  }
  std::ranges::stable_sort(paths, {}, rarity);
  return paths;
}

bool can_meet(Op first, Op second, Release release) {
  const Ranks given = info(first).outputs[0].ranks_in(release);
  const Ranks taken = info(second).inputs[0].ranks_in(release);
  const auto reaches = [](const Ranks& ranks, int64_t rank) {
    return ranks.max == kAnyRank || ranks.max >= rank;
  };
  return reaches(given, taken.min) && reaches(taken, given.min) &&
         !type_paths({first, second}, release).empty();
}

std::set<std::pair<Op, Op>> adjacent_pairs(const Graph& graph) {
  std::set<std::pair<Op, Op>> pairs;
  for (const Block& block : graph.blocks) {
    std::vector<const Operator*> makers(block.values.size());
    for (const Operator& node : block.operators) {
      for (const ValueId id : node.outputs) makers[id] = is_constant(node) ? nullptr : &node;
    }
    for (const Operator& node : block.operators) {
      for (const ValueId id : node.inputs) {
        if (makers[id] != nullptr) pairs.emplace(makers[id]->op, node.op);
      }
    }
  }
  return pairs;
}

}  // namespace tosavec::graphs
