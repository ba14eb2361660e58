// Which operators can follow each other, as the operator table has it.

#pragma once

#include <set>
#include <vector>

#include "tosavec/core/operators/table.h"

namespace tosavec::graphs {

/// Those that compute tensors from tensors: no constants, control flow, variables or CUSTOM.
std::vector<Op> linkable_operators(Release release);

/// True if its operands may have 1 where the result has more.
bool broadcasts(Op op);

/// True for an operand that holds the data, and is no parameter, shape or list of indices.
bool holds_data(Op op, size_t position);

DType operand_type(const Operand& operand, const TypeRow& row);

/// The types of the operands that can read another operator's result.
std::vector<DType> fed_types(Op op, const TypeRow& row);

/// The rows that take `input` and give `output`.
std::vector<const TypeRow*> rows_between(Op op, DType input, DType output, Release release);

/// The type of a chain's input, and of each operator's result.
using TypePath = std::vector<DType>;

/// Every path through the operators, those with the commonest types first.
std::vector<TypePath> type_paths(const std::vector<Op>& ops, Release release);

/// True if some result of `first` has a type and a rank that `second` takes.
bool can_meet(Op first, Op second, Release release);

/// Each operator of the graph, after each one whose result it reads. Constants are left out.
std::set<std::pair<Op, Op>> adjacent_pairs(const Graph& graph);

}  // namespace tosavec::graphs
