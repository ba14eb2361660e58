#pragma once

#include <span>
#include "tosavec/core/graph.h"
#include "tosavec/core/op_call.h"
#include "tosavec/generator/data/random.h"

namespace tosavec {

/// True if the operator's data leaves its bounds so open that they take a result of zeros, and one
/// of 0xFF bytes too. That happens where a dot product could overflow.
bool accepts_anything(const OpCall& call);

bool is_all_zero(std::span<const Tensor> tensors);

/// True if the operator's result is not all zeros, and its bounds would take zeros all the same.
bool also_accepts_zeros(const OpCall& call);

/// Brings the large numbers among the entry block's data down, infinities too. Small ones and NaN
/// are kept.
void tame_data(Graph& graph);
/// Gives those numbers one sign and about one size, so that a sum is as large as it can be beside
/// its bound.
void align_terms(Graph& graph);
/// For a sum so long that its bound takes any number: a NaN among the terms must still come out.
void plant_nan(Graph& graph, Random& random);

}  // namespace tosavec
