#pragma once

#include "tosavec/core/graph.h"
#include "tosavec/generator/data/data.h"

namespace tosavec {

/// The specification's data set `set` for input `position` of a valid dot-product operator.
Fill dot_product_data(const Block& block, const Operator& node, size_t position, int set);

}  // namespace tosavec
