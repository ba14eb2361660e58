#pragma once

#include <cstdint>
#include <vector>

#include "tosavec/core/op_call.h"
#include "tosavec/oracles/accuracy/ranges.h"

namespace tosavec {

/// An integer element that rounding may give any of a few values, and none between them.
struct Tie {
  int64_t element;
  Ints values;
};

/// In the order of their elements.
using Ties = std::vector<Tie>;

/// For the integer result of `call`, which lies in `results`. `operand` encloses its first operand,
/// or is null. Empty if an element's range is wider than a tie explains.
Ties find_ties(const OpCall& call, const oracle::Ranges* operand, const oracle::Ranges& results);

/// In how many ways all of them may go together, or `most` + 1 if that is more.
int64_t count_ways(const Ties& ties, int64_t most);

/// `value` with its ties gone in way number `way`. Way 0 leaves it as it is.
Tensor with_ties_gone(const Tensor& value, const Ties& ties, int64_t way);

}  // namespace tosavec
