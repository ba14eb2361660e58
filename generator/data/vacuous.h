#pragma once

#include "tosavec/core/graph.h"
#include "tosavec/core/op_call.h"

namespace tosavec {

/// True if the operator's data leaves its bounds so open that they take a result of zeros, and one
/// of 0xFF bytes too. That happens where a dot product could overflow.
bool accepts_anything(const OpCall& call);

/// Brings the large numbers among the entry block's data down, infinities too. Small ones and NaN
/// are kept.
void tame_data(Graph& graph);

}  // namespace tosavec
