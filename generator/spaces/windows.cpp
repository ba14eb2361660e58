// Convolutions and pools.

#include <algorithm>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/generator/spaces/spaces.h"
#include "tosavec/generator/spaces/sums.h"

namespace tosavec::spaces {
namespace {

bool is_pool(Op op) { return op == Op::AvgPool2d || op == Op::MaxPool2d; }

struct Axis {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
  int64_t after = 0;
  int64_t positions = 1;
};

/// Moves one parameter of the axis to the level's limit, if the case is about that.
void apply_limits(Draft& c, Axis& axis) {
  const bool transposed = c.op() == Op::TransposeConv2d;
  if (const auto most = c.limit("MaxKernel", &Level::max_kernel)) {
    const bool dilate = !is_pool(c.plain_op()) && !transposed && *most % 2 == 0 && c.flip("dilate");
    axis = {.kernel = dilate ? 2 : *most, .dilation = dilate ? *most / 2 : 1, .positions = 2};
  }
  if (const auto most = c.limit("MaxStride", &Level::max_stride))
    axis = {.kernel = 2, .stride = *most, .positions = 2};
  if (const auto most = c.limit(rule::kMaxPad, &Level::max_kernel);
      most && !is_pool(c.plain_op())) {
    axis = {.positions = transposed ? 2 : *most + 2};
    (c.flip("side") ? axis.before : axis.after) = *most;
  } else if (most) {
    // A pool's padding is below its kernel, so it can come no nearer than this.
    axis = {.kernel = *most, .before = *most - 1, .positions = 2};
  }
}

Axis draw_axis(Draft& c, const std::string& name) {
  const bool plain = !c.wants(Emphasis::None);
  const bool transposed = c.op() == Op::TransposeConv2d;
  Axis axis;
  axis.kernel = c.around(name + " kernel", plain ? Ints{2, 3} : Ints{1, 2, 3, 5});
  axis.stride = c.around(name + " stride", plain ? Ints{1, 2} : Ints{1, 2, 3});
  if (!is_pool(c.plain_op()) && !transposed)
    axis.dilation = c.around(name + " dilation", plain ? Ints{1} : Ints{1, 2, 3});
  const int64_t most = is_pool(c.plain_op()) ? axis.kernel - 1 : 3;
  const Ints pads =
      transposed ? Ints{0, 1, 1 - axis.kernel, 3} : Ints{0, std::min<int64_t>(1, most), most};
  axis.before = plain ? 0 : c.around(name + " before", pads);
  axis.after = plain ? 0 : c.around(name + " after", pads);
  axis.positions = c.around(name + " positions", plain ? Ints{3, 2} : Ints{3, 1, 2, 7});
  return axis;
}

/// Its forms are a padded window of 3, the least window, and a window of 3 with a stride of 2.
Axis given_axis(Draft& c, SizeKind extent) {
  const bool pools = is_pool(c.plain_op());
  const bool transposed = c.op() == Op::TransposeConv2d;
  const int64_t form = c.form(3);
  Axis axis;
  axis.positions = c.size(extent, form == 1 ? 1 : 2);
  axis.stride = c.size(SizeKind::Stride, form == 2 ? 2 : 1);
  if (!pools && !transposed) axis.dilation = c.size(SizeKind::Dilation);
  const int64_t least_kernel = form == 1 && !pools && axis.dilation == 1 ? 1 : 2;
  axis.kernel = c.size(SizeKind::Kernel,
                       form == 1 ? least_kernel : std::min<int64_t>(3, c.level().max_kernel));
  const int64_t padding = c.size(SizeKind::Padding, 0);
  if (padding > 0) {
    if (pools) axis.kernel = std::max(axis.kernel, padding + 1);
    axis.before = padding;
    axis.after = padding - 1;
    if (!transposed) axis.positions += (axis.before + axis.after) / axis.stride;
  } else if (axis.kernel > 1 && !c.wants(Emphasis::LargestSum)) {
    axis.after = transposed ? -1 : 1;
    axis.before = form == 0 && axis.kernel > 2 ? axis.after : 0;
  }
  return axis;
}

/// The two axes take different residues, and so do the two sides of each.
Axis cropped_axis(Draft& c, size_t index) {
  const int64_t stride = std::array{2, 3, 4, 8}[c.variant() % 4];
  const int64_t step = c.variant() / 4 + static_cast<int64_t>(index) * stride;
  return {.kernel = index == 0 ? 2 * stride : stride + 1,
          .stride = stride,
          .before = step % (2 * stride) - stride,
          .after = stride - 1 - (step + 1) % (2 * stride),
          .positions = 5};
}

/// The input size that gives at least the axis's number of positions, with a whole last step.
int64_t input_size(Op op, const Axis& axis) {
  if (op == Op::TransposeConv2d) {
    int64_t size = axis.positions;
    while ((size - 1) * axis.stride + axis.before + axis.after + axis.kernel < 1) ++size;
    return size;
  }
  int64_t size = (axis.positions - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1 -
                 axis.before - axis.after;
  // Long enough that the dilated kernel cannot step over all of it.
  while (size < axis.dilation) size += axis.stride;
  return size;
}

/// The input's shape without its channels, and the window's attributes, as yet unnamed.
Shape draw_window(Draft& c, size_t axes) {
  const bool has_set = c.wants(Emphasis::DotProductSet);
  const bool on_limit = is_level_check(c.name().rule) && c.name().rule != "MaxTensorSize";
  const size_t special = on_limit ? c.pick("axis", axes == 3 ? Ints{0, 1, 2} : Ints{0, 1}) : axes;
  Shape shape{c.has_sizes()             ? c.size(SizeKind::Count)
              : c.wants(Emphasis::None) ? c.pick("batch", {1, 2})
                                        : 1};
  for (size_t index = 0; index < axes; ++index) {
    Axis axis;
    if (c.has_sizes()) {
      axis = given_axis(c, index + 1 == axes ? SizeKind::Columns : SizeKind::Rows);
    } else if (c.wants(Emphasis::Cropping)) {
      axis = cropped_axis(c, index);
    } else if (!on_limit) {
      axis = draw_axis(c, std::string(1, "dyx"[index + 3 - axes]));
    }
    if (index == special) apply_limits(c, axis);
    // Enough terms for a sum of 8-bit products to pass 2^24, where FP32 stops being exact.
    if (c.wants(Emphasis::LargestSum) && !c.has_sizes())
      axis = {.kernel = axes == 3 ? 7 : 17, .positions = 2};
    if (has_set) axis.positions = axes == 3 ? 6 : 13;
    // Three axes of full size would be thousands of pixels.
    if (axes == 3 && c.wants(Emphasis::None))
      axis.positions = std::min<int64_t>(axis.positions, index == 2 ? 7 : 2);
    shape.push_back(input_size(c.op(), axis));
    c.attrs.kernel.push_back(axis.kernel);
    c.attrs.stride.push_back(axis.stride);
    c.attrs.dilation.push_back(axis.dilation);
    c.attrs.pad.insert(c.attrs.pad.end(), {axis.before, axis.after});
  }
  return shape;
}

/// A bias that uses its type's range, less the most that the sum can add.
Fill bias_data(const Draft& c, DataKind kind, int64_t terms) {
  if (is_float(c.type())) return summed_data(c, kind, 8);
  const int64_t room =
      integer_range(c.output_type()).max - terms * 255 * (c.type() == DType::Int16 ? 32768 : 255);
  const int64_t most =
      kind == DataKind::Extremes ? room : std::min(room, integer_range(c.output_type()).max >> 12);
  return fill::integers(-std::max<int64_t>(most, 0), most);
}

/// Where the operator takes its window as shapes, moves it there from the attributes.
void add_window_operands(Draft& c, ValueIds& inputs) {
  for (const Operand& operand : info(c.op()).inputs) {
    if (operand.stands_for != nullptr)
      inputs.push_back(c.shape_constant(std::exchange(c.attrs.*operand.stands_for, {})));
  }
}

bool choose_one_bias(Draft& c) {
  return c.release() >= 80 &&
         c.named_number("bc", c.wants(Emphasis::None) ? c.pick("one bias", {0, 0, 1}) : 0, 0) != 0;
}

void add_scaled_convolution(Draft& c, const Shape& shape, const Shape& weight_shape) {
  using Source = Draft::Source;
  const int64_t channels = weight_shape.front();
  const int64_t biases = choose_one_bias(c) ? 1 : channels;
  const DataKind kind = c.named_data();
  const int64_t terms = element_count(weight_shape) / channels;
  const Fill input_data = summed_data(c, kind, terms);
  const Fill weight_data = summed_data(c, kind, 4 * terms);
  c.attrs.kernel.clear();
  ValueIds inputs{c.operand(c.type(), shape, input_data)};
  inputs.push_back(c.scales_of(inputs.back(), input_data));
  inputs.push_back(c.operand(c.type(), weight_shape, weight_data, Source::Constant));
  inputs.push_back(c.scales_of(inputs.back(), weight_data, Source::Constant));
  inputs.push_back(
      c.operand(c.output_type(), {biases}, bias_data(c, kind, terms), Source::Constant));
  add_window_operands(c, inputs);
  c.apply(inputs);
}

void add_convolution(Draft& c, const Shape& shape, const Shape& weight_shape, int64_t channels) {
  const bool has_local_bound = c.op() != Op::FullyConnected && c.release() >= kRelease1;
  c.attrs.local_bound = has_local_bound && choose_local_bound(c, is_float(c.type()));
  const bool one_bias = choose_one_bias(c);
  const DataKind kind = c.named_data();
  const int64_t terms = element_count(weight_shape) / channels;
  c.attrs.acc_type = c.type(3);
  c.attrs.kernel.clear();
  const ValueId input = c.operand(c.type(0), shape, summed_data(c, kind, terms));
  const ValueId weight =
      c.operand(c.type(1), weight_shape, summed_data(c, kind, 4 * terms), Draft::Source::Constant);
  const ValueId bias = c.operand(c.type(2), {one_bias ? 1 : channels}, bias_data(c, kind, terms),
                                 Draft::Source::Constant);
  const ValueId input_zp = c.zero_point("izp", c.type(0));
  const ValueIds operands{input, weight, bias, input_zp, c.zero_point("wzp", c.type(1))};
  const bool draws_peak = !is_float(c.type()) && !one_bias && c.wants(Emphasis::None);
  if (!one_bias) choose_peak(c, operands, terms, draws_peak && c.pick("peak", {0, 0, 0, 1}) != 0);
  choose_sparsity(c, operands);
  c.apply(operands);
}

void convolution(Draft& c) {
  const size_t axes = c.op() == Op::Conv3d ? 3 : 2;
  const bool depthwise = c.op() == Op::DepthwiseConv2d;
  const bool transposed = c.op() == Op::TransposeConv2d;
  Shape shape = draw_window(c, axes);
  const Ints depths =
      c.wants(Emphasis::None) ? (axes == 3 ? Ints{3, 1, 2, 8} : Ints{3, 1, 2, 8, 17}) : Ints{3};
  if (c.has_sizes()) {
    shape.push_back(c.last_size(depthwise ? SizeKind::Channels : SizeKind::Terms));
  } else if (c.block_size() > 1) {
    shape.push_back(c.wants(Emphasis::None) ? c.last_size("channels") : c.block_size());
  } else {
    shape.push_back(c.reached_limit()                  ? 2
                    : c.wants(Emphasis::DotProductSet) ? 9
                    : depthwise                        ? c.vector_size("channels")
                                                       : c.around("channels", depths));
  }
  shape = c.named_shape(shape);
  const std::optional<Shape> kernel = parse_shape_word(c.named_variant(join(c.attrs.kernel, "x")));
  if (!kernel || kernel->size() != axes) throw Error("its kernel should be {} sizes", axes);
  if (!c.has_scales()) c.name_type("acc", c.type(3));
  // In 1.0 the other types decide the output's.
  if (c.release() >= kDraft && !c.row().exists_in(kRelease1)) c.name_type("out", c.output_type());
  c.attrs.stride = c.named("st", c.attrs.stride);
  c.attrs.pad = c.named("pad", c.attrs.pad);
  c.attrs.dilation = transposed ? Ints{} : c.named("dilat", c.attrs.dilation);

  Shape weight = *kernel;
  weight.push_back(shape.back());
  if (depthwise) {
    const int64_t multiplier = c.has_sizes()             ? c.size(SizeKind::Count)
                               : c.wants(Emphasis::None) ? c.around("multiplier", {2, 1, 3})
                                                         : 2;
    weight.push_back(std::max<int64_t>(c.named_number("cm", multiplier, 2), 1));
    return add_convolution(c, shape, weight, shape.back() * weight.back());
  }
  int64_t channels = c.has_sizes()                      ? c.size(SizeKind::Channels)
                     : c.reached_limit()                ? 2
                     : c.wants(Emphasis::DotProductSet) ? 8
                                                        : c.vector_size("output channels", 8);
  if (transposed) {
    Shape output = shape;
    for (size_t axis = 0; axis < 2; ++axis) {
      output[axis + 1] = (shape[axis + 1] - 1) * c.attrs.stride[axis] + c.attrs.pad[2 * axis] +
                         c.attrs.pad[2 * axis + 1] + (*kernel)[axis];
    }
    output.back() = channels;
    channels = c.named("os", output, {}, true).back();
  } else {
    channels = c.named_number("oc", channels, 8);
  }
  weight.insert(weight.begin(), std::max<int64_t>(channels, 1));
  if (c.has_scales()) return add_scaled_convolution(c, shape, weight);
  add_convolution(c, shape, weight, weight.front());
}

void fully_connected(Draft& c) {
  // Rows, terms and output channels.
  Ints sizes{125, 40, 8};
  if (c.has_sizes()) {
    sizes = {c.size(SizeKind::Rows), c.size(SizeKind::Terms), c.size(SizeKind::Channels)};
  } else if (!c.wants(Emphasis::DotProductSet)) {
    sizes = {c.around("rows", {3, 1, 7, 13}), c.around("channels", {3, 1, 2, 17, 64}),
             c.vector_size("output channels", 8)};
  }
  const Shape shape = c.named_shape({sizes[0], sizes[1]});
  c.name_type("acc", c.type(3));
  const int64_t channels = std::max<int64_t>(c.named_number("oc", sizes[2], 8), 1);
  add_convolution(c, shape, {channels, shape[1]}, channels);
}

void pool(Draft& c) {
  const bool average = c.plain_op() == Op::AvgPool2d;
  Shape shape = draw_window(c, 2);
  shape.push_back(c.has_sizes()                      ? c.last_size(SizeKind::Channels)
                  : c.reached_limit()                ? 2
                  : c.wants(Emphasis::DotProductSet) ? 6
                                                     : c.vector_size("channels"));
  shape = c.named_shape(shape);
  if (average) c.name_type("acc", c.attrs.acc_type = c.type(1));
  c.attrs.dilation.clear();
  c.attrs.stride = c.named("st", c.attrs.stride);
  c.attrs.kernel = c.named("kern", c.attrs.kernel);
  c.attrs.pad = c.named("pad", c.attrs.pad);
  if (!average) c.choose_nan_mode();
  const DataKind kind = c.named_data();
  const int64_t terms = element_count(c.attrs.kernel);
  const Fill data = !average && terms > 25 ? data_with_few_winners(c, kind, terms)
                                           : summed_data(c, kind, std::max<int64_t>(terms / 2, 1));
  ValueIds inputs{c.operand(c.type(), shape, data)};
  for (const char* key : average ? std::vector{"izp", "ozp"} : std::vector<const char*>())
    inputs.push_back(c.zero_point(key, c.type()));
  if (average) choose_peak(c, inputs, terms);
  add_window_operands(c, inputs);
  c.apply(inputs);
}

}  // namespace

void add_windows(Spaces& spaces) {
  for (const Op op :
       {Op::Conv2d, Op::Conv3d, Op::DepthwiseConv2d, Op::TransposeConv2d, Op::Conv2dBlockScaled})
    spaces[op] = convolution;
  spaces[Op::FullyConnected] = fully_connected;
  for (const Op op : {Op::AvgPool2d, Op::MaxPool2d, Op::AvgPool2dAdaptive, Op::MaxPool2dAdaptive})
    spaces[op] = pool;
}

}  // namespace tosavec::spaces
