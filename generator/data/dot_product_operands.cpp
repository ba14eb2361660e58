#include "tosavec/generator/data/dot_product_operands.h"

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/operators/table.h"

namespace tosavec {
namespace {

/// The extent of one dot product along each axis of an input; 1 along the axes that it does not
/// cross.
Shape window_of(const Block& block, const Operator& node, size_t position) {
  const Shape& own = block.values[node.inputs[position]].shape;
  Shape window(own.size(), 1);
  const auto along = [&](size_t axis) {
    window[axis] = own[axis];
    return window;
  };
  switch (node.op) {
    case Op::AvgPool2d: return {1, node.attributes.kernel[0], node.attributes.kernel[1], 1};
    case Op::Fft2d:
    case Op::Rfft2d: return {1, own[1], own[2]};
    case Op::Matmul: return along(own.size() - 1 - position);
    case Op::MatmulT: return along(own.size() - 1);
    case Op::ReduceSum: return along(node.attributes.axis);
    default: window = block.values[node.inputs[1]].shape;
  }
  if (node.op == Op::DepthwiseConv2d)
    return position == 0 ? Shape{1, window[0], window[1], 1} : Shape{window[0], window[1], 1, 1};
  window[0] = 1;
  return window;
}

Fill plain_data(const Block& block, const Operator& node, size_t position, int set) {
  const Value& input = block.values[node.inputs[0]];
  const bool is_complex = node.op == Op::Fft2d;
  const Shape window = window_of(block, node, position);
  // The appendix counts AVG_POOL2D's channels among its terms, though not in its length.
  Shape counted = window;
  if (node.op == Op::AvgPool2d) counted[3] = input.shape[3];
  const auto term = [counted](const Ints& at) {
    int64_t index = 0;
    for (size_t axis = 0; axis < at.size(); ++axis) {
      // Most axes need no division, which would take a third of the time.
      if (counted[axis] == 1) continue;
      index =
          index * counted[axis] + (at[axis] < counted[axis] ? at[axis] : at[axis] % counted[axis]);
    }
    return index;
  };
  return fill::dot_product(
      {.set = set,
       .parameter = is_complex ? 0 : static_cast<int>(position),
       .length = element_count(window) * (is_complex ? 2 : 1),
       .input_type = input.type,
       .output_type = block.values[node.outputs[0]].type,
       .term = term,
       .first = is_complex && position == 1 ? element_count(input.shape) : 0,
       .weight_type = node.inputs.size() > 1 ? block.values[node.inputs[1]].type : input.type});
}

/// For an operator whose first four inputs are two tensors of values, each before its scales.
Fill plane_data(const Block& block, const Operator& node, size_t position, int set) {
  constexpr size_t kBias = 4;
  Block joined;
  Operator plain{*info(node.op).plain_form};
  for (size_t i = 0; i < node.inputs.size() && i <= kBias; i += 2) {
    const Value& value = block.values[node.inputs[i]];
    const DType type = i < kBias ? block_scaled_type(value.type) : value.type;
    plain.inputs.push_back(joined.add_value({"", type, value.shape}));
  }
  plain.outputs = {joined.add_value(block.values[node.outputs[0]])};
  Fill fill = plain_data(joined, plain, position / 2, set);
  if (position == kBias) return fill;
  return [=, whole = joined.values[position / 2]](Tensor& tensor, Random& random) {
    Tensor blocks(whole.type, whole.shape);
    fill(blocks, random);
    const Planes planes = split_planes(blocks);
    tensor = position % 2 == 0 ? planes.values : planes.scales;
  };
}

}  // namespace

Fill dot_product_data(const Block& block, const Operator& node, size_t position, int set) {
  if (info(node.op).has_input(Operand::Role::Scale)) return plane_data(block, node, position, set);
  if (node.op != Op::AvgPool2dAdaptive) return plain_data(block, node, position, set);
  Operator plain = node;
  plain.op = Op::AvgPool2d;
  plain.attributes.kernel = block.values[node.inputs[3]].data.integers();
  return plain_data(block, plain, position, set);
}

}  // namespace tosavec
