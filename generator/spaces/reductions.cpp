#include <algorithm>
#include <cmath>

#include "tosavec/generator/spaces/spaces.h"
#include "tosavec/generator/spaces/sums.h"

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
  if (c.op() != Op::ReduceSum) return data_with_few_winners(c, kind, length);
  return kind == DataKind::Extremes ? fill::mixed(fill::ordinary(), fill::extremes(), odds)
                                    : fill::ordinary();
}

/// Lets the last element of the first line decide that line's result, so that a count or an index
/// which is too narrow shows.
void decide_at_the_end(Draft& c, Tensor& input, int64_t axis) {
  const int64_t length = input.dim(axis);
  const int64_t step = element_count(std::span(input.shape()).subspan(axis + 1));
  const int64_t last = (length - 1) * step;
  const DType type = input.type();
  if (c.op() == Op::ReduceProduct) return input.set_number(last, -2);
  if (c.op() == Op::ReduceSum) {
    if (is_float(type))
      input.set_number(last, std::min(static_cast<double>(length), largest_finite(type) / 4));
    return;
  }
  const bool seeks_least =
      c.op() == Op::Argmin || c.op() == Op::ReduceMin || c.op() == Op::ReduceAll;
  const IntegerRange range = is_float(type) ? IntegerRange{-5, 5} : integer_range(type);
  const int64_t winner = seeks_least ? range.min : range.max;
  for (int64_t at = 0; at < last && !is_float(type); at += step) {
    if (input.integer(at) == winner) input.set_integer(at, winner + (seeks_least ? 1 : -1));
  }
  if (is_float(type)) return input.set_number(last, static_cast<double>(winner));
  input.set_integer(last, winner);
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
  // The forms reduce the longest axis, the next, and the one after.
  const int64_t given_axis = c.has_sizes() ? axis_by_length(shape, c.form(3)) : 0;
  if (c.has_sizes()) shape[given_axis] = std::max<int64_t>(shape[given_axis], 2);
  // A single line would give a single result.
  if (c.has_sizes() && shape.size() > 1 && element_count(shape) == shape[given_axis])
    shape[given_axis == 0 ? 1 : 0] = 2;
  shape = c.named_shape(shape);
  if (c.output_type() == DType::Int64 && c.type() != DType::Int64) c.name_type("out", DType::Int64);
  const int64_t rank = std::ssize(shape);
  c.attrs.axis = c.named_number("axis", c.has_sizes() ? given_axis : rank - 1 - from_last % rank);
  if (std::ranges::count(info(c.op()).attributes, "nan_mode", &AttributeField::name) > 0)
    c.choose_nan_mode();
  const DataKind kind = c.named_data();
  const int64_t axis = std::clamp<int64_t>(c.attrs.axis, 0, rank - 1);
  const ValueId input = c.operand(c.type(), shape, line_data(c, kind, shape[axis]));
  const bool has_peak = c.op() == Op::ReduceSum && choose_peak(c, {input}, shape[axis]);
  if (shape[axis] > 129 && kind == DataKind::Ordinary && !has_peak)
    c.then([&c, input, axis](Random& /*random*/) { decide_at_the_end(c, c.tensor(input), axis); });
  c.apply({input});
}

}  // namespace

void add_reductions(Spaces& spaces) {
  for (const Op op : {Op::Argmax, Op::Argmin, Op::ReduceAll, Op::ReduceAny, Op::ReduceMax,
                      Op::ReduceMin, Op::ReduceProduct, Op::ReduceSum}) {
    spaces[op] = reduction;
  }
}

}  // namespace tosavec::spaces
