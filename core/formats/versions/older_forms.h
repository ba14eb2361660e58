#pragma once

#include "tosavec/core/graph.h"

namespace tosavec {

/// Says with the operators of 1.0 what they can say of a valid graph of a later version: computed
/// shapes, the adaptive pools, MATMUL_T, MATMUL's other ranks, and the forms of RESHAPE and GATHER
/// that move one row without scales. All else stays as it is.
void replace_by_older_forms(Graph& graph);

}  // namespace tosavec
