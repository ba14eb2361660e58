#include <algorithm>
#include <numeric>

#include "tosavec/core/graphs/shape_folding.h"
#include "tosavec/generator/spaces/spaces.h"

namespace tosavec::spaces {
namespace {

ValueId add_input(Draft& c, const Shape& shape) {
  c.named_data();
  return c.operand(c.type(), shape, c.data());
}

void choose_axis(Draft& c, const Shape& shape) {
  c.attrs.axis = c.named_number(
      "axis", c.has_sizes() ? axis_by_length(shape, c.form(2))
                            : c.pick("axis", {0, 1, 2, 3, 4, 5}) % std::ssize(shape));
}

/// The least step along an axis: blocks stay whole.
int64_t unit_of(const Draft& c, const Shape& shape, int64_t axis) {
  return axis + 1 == std::ssize(shape) ? c.block_size() : 1;
}

/// A number for each axis: one decision for the last, and one each for the even and the odd others.
Ints per_axis(Draft& c, const std::string& label, size_t rank, const Ints& options) {
  const int64_t last = c.around(label + " last", options);
  const int64_t others[] = {rank > 1 ? c.around(label + " even", options) : 0,
                            rank > 2 ? c.around(label + " odd", options) : 0};
  Ints values(rank, last);
  // Past the fourth axis from the end, the default: the tensor would grow too much.
  for (size_t axis = 0; axis + 1 < rank; ++axis)
    values[axis] = rank - axis > 4 && axis > 0 ? options[0] : others[axis % 2];
  return values;
}

void concat(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(1));
  choose_axis(c, shape);
  const std::optional<int64_t> most = c.limit("MaxTensorListSize", &Level::max_tensor_list_size);
  const int64_t count = c.named_number(
      "n",
      most            ? *most
      : c.has_sizes() ? c.size(SizeKind::Count, 2)
                      : c.around("inputs", c.wants(Emphasis::None) ? Ints{2, 1, 3, 5} : Ints{2}),
      2);
  const bool repeats =
      c.named_word("", {"", "same"},
                   c.wants(Emphasis::None) && count > 1 && c.pick("same", {0, 0, 1}) != 0) == 1;
  const int64_t axis = std::clamp<int64_t>(c.attrs.axis, 0, std::ssize(shape) - 1);
  // Without this word, the other inputs are a few elements long.
  const bool are_alike =
      c.named_word("", {"", "alike"},
                   c.has_sizes() && (c.form(2) == 1 || element_count(shape) < 1 << 19)) == 1;
  ValueIds inputs{add_input(c, shape)};
  for (int64_t i = 1; i < std::min<int64_t>(count, 1024); ++i) {
    Shape other = shape;
    if (!are_alike) other[axis] = (1 + i % 3) * unit_of(c, shape, axis);
    inputs.push_back(repeats && i == count - 1 ? inputs[0] : c.operand(c.type(), other, c.data()));
  }
  c.apply(inputs);
}

void pad(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(1));
  Ints before = per_axis(c, "before", shape.size(), {0, 1, 2});
  Ints after = per_axis(c, "after", shape.size(), {0, 1, 2});
  if (c.has_sizes()) {
    const int64_t amount = c.size(SizeKind::Padding);
    for (const int64_t place : {0, 1}) {
      const int64_t axis = axis_by_length(shape, place);
      if (place > 0 && shape[axis] == 1) break;
      before[axis] = amount;
      after[axis] = amount / 2 + 1;
    }
  }
  Ints padding;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    padding.insert(padding.end(), {before[axis], after[axis]});
  padding = c.named("pad", padding);
  const ValueId input = add_input(c, shape);
  const ValueId amounts = c.shape_constant(padding);
  c.apply({input, amounts, c.parameter(c.type(), {1}, c.data())});
}

void reshape(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(0));
  const bool is_one_element = element_count(shape) == 1;
  int64_t left = element_count(shape) / c.block_size();
  Shape target(
      c.pick("new rank", is_one_element ? Ints{1, 2, 3, 4, 5, 6, 0} : Ints{1, 2, 3, 4, 5, 6}), 1);
  // The prime factors are dealt out in turn.
  size_t axis = c.pick("first axis", {0, 1});
  for (int64_t factor = 2; left > 1; ++factor) {
    if (factor * factor > left) factor = left;
    for (; left % factor == 0; left /= factor) target[axis++ % target.size()] *= factor;
  }
  if (!target.empty()) target.back() *= c.block_size();
  if (c.has_sizes()) {
    target = shape;
    std::reverse(target.begin(), target.end() - (c.block_size() > 1 ? 1 : 0));
  }
  target = c.named("out", target.empty() ? Ints{0} : target, {}, true);
  const ValueId input = add_input(c, shape);
  ValueIds inputs{input, c.shape_constant(target == Ints{0} ? Ints{} : target)};
  if (c.has_scales()) inputs.push_back(c.scales_of(input, c.data()));
  c.apply(inputs);
}

void along_axis(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(1));
  choose_axis(c, shape);
  const ValueId input = add_input(c, shape);
  if (is_folded(c.op(), c.release())) return apply_to_shapes(c, {input});
  c.apply({input});
}

void slice(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(1));
  // All of an axis, all but its first or its last, its middle third, or its last alone.
  Ints parts = per_axis(c, "part", shape.size(), {0, 1, 2, 3, 4});
  if (c.has_sizes()) {
    // One form takes nearly everything, and the other starts as far out as can be.
    for (size_t axis = 0; axis < shape.size(); ++axis) parts[axis] = shape[axis] > 2 ? 5 : 0;
    if (c.form(2) == 1) parts[axis_by_length(shape, 0)] = 6;
  }
  Ints start;
  Ints size;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t unit = unit_of(c, shape, static_cast<int64_t>(axis));
    const int64_t all = shape[axis] / unit;
    const int64_t one = std::min<int64_t>(all - 1, 1);
    const int64_t skipped[][2] = {{0, 0},
                                  {one, 0},
                                  {0, one},
                                  {all / 3, all / 3},
                                  {all - 1, 0},
                                  {all % 2 * one, 0},
                                  {std::max<int64_t>(all - 8, 0), 0}};
    const auto [before, after] = skipped[parts[axis]];
    start.push_back(before * unit);
    size.push_back((all - before - after) * unit);
  }
  start = c.named("start", start);
  size = c.named("size", size);
  const ValueId input = add_input(c, shape);
  const ValueId start_id = c.shape_constant(start);
  c.apply({input, start_id, c.shape_constant(size)});
}

void tile(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(1));
  Ints multiples =
      per_axis(c, "multiple", shape.size(), c.wants(Emphasis::None) ? Ints{1, 2, 3} : Ints{1, 2});
  if (c.has_sizes()) multiples[axis_by_length(shape, c.form(2))] = c.size(SizeKind::Count, 2);
  multiples = c.named("mul", multiples);
  const ValueId input = add_input(c, shape);
  c.apply({input, c.shape_constant(multiples)});
}

void transpose(Draft& c) {
  Shape shape = c.any_shape(1);
  // Two long axes, so that a blocked transposition has whole blocks and edges.
  if (shape.size() > 1 && shape.size() < 4 && c.wants(Emphasis::None))
    shape[0] = c.around("outer", {shape[0], 17, 33});
  shape = c.named_shape(shape);
  Ints perms(shape.size());
  std::iota(perms.begin(), perms.end(), 0);
  // Blocks stay on the last axis.
  const size_t movable = perms.size() - (c.block_size() > 1 ? 1 : 0);
  const auto end = perms.begin() + static_cast<int64_t>(movable);
  if (c.has_sizes() && c.form(2) == 0) std::reverse(perms.begin(), end);
  // From NHWC to NCHW.
  if (c.has_sizes() && c.form(2) == 1 && movable > 2) std::rotate(perms.begin() + 1, end - 1, end);
  for (size_t axis = 0; axis + 1 < movable && !c.has_sizes(); ++axis) {
    Ints later(std::min<size_t>(movable - axis, 6));
    std::iota(later.rbegin(), later.rend(), static_cast<int64_t>(axis));
    std::swap(perms[axis], perms[c.pick("axis " + std::to_string(axis), later)]);
  }
  c.attrs.perms = c.named("order", perms);
  c.apply({add_input(c, shape)});
}

}  // namespace

void add_layout(Spaces& spaces) {
  spaces[Op::Concat] = concat;
  spaces[Op::Pad] = pad;
  spaces[Op::Reshape] = spaces[Op::ReshapeBlockScaled] = reshape;
  spaces[Op::Reverse] = spaces[Op::Dim] = along_axis;
  spaces[Op::Slice] = slice;
  spaces[Op::Tile] = tile;
  spaces[Op::Transpose] = transpose;
}

}  // namespace tosavec::spaces
