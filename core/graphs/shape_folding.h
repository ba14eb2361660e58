#pragma once

#include <vector>

#include "tosavec/core/operators/op_view.h"

// Shapes must be known when a graph is compiled. So one pass computes all that shape operators
// make, and rules and kernels see those as constants.

namespace tosavec {

/// True for the operators that this pass computes. CONST_SHAPE and 0.80's DIM are not among them.
bool is_folded(Op op, Release release);

/// What such an operator makes; no data if it makes nothing, or breaks a rule.
Tensor fold_operator(const OpView& view);

/// For OpView::folded. `constants` is find_constants() of the block.
std::vector<Tensor> fold_shapes(const Graph& graph, const Block& block, const Level& level,
                                const std::vector<bool>& constants);

/// Those of an operator that is folded, from its view's `folded`.
std::vector<Tensor> folded_outputs(const OpView& view);

}  // namespace tosavec
