#include "tosavec/core/operators/rules/shape_arithmetic.h"

#include <algorithm>
#include <bit>

#include "tosavec/core/error.h"
#include "tosavec/core/operators/table.h"

namespace tosavec {
namespace {

__extension__ using Wide = __int128;

/// `b` counts only for an operator with two operands.
Wide element_result(Op op, int64_t a, int64_t b, const Level& level) {
  if (op == Op::DivCeilShape || op == Op::DivFloorShape || op == Op::ModShape)
    require(a >= 0 && b >= 1, rule::kShapeDomain);
  if (op == Op::Log2CeilShape || op == Op::Log2FloorShape) require(a >= 1, rule::kShapeDomain);
  if (op == Op::Exp2Shape) require(a >= 0 && a < level.max_log2_size, rule::kShapeDomain);
  switch (op) {
    case Op::AddShape: return Wide{a} + b;
    case Op::SubShape: return Wide{a} - b;
    case Op::MulShape: return Wide{a} * b;
    case Op::MaxShape: return std::max(a, b);
    case Op::MinShape: return std::min(a, b);
    case Op::ModShape: return a % b;
    case Op::DivFloorShape: return a / b;
    case Op::DivCeilShape: return (Wide{a} + b - 1) / b;
    case Op::Exp2Shape: return Wide{1} << a;
    case Op::Log2CeilShape: return std::bit_width(static_cast<uint64_t>(a) - 1);
    case Op::Log2FloorShape: return std::bit_width(static_cast<uint64_t>(a)) - 1;
    default: throw Error("{} does not work on each element of a shape", info(op).name);
  }
}

Ints elementwise_result(const OpView& view) {
  const Op op = view.node.op;
  const Ints a = view.known(0)->integers();
  const Ints b = view.known(view.node.inputs.size() - 1)->integers();
  // An implementation's sizes need hold no more than its level asks.
  const Wide limit = Wide{1} << view.level().max_log2_size;
  const bool may_overflow = op == Op::AddShape || op == Op::SubShape || op == Op::MulShape;
  Ints results;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    const Wide result = element_result(op, a[i], b[i], view.level());
    require(!may_overflow || (-limit <= result && result < limit), rule::kOverflow);
    results.push_back(static_cast<int64_t>(result));
  }
  return results;
}

}  // namespace

Ints shape_result(const OpView& view) {
  if (view.node.op == Op::Dim) return {view.in(0).shape[view.attrs().axis]};
  if (view.node.op == Op::SliceShape) {
    const Ints all = view.known(0)->integers();
    const auto start = all.begin() + view.known(1)->integer(0);
    return {start, start + view.known(2)->integer(0)};
  }
  if (view.node.op != Op::ConcatShape) return elementwise_result(view);
  Ints all;
  for (size_t i = 0; i < view.node.inputs.size(); ++i)
    std::ranges::copy(view.known(i)->integers(), std::back_inserter(all));
  return all;
}

}  // namespace tosavec
