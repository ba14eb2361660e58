#pragma once

#include "tosavec/oracles/enclosure/enclosure.h"
#include "tosavec/oracles/operators/positions.h"

// What enclose() is made of. Here every operand that carries data has ranges, flushed subnormals
// included. Only the parameters are null: shapes, zero points, shifts, tables and indices.
namespace tosavec::oracle {

Enclosure enclose_elementwise(const OpCall& call, OperandRanges operands);
/// For an operator whose every result grows with every element of its data.
Enclosure enclose_monotone(const OpCall& call, OperandRanges operands);
Enclosure enclose_argmax(const OpCall& call, const Ranges& input);
Enclosure enclose_dot_product(const OpCall& call, OperandRanges operands);
Enclosure enclose_reduce_product(const OpCall& call, const Ranges& input);
Enclosure enclose_to_blocks(const OpCall& call, OperandRanges operands);
Enclosure enclose_from_blocks(const OpCall& call, const Ranges& input);

Range product_of(const Range& a, const Range& b);
/// Each value times the scale of its block.
Ranges scaled_ranges(const Ranges& values, const Ranges& scales);

Enclosure enclose_anything(const OpCall& call, bool may_be_unpredictable);

/// A tensor that the oracle takes in place of `like`, with value(range) for each of the ranges.
template <typename Value>
Tensor tensor_from(const Tensor& like, const Ranges& ranges, Value value) {
  const DType type = is_float(like.type()) ? DType::Fp64 : like.type();
  Tensor tensor(type, like.shape(), Tensor::kUnlimited);
  for_each_index(tensor.size(), [&](int64_t i) { tensor.set_number(i, value(ranges[i])); });
  return tensor;
}

/// The ends of a range; NaN if it has no numbers.
inline double low_of(const Range& range) { return range.has_numbers() ? range.low : NAN; }
inline double high_of(const Range& range) { return range.has_numbers() ? range.high : NAN; }

}  // namespace tosavec::oracle
