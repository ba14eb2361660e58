#include "tosavec/fuzz/cases/layer_cases.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tosavec/generator/data/data.h"
#include "tosavec/generator/frameworks/lowering.h"

namespace tosavec {
namespace {

class LayerStack {
 public:
  LayerStack(const Version& version, Random& random)
      : random_(random), graph_(version, random.one_in(3) ? DType::Fp32 : DType::Int8, random) {
    const Shape shape{random.one_in(4) ? 2 : 1, random.between(1, 4), random.between(1, 17),
                      draw_channels()};
    last_ = graph_.input(shape, {}).id;
  }

  Graph draw() {
    for (int64_t layers = random_.between(1, 3); layers > 0; --layers) add_layer();
    graph_.output({last_});
    return graph_.finish("").graph;
  }

 private:
  [[nodiscard]] bool is_quantized() const { return graph_.type == DType::Int8; }
  [[nodiscard]] DType sum_type() const { return is_quantized() ? DType::Int32 : DType::Fp32; }
  [[nodiscard]] Shape shape() const { return graph_.shape_of(last_); }

  int64_t draw_channels() { return random_.between(1, random_.one_in(2) ? 4 : 36); }

  ValueId zero_point(DType type) {
    const bool is_zero = type != DType::Int8 || random_.one_in(2);
    return graph_.zero_point(type, is_zero ? 0 : random_.between(-128, 127));
  }

  ValueId constant(DType type, const Shape& sizes) {
    Tensor data(type, sizes);
    const Fill usual = type == DType::Int32 ? fill::integers(-5000, 5000) : fill::ordinary();
    (random_.one_in(10) ? fill::mixed(usual, fill::extremes(), 30) : usual)(data, random_);
    return graph_.constant(data);
  }

  /// What has a second reader must not be fused away or written over.
  void advance_to(ValueId id) {
    if (random_.one_in(12)) graph_.output({last_});
    last_ = id;
  }

  void add_layer() {
    // After a MATMUL.
    if (shape().size() == 3)
      advance_to(graph_.reshape(last_, {shape()[0], 1, shape()[1], shape()[2]}));
    const ValueId input = last_;
    const int64_t terms = random_.one_in(6) ? multiply_matrices() : convolve();
    if (is_quantized()) rescale(terms);
    if (random_.one_in(3)) return clamp_between_transposes();
    if (random_.one_in(2)) clamp();
    if (!is_quantized() && shape() == graph_.shape_of(input))
      advance_to(graph_.apply(Op::Sub, {input, last_}));
  }

  // These two return the terms of a sum.

  int64_t multiply_matrices() {
    const Shape image = shape();
    const int64_t columns = draw_channels();
    advance_to(graph_.reshape(last_, {image[0], image[1] * image[2], image[3]}));
    advance_to(graph_.apply(Op::Matmul,
                            {last_, constant(graph_.type, {image[0], image[3], columns}),
                             zero_point(graph_.type), zero_point(graph_.type)},
                            {}, sum_type()));
    return image[3];
  }

  int64_t convolve() {
    const Op op = random_.among(std::array{Op::Conv2d, Op::Conv2d, Op::DepthwiseConv2d,
                                           Op::DepthwiseConv2d, Op::TransposeConv2d});
    const Shape image = shape();
    Attributes attrs{.acc_type = sum_type()};
    if (op != Op::TransposeConv2d) attrs.dilation = {1, 1};
    Ints kernel;
    for (const int64_t size : {image[1], image[2]}) {
      const int64_t taps = kernel.emplace_back(random_.among(std::array{1, 3, 3, 5}));
      const int64_t stride = attrs.stride.emplace_back(random_.between(1, 2));
      const int64_t before = random_.between(0, taps / 2);
      int64_t after = std::max(random_.between(0, taps / 2), taps - before - size);
      after += (before + size + after - taps) % stride;
      attrs.pad.insert(attrs.pad.end(), {before, after});
    }
    const bool is_depthwise = op == Op::DepthwiseConv2d;
    const int64_t channels = is_depthwise ? image[3] : draw_channels();
    const Shape weights = is_depthwise ? Shape{kernel[0], kernel[1], channels, 1}
                                       : Shape{channels, kernel[0], kernel[1], image[3]};
    advance_to(
        graph_.apply(op,
                     {last_, constant(graph_.type, weights), constant(sum_type(), {channels}),
                      zero_point(graph_.type), zero_point(graph_.type)},
                     attrs, sum_type()));
    return element_count(weights) / channels;
  }

  /// Mostly by scales that keep the results spread over INT8.
  void rescale(int64_t terms) {
    const double usual = 1 / (80 * std::sqrt(static_cast<double>(terms)));
    const double largest = random_.one_in(6) ? std::ldexp(1, random_.between(-1, 16)) : usual;
    std::vector<double> scales(random_.one_in(2) ? shape().back() : 1);
    for (double& scale : scales) scale = largest * random_.real(0.1, 1);
    const RoundingMode rounding = random_.one_in(2) ? RoundingMode::Single : RoundingMode::Double;
    if (random_.one_in(6)) {
      advance_to(graph_.rescale(last_, scales, 0, DType::Int16, 0, rounding));
      if (random_.one_in(2)) clamp();
      return advance_to(graph_.apply(Op::Cast, {last_}, {}, DType::Int8));
    }
    advance_to(graph_.rescale(last_, scales, 0, DType::Int8, random_.between(-128, 127), rounding));
  }

  void clamp() {
    const int64_t reach = is_quantized() ? 127 : 6;
    const int64_t least = random_.between(-reach, reach / 2);
    const bool ignores_nan = !is_quantized() && random_.one_in(2);
    advance_to(graph_.apply(Op::Clamp, {last_},
                            {.nan_mode = ignores_nan ? NanMode::Ignore : NanMode::Propagate,
                             .min_val = static_cast<double>(least),
                             .max_val = static_cast<double>(random_.between(least, reach))}));
  }

  Ints draw_order() {
    Ints order(shape().size());
    std::iota(order.begin(), order.end(), 0);
    for (size_t i = 1; i < order.size(); ++i) std::swap(order[i], order[random_.index(i + 1)]);
    return order;
  }

  void clamp_between_transposes() {
    const Ints there = draw_order();
    advance_to(graph_.apply(Op::Transpose, {last_}, {.perms = there}));
    for (int64_t count = random_.between(0, 2); count > 0; --count) clamp();
    Ints back(there.size());
    for (int64_t axis = 0; axis < std::ssize(there); ++axis) back[there[axis]] = axis;
    advance_to(
        graph_.apply(Op::Transpose, {last_}, {.perms = random_.one_in(3) ? draw_order() : back}));
  }

  Random& random_;
  frameworks::Lowering graph_;
  ValueId last_;
};

}  // namespace

Graph draw_layers(const Version& version, Random& random) {
  return LayerStack(version, random).draw();
}

}  // namespace tosavec
