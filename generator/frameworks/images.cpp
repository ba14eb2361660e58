// Convolutions, pools and resizing. A variant is a word such as "st22_padSAME".

#include <algorithm>
#include <cmath>

#include "tosavec/generator/data/data.h"
#include "tosavec/generator/frameworks/lowering.h"

namespace tosavec::frameworks {
namespace {

constexpr int64_t kKernel = 3;
constexpr int64_t kOutputChannels = 16;

bool says(const std::string& variant, std::string_view word) {
  return variant.find(word) != std::string::npos;
}

/// Sets TFLite's SAME or VALID window. TOSA wants the last step whole, so what it would not reach
/// is sliced off the input.
ValueId fit_window(Lowering& g, ValueId id, const std::string& variant, Attributes& attrs) {
  const int64_t stride = says(variant, "st22") ? 2 : 1;
  const int64_t dilation = says(variant, "dilat22") ? 2 : 1;
  const int64_t extent = (kKernel - 1) * dilation + 1;
  attrs.stride = {stride, stride};
  attrs.dilation = {dilation, dilation};
  Shape used = g.shape_of(id);
  for (const size_t axis : {1, 2}) {
    const int64_t positions = (used[axis] - (says(variant, "padVALID") ? extent : 1)) / stride + 1;
    const int64_t padding = (positions - 1) * stride + extent - used[axis];
    attrs.pad.insert(attrs.pad.end(),
                     {std::max<int64_t>(padding, 0) / 2, (std::max<int64_t>(padding, 0) + 1) / 2});
    used[axis] += std::min<int64_t>(padding, 0);
  }
  return used == g.shape_of(id) ? id
                                : g.apply(Op::Slice, {id, g.shape({0, 0, 0, 0}), g.shape(used)});
}

/// The operator with weights quantised for each channel, its RESCALE, and a fused RELU if asked
/// for.
Quantized weighted(Lowering& g, Op op, const Quantized& x, const Shape& weight_shape,
                   int64_t channels, Attributes attrs, const std::string& variant) {
  const auto terms =
      static_cast<double>(element_count(weight_shape)) / static_cast<double>(channels);
  attrs.acc_type = g.type == DType::Int8 ? DType::Int32 : DType::Int48;
  Tensor weights(DType::Int8, weight_shape);
  Tensor bias(attrs.acc_type, {channels});
  fill::integers(-127, 127)(weights, g.random);
  fill::integers(-integer_range(g.type).max * 64, integer_range(g.type).max * 64)(bias, g.random);
  const ValueId sums = g.apply(op,
                               {x.id, g.constant(weights), g.constant(bias),
                                g.zero_point(g.type, x.zero_point()), g.zero_point(DType::Int8, 0)},
                               attrs, attrs.acc_type);
  const Quantization result = g.quantization(4 * std::sqrt(terms));
  std::vector<double> scales(g.shape_of(sums).size() == 2 ? 1 : channels);
  for (double& scale : scales) scale = x.scale() * g.random.real(0.5, 1) / 127 / result.scale;
  const ValueId y = g.rescale(sums, scales, 0, g.type, result.zero_point);
  if (!says(variant, "relu")) return {y, result};
  return {g.apply(Op::Clamp, {y},
                  {.min_val = static_cast<double>(result.zero_point),
                   .max_val = static_cast<double>(integer_range(g.type).max)}),
          result};
}

void convolution(Lowering& g, Op op, const Shape& shape, const Shape& weight_shape,
                 int64_t channels, const std::string& variant) {
  Quantized x = g.input(shape, g.quantization(2));
  Attributes attrs;
  x.id = fit_window(g, x.id, variant, attrs);
  g.output(weighted(g, op, x, weight_shape, channels, attrs, variant));
}

void pool(Lowering& g, Op op, const Shape& shape, const std::string& variant) {
  const Quantized x = g.input(shape, g.quantization(2));
  Attributes attrs{.kernel = {kKernel, kKernel}};
  ValueIds inputs{fit_window(g, x.id, variant, attrs)};
  attrs.dilation.clear();
  if (op == Op::AvgPool2d) {
    // TFLite averages the stored integers as they are.
    inputs = {inputs[0], g.zero_point(g.type, 0), g.zero_point(g.type, 0)};
    attrs.acc_type = DType::Int32;
  }
  g.output({g.apply(op, inputs, attrs), x.quantization});
}

/// Doubles height and width. Without a variant, pixels are sampled at their centres.
void resize(Lowering& g, ResizeMode mode, const Shape& shape, const std::string& variant) {
  const Quantized x = g.input(shape, g.quantization(2));
  Ints scale;
  Ints offset;
  Ints border;
  for (const size_t axis : {1, 2}) {
    const bool corners = variant == "aligncorners" && shape[axis] > 1;
    const int64_t numerator = corners ? 2 * (2 * shape[axis] - 1) : 4;
    const int64_t denominator = corners ? 2 * (shape[axis] - 1) : 2;
    scale.insert(scale.end(), {numerator, denominator});
    // Without centres or corners, TFLite's nearest neighbour rounds down.
    offset.push_back(variant.empty()                           ? -1
                     : mode == ResizeMode::Nearest && !corners ? -numerator / 2
                                                               : 0);
    border.push_back(denominator * (2 * shape[axis] - 1) - numerator * (shape[axis] - 1) +
                     offset.back());
  }
  const DType wide = g.type == DType::Int8 ? DType::Int32 : DType::Int48;
  const ValueId y = g.apply(Op::Resize, {x.id, g.shape(scale), g.shape(offset), g.shape(border)},
                            {.mode = mode}, mode == ResizeMode::Nearest ? g.type : wide);
  if (mode == ResizeMode::Nearest) return g.output({y, x.quantization});
  g.output({g.rescale(y, {1 / static_cast<double>(scale[0] * scale[2])}, 0, g.type, 0,
                      RoundingMode::Single),
            x.quantization});
}

}  // namespace

void conv_2d(Lowering& g, const Shape& shape, const std::string& variant) {
  convolution(g, Op::Conv2d, shape, {kOutputChannels, kKernel, kKernel, shape[3]}, kOutputChannels,
              variant);
}

void depthwise_conv_2d(Lowering& g, const Shape& shape, const std::string& variant) {
  convolution(g, Op::DepthwiseConv2d, shape, {kKernel, kKernel, shape[3], 2}, 2 * shape[3],
              variant);
}

void fully_connected(Lowering& g, const Shape& shape, const std::string& variant) {
  Quantized x = g.input(shape, g.quantization(2));
  const int64_t depth = shape.back();
  const int64_t rows = element_count(shape) / depth;
  if (g.release() < kRelease1) {
    if (shape.size() != 2) x.id = g.reshape(x.id, {rows, depth});
    return g.output(
        weighted(g, Op::FullyConnected, x, {kOutputChannels, depth}, kOutputChannels, {}, variant));
  }
  x.id = g.reshape(x.id, {rows, 1, 1, depth});
  const Quantized y =
      weighted(g, Op::Conv2d, x, {kOutputChannels, 1, 1, depth}, kOutputChannels,
               {.stride = {1, 1}, .pad = {0, 0, 0, 0}, .dilation = {1, 1}}, variant);
  g.output({g.reshape(y.id, {rows, kOutputChannels}), y.quantization});
}

void average_pool_2d(Lowering& g, const Shape& shape, const std::string& variant) {
  pool(g, Op::AvgPool2d, shape, variant);
}

void max_pool_2d(Lowering& g, const Shape& shape, const std::string& variant) {
  pool(g, Op::MaxPool2d, shape, variant);
}

void resize_bilinear(Lowering& g, const Shape& shape, const std::string& variant) {
  resize(g, ResizeMode::Bilinear, shape, variant);
}

void resize_nearest_neighbor(Lowering& g, const Shape& shape, const std::string& variant) {
  resize(g, ResizeMode::Nearest, shape, variant);
}

}  // namespace tosavec::frameworks
