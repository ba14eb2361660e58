#pragma once

#include <functional>

#include "tosavec/core/graph.h"
#include "tosavec/generator/frameworks/frameworks.h"

namespace tosavec::frameworks {

/// A tensor of the graph being built, and what its integers mean.
struct Quantized {
  ValueId id;
  Quantization quantization;

  [[nodiscard]] double scale() const { return quantization.scale; }
  [[nodiscard]] int64_t zero_point() const { return quantization.zero_point; }
};

/// Builds one test's graph. Unsigned tensors are moved to INT8 on the way in and back on the way
/// out, as TFLite's lowering does, so that the operators between see only signed ones.
class Lowering {
 public:
  Lowering(const Version& version, DType stored_type, Random& stream);

  /// INT8 or INT16.
  const DType type;
  Random& random;

  [[nodiscard]] const Shape& shape_of(ValueId id) const { return block().values[id].shape; }
  [[nodiscard]] Release release() const { return result_.graph.version.release(); }
  /// One that spans about `range` in all.
  Quantization quantization(double range);

  Quantized input(const Shape& shape, Quantization quantization);
  void output(const Quantized& result);

  ValueId constant(const Tensor& data);
  /// An INT32 of as many dimensions as `like`, to be broadcast against it.
  ValueId scalar(int64_t value, ValueId like);
  ValueId zero_point(DType of_type, int64_t value) {
    return constant(Tensor::of_integers(of_type, {1}, {value}));
  }
  ValueId shape(const Ints& values) { return constant(shape_tensor(values)); }

  /// The output has the type of the first input unless one is given, and an inferred shape.
  ValueId apply(Op op, const ValueIds& inputs, const Attributes& attrs = {},
                DType output_type = DType::Unknown);
  ValueId reshape(ValueId id, const Shape& to) { return apply(Op::Reshape, {id, shape(to)}); }
  ValueId multiply(ValueId a, ValueId b, int64_t shift) {
    return apply(Op::Mul, {a, b, zero_point(DType::Int8, shift)}, {}, DType::Int32);
  }
  ValueId shift_right_rounding(ValueId value, ValueId amount) {
    return apply(Op::ArithmeticRightShift, {value, amount}, {.round = true});
  }
  /// An INT16 input gives an INT32 with 7 fractional bits. `entry(i)` is for the input i, or i *
  /// 128.
  ValueId table(ValueId id, const std::function<double(int64_t)>& entry);

  /// One scale, or one for each channel.
  ValueId rescale(ValueId id, const std::vector<double>& scales, int64_t input_zp,
                  DType output_type, int64_t output_zp,
                  RoundingMode rounding = RoundingMode::Double);
  /// To INT32, without its zero point.
  ValueId widen(const Quantized& tensor, double scale = 1);
  /// From integers that stand for multiples of `scale`.
  Quantized narrow(ValueId id, double scale, Quantization to);

  FrameworkCase finish(const std::string& name);

 private:
  [[nodiscard]] const Block& block() const { return result_.graph.main(); }
  [[nodiscard]] Block& block() { return result_.graph.main(); }
  ValueId change_sign(ValueId id, bool to_unsigned, int64_t signed_zero_point);

  bool is_unsigned_;
  FrameworkCase result_;
};

using Recipe = void (*)(Lowering&, const Shape& shape, const std::string& variant);

void add(Lowering& g, const Shape& shape, const std::string& variant);
void mul(Lowering& g, const Shape& shape, const std::string& variant);
void minimum(Lowering& g, const Shape& shape, const std::string& variant);
void leaky_relu(Lowering& g, const Shape& shape, const std::string& variant);
void logistic(Lowering& g, const Shape& shape, const std::string& variant);
void tanh(Lowering& g, const Shape& shape, const std::string& variant);
void softmax(Lowering& g, const Shape& shape, const std::string& variant);

void conv_2d(Lowering& g, const Shape& shape, const std::string& variant);
void depthwise_conv_2d(Lowering& g, const Shape& shape, const std::string& variant);
void fully_connected(Lowering& g, const Shape& shape, const std::string& variant);
void average_pool_2d(Lowering& g, const Shape& shape, const std::string& variant);
void max_pool_2d(Lowering& g, const Shape& shape, const std::string& variant);
void resize_bilinear(Lowering& g, const Shape& shape, const std::string& variant);
void resize_nearest_neighbor(Lowering& g, const Shape& shape, const std::string& variant);

void concatenation(Lowering& g, const Shape& shape, const std::string& variant);
void pack(Lowering& g, const Shape& shape, const std::string& variant);
void reshape(Lowering& g, const Shape& shape, const std::string& variant);
void split(Lowering& g, const Shape& shape, const std::string& variant);
void strided_slice(Lowering& g, const Shape& shape, const std::string& variant);

}  // namespace tosavec::frameworks
