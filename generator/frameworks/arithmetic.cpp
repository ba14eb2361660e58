#include <algorithm>
#include <cmath>

#include "tosavec/generator/data/data.h"
#include "tosavec/generator/frameworks/lowering.h"

namespace tosavec::frameworks {
namespace {

Shape second_shape(Shape shape, const std::string& variant) {
  if (variant == "broadcast") std::fill(shape.begin(), shape.end() - 1, 1);
  return shape;
}

/// A function into [-1, 1], whose output scale TFLite fixes. Its input spans about `reach`.
void activation(Lowering& g, const Shape& shape, double reach, Quantization int8_output,
                double (*function)(double)) {
  const Quantized x = g.input(shape, g.quantization(reach));
  if (g.type == DType::Int8) {
    const ValueId y = g.table(x.id, [&](int64_t value) {
      return function(static_cast<double>(value - x.zero_point()) * x.scale()) / int8_output.scale +
             static_cast<double>(int8_output.zero_point);
    });
    return g.output({y, int8_output});
  }
  const ValueId y = g.table(x.id, [&](int64_t step) {
    return 32768 * function(static_cast<double>(step) * 128 * x.scale());
  });
  g.output(g.narrow(y, 0x1p-22, {0x1p-15, 0}));
}

/// x - max(x) along the last axis, in INT32.
ValueId below_maximum(Lowering& g, const Quantized& x, const Attributes& last_axis) {
  const ValueId wide = g.widen(x);
  return g.apply(Op::Sub, {wide, g.apply(Op::ReduceMax, {wide}, last_axis)});
}

ValueId shift_left(Lowering& g, ValueId value, ValueId amount) {
  return g.apply(Op::LogicalLeftShift, {value, amount}, {.wide_domain = g.release() < kRelease1});
}

/// The sum shifted up to between 2^30 and 2^31, and its count of leading zeros.
std::pair<ValueId, ValueId> normalized(Lowering& g, ValueId sum) {
  const ValueId zeros = g.apply(Op::Clz, {sum});
  return {shift_left(g, sum, g.apply(Op::Sub, {zeros, g.scalar(1, sum)})), zeros};
}

/// e^x with 31 fractional bits, looked up a byte at a time; then the sum's reciprocal by Newton's
/// method.
void softmax_int8(Lowering& g, const Quantized& x, const Attributes& last_axis) {
  const ValueId index =
      g.rescale(below_maximum(g, x, last_axis), {128}, 0, DType::Int16, 0, RoundingMode::Single);
  const auto byte = [&](int number) {
    return g.table(index, [&](int64_t step) {
      const double power =
          0x1p31 * portable_exp(static_cast<double>(std::min<int64_t>(step, 0)) * x.scale());
      return static_cast<double>(
          (std::min<int64_t>(std::llround(power), INT32_MAX) >> (8 * number)) & 0xFF);
    });
  };
  ValueId power = byte(0);
  power = g.shift_right_rounding(power, g.scalar(7, index));
  for (int number = 1; number < 4; ++number) {
    const ValueId part = byte(number);
    power = g.apply(Op::Add, {power, shift_left(g, part, g.scalar(8 * number - 7, index))});
  }
  const auto [half_sum, zeros] = normalized(
      g, g.apply(Op::ReduceSum, {g.shift_right_rounding(power, g.scalar(12, index))}, last_axis));
  // The first guess is 48/17 - 32/17 x, with 29 fractional bits.
  ValueId guess = g.multiply(half_sum, g.scalar(-(int64_t{32} << 29) / 17, index), 31);
  guess = g.apply(Op::Add, {guess, g.scalar((int64_t{48} << 29) / 17, index)});
  for (int step = 0; step < 3; ++step) {
    const ValueId product = g.multiply(guess, half_sum, 31);
    const ValueId error = g.apply(Op::Sub, {g.scalar(1 << 29, index), product});
    const ValueId correction = g.multiply(guess, error, 31);
    guess = g.apply(Op::Add, {guess, g.multiply(correction, g.scalar(4, index), 0)});
  }
  const ValueId quotient = g.multiply(power, guess, 31);
  const ValueId result =
      g.shift_right_rounding(quotient, g.apply(Op::Sub, {g.scalar(34, index), zeros}));
  g.output(g.narrow(result, 0x1p-8, {0x1p-8, -128}));
}

/// Both e^x on [-10, 0] and 1 / (1 + x) on [0, 1] are interpolated from tables.
void softmax_int16(Lowering& g, const Quantized& x, const Attributes& last_axis) {
  const auto look_up = [&](ValueId centred, const std::function<double(double)>& of_fraction) {
    const ValueId index = g.rescale(centred, {1}, 0, DType::Int16, 0, RoundingMode::Single);
    const ValueId value = g.table(index, [&](int64_t step) {
      return 32768 * of_fraction(static_cast<double>(step + 256) / 512);
    });
    return g.shift_right_rounding(value, g.scalar(7, value));
  };
  const ValueId scaled =
      g.rescale(below_maximum(g, x, last_axis), {x.scale() * 65535 / 10}, 0, DType::Int32, 0);
  const ValueId power = look_up(g.apply(Op::Add, {scaled, g.scalar(32767, scaled)}),
                                [](double t) { return portable_exp(10 * t - 10); });
  const auto [sum, zeros] = normalized(g, g.apply(Op::ReduceSum, {power}, last_axis));
  const ValueId excess = g.apply(Op::Sub, {sum, g.scalar(1 << 30, sum)});
  const ValueId fraction = g.shift_right_rounding(excess, g.scalar(14, sum));
  const ValueId reciprocal = look_up(g.apply(Op::Sub, {fraction, g.scalar(32768, sum)}),
                                     [](double t) { return 1 / (1 + t); });
  const ValueId product = g.multiply(reciprocal, power, 0);
  const ValueId result =
      g.shift_right_rounding(product, g.apply(Op::Sub, {g.scalar(31, sum), zeros}));
  g.output(g.narrow(result, 0x1p-15, {0x1p-15, 0}));
}

}  // namespace

void add(Lowering& g, const Shape& shape, const std::string& variant) {
  const Quantized a = g.input(shape, g.quantization(2));
  const Quantized b = g.input(second_shape(shape, variant), g.quantization(3));
  // Both are brought to one scale, with room to spare below the point.
  const double common =
      2 * std::max(a.scale(), b.scale()) / (g.type == DType::Int8 ? 0x1p20 : 0x1p15);
  const ValueId sum =
      g.apply(Op::Add, {g.widen(a, a.scale() / common), g.widen(b, b.scale() / common)});
  g.output(g.narrow(sum, common, g.quantization(5)));
}

void mul(Lowering& g, const Shape& shape, const std::string& variant) {
  const Quantized a = g.input(shape, g.quantization(2));
  const Quantized b = g.input(second_shape(shape, variant), g.quantization(2));
  const ValueId wide_a = g.widen(a);
  const ValueId product = g.multiply(wide_a, g.widen(b), 0);
  g.output(g.narrow(product, a.scale() * b.scale(), g.quantization(2)));
}

void minimum(Lowering& g, const Shape& shape, const std::string& variant) {
  const Quantized a = g.input(shape, g.quantization(2));
  const Quantized b = g.input(second_shape(shape, variant), a.quantization);
  g.output(g.narrow(g.apply(Op::Minimum, {g.widen(a), g.widen(b)}), a.scale(), a.quantization));
}

void leaky_relu(Lowering& g, const Shape& shape, const std::string& /*variant*/) {
  constexpr double kAlpha = 0.2;
  const Quantized x = g.input(shape, g.quantization(2));
  const Quantization result = g.quantization(2);
  const ValueId wide = g.widen(x);
  const ValueId is_positive = g.apply(Op::GreaterEqual, {wide, g.scalar(0, wide)}, {}, DType::Bool);
  const auto scaled = [&](double slope) {
    return g.rescale(x.id, {slope * x.scale() / result.scale}, x.zero_point(), g.type,
                     result.zero_point);
  };
  g.output({g.apply(Op::Select, {is_positive, scaled(1), scaled(kAlpha)}, {}, g.type), result});
}

void logistic(Lowering& g, const Shape& shape, const std::string& /*variant*/) {
  activation(g, shape, 16, {0x1p-8, -128}, [](double x) { return 1 / (1 + portable_exp(-x)); });
}

void tanh(Lowering& g, const Shape& shape, const std::string& /*variant*/) {
  activation(g, shape, 8, {0x1p-7, 0}, [](double x) { return 1 - 2 / (portable_exp(2 * x) + 1); });
}

void softmax(Lowering& g, const Shape& shape, const std::string& /*variant*/) {
  const Quantized x = g.input(shape, g.quantization(8));
  const Attributes last_axis{.axis = std::ssize(shape) - 1};
  return g.type == DType::Int8 ? softmax_int8(g, x, last_axis) : softmax_int16(g, x, last_axis);
}

}  // namespace tosavec::frameworks
