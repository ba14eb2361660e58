#pragma once

#include "tosavec/core/graph.h"

namespace tosavec {

/// Puts the values in upstream's order, under its names: input-0, const-1, result-0.
void name_values(Block& block);

}  // namespace tosavec
