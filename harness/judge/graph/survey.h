#pragma once

#include <vector>

#include "tosavec/core/graph.h"

// What can be told of a graph without running it, to choose the tiers that are worth their time.

namespace tosavec {

/// For each operator of the entry block, whether one of `wanted` depends on it other than through
/// one of `known`.
std::vector<bool> operators_behind(const Block& block, const ValueIds& wanted,
                                   const ValueIds& known);

/// For each value of the entry block, the most floating-point sums on a path that leads to it from
/// the inputs or from one of `known`. Errors cancel in a sum, but intervals only add up, so each
/// sum leaves an enclosure several times wider than the errors that really occur.
std::vector<int> sums_behind(const Graph& graph, const ValueIds& known);

/// True if one of `ids` is an output of the block, or is only copied or rearranged to give one.
bool is_moved_to_output(const Block& block, ValueIds ids);

/// True if the oracle needs more than a moment for the graph.
bool is_large(const Graph& graph);

/// True where an enclosure would take long, only to end up too wide to decide anything.
bool is_too_deep_to_enclose(const Graph& graph, int sums);

/// True for an operator whose result jumps when a real operand moves a little.
bool is_step(const Block& block, const Operator& node);
bool has_steps(const Graph& graph);

/// True if a value has a floating-point type of fewer than 32 bits.
bool has_narrow_floats(const Graph& graph);

}  // namespace tosavec
