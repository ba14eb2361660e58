#pragma once

#include <vector>

#include "tosavec/core/graph.h"

namespace tosavec {

/// Operator indices such that each follows the producers of its inputs, otherwise in file order,
/// which is what orders a variable's reads and writes. Operators on a cycle are left out.
std::vector<size_t> schedule(const Block& block);

}  // namespace tosavec
