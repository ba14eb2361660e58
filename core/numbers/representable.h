#pragma once

#include "tosavec/core/graph.h"

// Numbers that memory holds more widely than their type does. A file would wrap them, so whoever
// reads, builds or writes them refuses those that do not fit.
namespace tosavec {

/// False for a number that a CLAMP from `input` to `output` cannot have as a bound. An illegal
/// pair of types may have any.
bool is_bound_of(DType input, DType output, double bound);

/// Throws Error for a CLAMP whose bounds its type does not hold.
void check_clamp_bounds(const Block& block, const Operator& node);

/// The bound as a CLAMP that was made in memory uses it: within the range of an integer type.
double saturated(DType type, double bound);

/// Throws Error for an element of INT4 or INT48 that has more bits than that.
void check_elements_fit(const Tensor& tensor);

}  // namespace tosavec
