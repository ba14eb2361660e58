#include <algorithm>
#include <cmath>

#include "tosavec/generator/spaces/spaces.h"

namespace tosavec::spaces {
namespace {

Fill line_data(const Draft& c, DataKind kind, int64_t length) {
  // Rare enough that about half of the lines hold none.
  const int64_t odds = std::max<int64_t>(length * 3 / 2, 2);
  switch (c.op()) {
    case Op::ReduceAll: return fill::mixed(fill::integers(1, 1), fill::integers(0, 0), odds);
    case Op::ReduceAny: return fill::mixed(fill::integers(0, 0), fill::integers(1, 1), odds);
    case Op::ReduceProduct: {
      const double spread = std::min(0.75, 3 / std::sqrt(static_cast<double>(length)) / 4);
      const Fill near_one =
          fill::mixed(fill::reals(1 - spread, 1 + spread), fill::reals(-1 - spread, spread - 1), 2);
      return kind == DataKind::Extremes ? fill::mixed(near_one, fill::extremes(), odds) : near_one;
    }
    default: break;
  }
  if (c.op() == Op::ReduceSum && !is_float(c.type())) {
    const int64_t most = integer_range(c.type()).max / length;
    return kind == DataKind::Extremes
               ? fill::mixed(fill::integers(most - 1, most), fill::integers(-most, 1 - most), odds)
               : fill::integers(-most, most);
  }
  if (is_float(c.type()))
    return kind == DataKind::Extremes
               ? fill::mixed(fill::ordinary(), fill::extremes(),
                             c.op() == Op::ReduceSum ? odds : std::min(odds, 4 + length / 32))
               : fill::ordinary();
  // In a long line of narrow integers, the largest would always be the type's own.
  const IntegerRange range = integer_range(c.type());
  return fill::mixed(fill::integers(range.min / 8, range.max / 8), c.data(),
                     std::max<int64_t>(length / 3, 1));
}

void reduction(Draft& c) {
  const bool has_set = c.wants(Emphasis::DotProductSet);
  Shape shape = has_set ? Shape{32, 40, 32} : c.any_shape(1);
  const int64_t from_last = c.pick("axis from the last", {0, 1, 2, 3, 4, 5});
  // Long lines that lie a few elements apart take another path than dense or short ones.
  if (const int64_t length = c.wants(Emphasis::None) ? c.pick("strided line", {0, 0, 65}) : 0;
      length > 0 && from_last % std::ssize(shape) > 0) {
    shape.back() = 2 + shape.back() % 2;
    shape[shape.size() - 1 - from_last % shape.size()] = length;
  }
  // A dense line that is taken in several parts, between which ties and NaNs must be settled.
  if (c.wants(Emphasis::None) && c.pick("long line", {0, 0, 0, 1}) != 0 &&
      from_last % std::ssize(shape) == 0) {
    std::ranges::fill(shape, 1);
    shape.front() = 3;
    shape.back() = 1300;
  }
  shape = c.named_shape(shape);
  if (c.output_type() == DType::Int64 && c.type() != DType::Int64) c.name_type("out", DType::Int64);
  const int64_t rank = std::ssize(shape);
  int64_t axis = rank - 1 - from_last % rank;
  if (c.wants(Emphasis::LargeDimension)) axis = std::ranges::max_element(shape) - shape.begin();
  c.attrs.axis = c.named_number("axis", axis);
  if (std::ranges::count(info(c.op()).attributes, "nan_mode", &AttributeField::name) > 0)
    c.choose_nan_mode();
  const DataKind kind = c.named_data();
  c.apply({c.operand(c.type(), shape,
                     line_data(c, kind, shape[std::clamp<int64_t>(c.attrs.axis, 0, rank - 1)]))});
}

}  // namespace

void add_reductions(Spaces& spaces) {
  for (const Op op : {Op::Argmax, Op::Argmin, Op::ReduceAll, Op::ReduceAny, Op::ReduceMax,
                      Op::ReduceMin, Op::ReduceProduct, Op::ReduceSum}) {
    spaces[op] = reduction;
  }
}

}  // namespace tosavec::spaces
