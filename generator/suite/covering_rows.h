#pragma once

#include <vector>

#include "tosavec/core/operators/table.h"

// The draft gives some operators products of type sets, hundreds of rows each. These pick a few
// that stand for the rest. They keep the order, and every row that 1.0 has.

namespace tosavec {

/// Every two types that meet in two columns meet there in one of these.
std::vector<const TypeRow*> rows_with_every_pair(const std::vector<const TypeRow*>& rows);

/// Every type that stands in a column stands there in one of these.
std::vector<const TypeRow*> rows_with_every_type(const std::vector<const TypeRow*>& rows);

}  // namespace tosavec
