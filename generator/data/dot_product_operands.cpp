#include "tosavec/generator/data/dot_product_operands.h"

namespace tosavec {
namespace {

/// The extent of one dot product along each axis of an input; 1 along the axes that it does not
/// cross.
Shape window_of(const Block& block, const Operator& node, size_t position) {
  const Shape& own = block.values[node.inputs[position]].shape;
  Shape window(own.size(), 1);
  switch (node.op) {
    case Op::AvgPool2d: return {1, node.attributes.kernel[0], node.attributes.kernel[1], 1};
    case Op::Fft2d:
    case Op::Rfft2d: return {1, own[1], own[2]};
    case Op::Matmul: return position == 0 ? Shape{1, 1, own[2]} : Shape{1, own[1], 1};
    case Op::ReduceSum: window[node.attributes.axis] = own[node.attributes.axis]; return window;
    default: window = block.values[node.inputs[1]].shape;
  }
  if (node.op == Op::DepthwiseConv2d)
    return position == 0 ? Shape{1, window[0], window[1], 1} : Shape{window[0], window[1], 1, 1};
  window[0] = 1;
  return window;
}

}  // namespace

Fill dot_product_data(const Block& block, const Operator& node, size_t position, int set) {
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
  return fill::dot_product({.set = set,
                            .parameter = is_complex ? 0 : static_cast<int>(position),
                            .length = element_count(window) * (is_complex ? 2 : 1),
                            .input_type = input.type,
                            .output_type = block.values[node.outputs[0]].type,
                            .term = term,
                            .first = is_complex && position == 1 ? element_count(input.shape) : 0});
}

}  // namespace tosavec
