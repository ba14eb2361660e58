#include "tosavec/core/formats/mlir/wildcards.h"

#include <algorithm>

#include "tosavec/core/operators/table.h"

namespace tosavec::mlir {
namespace {

int64_t size_at(const Shape& shape, size_t axis) {
  return axis < shape.size() ? shape[axis] : kUnknownSize;
}

Ints shape_values(const Value& value) {
  return value.type == DType::ShapeValue && value.data ? value.data.integers() : Ints();
}

}  // namespace

void replace_wildcards(const Source& source, Text at, Op op, std::vector<Typed>& operands,
                       const Value& output) {
  if ((op != Op::Reshape && op != Op::Slice && op != Op::Tile) ||
      operands.size() != info(op).inputs.size())
    return;
  const Ints given = shape_values(operands.back());
  const Ints start = op == Op::Slice ? shape_values(operands[1]) : Ints();
  Ints sizes = given;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] != kUnknownSize) continue;
    const int64_t in = size_at(operands[0].shape, axis);
    const int64_t out = size_at(output.shape, axis);
    if (op == Op::Tile) {
      if (in < 1 || out < 1) source.decline(at, "TILE by an unknown multiple is not in TOSA 1.0");
      sizes[axis] = out / in;
    } else if (axis < start.size() && in != kUnknownSize) {
      sizes[axis] = in - std::clamp<int64_t>(start[axis], 0, in);
    } else if (op == Op::Reshape) {
      sizes[axis] = out;
    }
  }
  if (sizes != given) operands.back() = unnamed_constant(shape_tensor(sizes));
}

}  // namespace tosavec::mlir
