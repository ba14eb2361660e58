#include <algorithm>
#include <numeric>

#include "tosavec/generator/spaces/spaces.h"

namespace tosavec::spaces {
namespace {

ValueId add_input(Draft& c, const Shape& shape) {
  c.named_data();
  return c.operand(c.type(), shape, c.data());
}

void choose_axis(Draft& c, const Shape& shape) {
  c.attrs.axis = c.named_number("axis", c.pick("axis", {0, 1, 2, 3, 4, 5}) % std::ssize(shape));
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
      "n", most ? *most : c.around("inputs", c.wants(Emphasis::None) ? Ints{2, 1, 3, 5} : Ints{2}),
      2);
  const bool repeats =
      c.named_word("", {"", "same"},
                   c.wants(Emphasis::None) && count > 1 && c.pick("same", {0, 0, 1}) != 0) == 1;
  ValueIds inputs{add_input(c, shape)};
  for (int64_t i = 1; i < std::min<int64_t>(count, 1024); ++i) {
    Shape other = shape;
    other[std::clamp<int64_t>(c.attrs.axis, 0, std::ssize(shape) - 1)] = 1 + i % 3;
    inputs.push_back(repeats && i == count - 1 ? inputs[0] : c.operand(c.type(), other, c.data()));
  }
  c.apply(inputs);
}

void pad(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(1));
  const Ints options = c.wants(Emphasis::LargeDimension) ? Ints{0, 1} : Ints{0, 1, 2};
  const Ints before = per_axis(c, "before", shape.size(), options);
  const Ints after = per_axis(c, "after", shape.size(), options);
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
  int64_t left = element_count(shape);
  Shape target(c.pick("new rank", left == 1 ? Ints{1, 2, 3, 4, 5, 6, 0} : Ints{1, 2, 3, 4, 5, 6}),
               1);
  // The prime factors are dealt out in turn.
  size_t axis = c.pick("first axis", {0, 1});
  for (int64_t factor = 2; left > 1; ++factor) {
    if (factor * factor > left) factor = left;
    for (; left % factor == 0; left /= factor) target[axis++ % target.size()] *= factor;
  }
  target = c.named("out", target.empty() ? Ints{0} : target, {}, true);
  const ValueId input = add_input(c, shape);
  c.apply({input, c.shape_constant(target == Ints{0} ? Ints{} : target)});
}

void along_axis(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(1));
  choose_axis(c, shape);
  c.apply({add_input(c, shape)});
}

void slice(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(1));
  // All of an axis, all but its first or its last, its middle third, or its last alone.
  const Ints parts = per_axis(c, "part", shape.size(), {0, 1, 2, 3, 4});
  Ints start;
  Ints size;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t all = shape[axis];
    const int64_t one = std::min<int64_t>(all - 1, 1);
    const int64_t skipped[][2] = {{0, 0}, {one, 0}, {0, one}, {all / 3, all / 3}, {all - 1, 0}};
    start.push_back(skipped[parts[axis]][0]);
    size.push_back(all - start.back() - skipped[parts[axis]][1]);
  }
  start = c.named("start", start);
  size = c.named("size", size);
  const ValueId input = add_input(c, shape);
  const ValueId start_id = c.shape_constant(start);
  c.apply({input, start_id, c.shape_constant(size)});
}

void tile(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(1));
  const Ints multiples = c.named(
      "mul",
      per_axis(c, "multiple", shape.size(), c.wants(Emphasis::None) ? Ints{1, 2, 3} : Ints{1, 2}));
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
  for (size_t axis = 0; axis + 1 < perms.size(); ++axis) {
    Ints later(std::min<size_t>(perms.size() - axis, 6));
    std::iota(later.rbegin(), later.rend(), static_cast<int64_t>(axis));
    std::swap(perms[axis], perms[c.pick("axis " + std::to_string(axis), later)]);
  }
  c.attrs.perms = c.named("order", perms);
  c.apply({add_input(c, shape)});
}

void indexed(Draft& c) {
  const bool large = c.wants(Emphasis::LargeDimension);
  const Shape shape =
      c.named_shape(large ? Shape{1, c.vector_size("rows"), 1}
                          : Shape{c.around("batch", {1, 3}), c.around("rows", {13, 1, 2, 40}),
                                  c.vector_size("channels")});
  const bool scatter = c.op() == Op::Scatter;
  const int64_t usual = scatter ? std::min<int64_t>(shape[1], 12) : 12;
  int64_t count = large ? usual : c.around("indices", {usual, 1, 2, shape[1]});
  count =
      std::max<int64_t>(c.named_number("w", scatter ? std::min(count, shape[1]) : count, usual), 1);
  const ValueId values = add_input(c, shape);
  const Fill any_index =
      fill::mixed(fill::integers(0, shape[1] - 1), fill::integers(shape[1] - 1, shape[1] - 1), 6);
  const ValueId indices =
      c.operand(DType::Int32, {shape[0], count},
                scatter ? fill::distinct_indices(shape[1]) : any_index, Draft::Source::Constant);
  if (!scatter) return c.apply({values, indices});
  // Indices may not repeat, so they cannot be all equal.
  c.then([&c, indices, rows = shape[1]](Random& random) {
    fill::distinct_indices(rows)(c.tensor(indices), random);
  });
  c.apply({values, indices, c.operand(c.type(), {shape[0], count, shape[2]}, c.data())});
}

}  // namespace

void add_layout(Spaces& spaces) {
  spaces[Op::Concat] = concat;
  spaces[Op::Pad] = pad;
  spaces[Op::Reshape] = reshape;
  spaces[Op::Reverse] = spaces[Op::Dim] = along_axis;
  spaces[Op::Slice] = slice;
  spaces[Op::Tile] = tile;
  spaces[Op::Transpose] = transpose;
  spaces[Op::Gather] = spaces[Op::Scatter] = indexed;
}

}  // namespace tosavec::spaces
