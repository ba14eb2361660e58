#pragma once

#include <span>
#include <vector>

#include "tosavec/core/interpreter.h"
#include "tosavec/oracles/accuracy/ranges.h"

namespace tosavec::oracle {

/// All that conforming implementations of one operator may give.
struct Enclosure {
  /// One for each output. They hold results both as rounded and as kept in a wider type.
  std::vector<Ranges> outputs;
  /// Some of the operands' values fail a REQUIRE.
  bool may_be_unpredictable = false;
};

/// For each operand, the values that it may have; null if it has those of the call.
using OperandRanges = std::span<const Ranges* const>;

/// `call` is one execution on values that the operands may have. It gives the types and shapes.
Enclosure enclose(const OpCall& call, OperandRanges operands);

/// The indices that an ARGMAX or ARGMIN of values in `input` may give as its element `offset`.
Ints possible_winners(const OpCall& call, const Ranges& input, int64_t offset);

/// What a number in `range` may become in a block of `type` whose scale is at most `scale`.
Range around_block_value(DType type, Range range, double scale);

}  // namespace tosavec::oracle
