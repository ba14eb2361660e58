#pragma once

#include "tosavec/core/operators/op_view.h"
#include "tosavec/core/operators/table.h"

namespace tosavec {

/// True if each element of the output follows from the first operand's element in the same place,
/// wherever that is.
inline bool is_unary_elementwise(const OpView& view) {
  const Op op = view.node.op;
  if (op == Op::Cast) return !is_block_scaled(view.in(0).type) && !is_block_scaled(view.out().type);
  if (op == Op::Rescale) return !view.attrs().per_channel;
  const Family family = info(op).family;
  return op == Op::Table || family == Family::ElementwiseUnary || family == Family::Activation;
}

/// The same for the first two operands, either of which may be broadcast.
inline bool is_binary_elementwise(const OpView& view) {
  return info(view.node.op).family == Family::ElementwiseBinary && view.node.op != Op::Table;
}

}  // namespace tosavec
