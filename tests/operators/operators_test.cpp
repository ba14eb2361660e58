// Results worked out from the specification, which the oracle and every target must give.

#include <cmath>

#include "support.h"

namespace tosavec::testing {
namespace {

using enum DType;
constexpr double kInf = HUGE_VAL;
constexpr double kNan = NAN;
constexpr double kMax32 = INT32_MAX;
constexpr double kMin32 = INT32_MIN;

void expect_unpredictable(const TestCase& test, std::string_view rule) {
  expect_verdict(test, Verdict::Kind::Unpredictable, rule);
}

TestCase rescale(const Tensor& input, double multiplier, double shift, DType output,
                 const Attributes& attrs, double input_zp = 0, double output_zp = 0) {
  return one_operator(
      Op::Rescale,
      {input, list(attrs.scale32 ? Int32 : Int16, {multiplier}), list(Int8, {shift}),
       list(input.type(), {input_zp}), list(output, {output_zp})},
      output, attrs);
}

TEST(Rescale, RoundsHalfUpAndSaturates) {
  expect_result(
      rescale(list(Int16, {1, -1, 3, -3, 1000, -1000}), 0x1p30, 31, Int8, {.scale32 = true}),
      {1, 0, 2, -1, 127, -128});
}

TEST(Rescale, DoubleRoundingGoesAwayFromZeroAboveShift31) {
  const Tensor input = list(Int32, {1, -1, -2, 5});
  expect_result(rescale(input, 0x1p30, 32, Int32, {.scale32 = true}), {0, 0, 0, 1});
  expect_result(
      rescale(input, 0x1p30, 32, Int32, {.rounding_mode = RoundingMode::Double, .scale32 = true}),
      {1, 0, -1, 2});
}

TEST(Rescale, ReadsUnsignedDataAndZeroPoints) {
  expect_result(
      rescale(list(Int8, {255, 0, 200}), 0x1p14, 14, Int16, {.input_unsigned = true}, 200),
      {55, -200, 0});
  expect_result(
      rescale(list(Int16, {-300, 0, 100}), 0x1p14, 14, Int8, {.output_unsigned = true}, 0, 200),
      {0, 200, 255});
}

TEST(Rescale, Takes48Bits) {
  expect_result(rescale(list(Int48, {0x1p47 - 1, -0x1p47}), 32767, 40, Int32, {}),
                {4194176, -4194176});
}

TEST(Rescale, Requires) {
  expect_result(rescale(list(Int8, {-8, 7}), 16, 4, Int8, {.scale32 = true}), {-8, 7});
  expect_unpredictable(rescale(list(Int8, {8}), 16, 4, Int8, {.scale32 = true}),
                       "ScaleInputOutOfRange");
  expect_unpredictable(rescale(list(Int8, {0}), -1, 4, Int8, {}), "MultiplierSmallerZero");
  expect_unpredictable(rescale(list(Int8, {0}), 1, 63, Int8, {}), "ShiftOutOfRange");
  expect_unpredictable(rescale(list(Int32, {kMax32}), 4, 2, Int8, {}, 0, 1), "IntegerOverflow");
}

TEST(Convolution, PaddingIsTheZeroPointNotZero) {
  const Attributes attrs{
      .stride = {1, 1}, .pad = {0, 0, 1, 0}, .dilation = {1, 1}, .acc_type = Int32};
  expect_result(
      one_operator(Op::Conv2d,
                   {tensor(Int8, {1, 1, 2, 1}, {10, 20}), tensor(Int8, {1, 1, 2, 1}, {3, 4}),
                    list(Int32, {100}), list(Int8, {-5}), list(Int8, {1})},
                   Int32, attrs),
      {100 + 15 * 3, 100 + 15 * 2 + 25 * 3});
}

TEST(Convolution, TransposedSpreadsByStrideAndCropsByNegativePadding) {
  const Attributes attrs{.stride = {1, 2}, .pad = {0, 0, -1, 1}, .acc_type = Fp32};
  expect_result(
      one_operator(Op::TransposeConv2d,
                   {tensor(Fp32, {1, 1, 2, 1}, {1, 10}), tensor(Fp32, {1, 1, 3, 1}, {1, 2, 3}),
                    list(Fp32, {0.5}), list(Fp32, {0}), list(Fp32, {0})},
                   Fp32, attrs),
      {2.5, 13.5, 20.5, 30.5, 0.5});
}

TEST(Convolution, DepthwiseOrdersChannelThenMultiplier) {
  const Attributes attrs{
      .stride = {1, 1}, .pad = {0, 0, 0, 0}, .dilation = {1, 1}, .acc_type = Int48};
  expect_result(one_operator(Op::DepthwiseConv2d,
                             {tensor(Int16, {1, 1, 1, 2}, {-32768, 2}),
                              tensor(Int8, {1, 1, 2, 2}, {1, -128, 3, 4}), list(Int48, {0x1p40}),
                              list(Int16, {0}), list(Int8, {0})},
                             Int48, attrs),
                {0x1p40 - 32768, 0x1p40 + 0x1p22, 0x1p40 + 6, 0x1p40 + 8});
}

TEST(Matmul, APartialSumMustFitEvenIfTheWholeDoes) {
  const auto product = [](int64_t rising, int64_t falling) {
    Numbers weights(rising, 127);
    weights.resize(rising + falling, -127);
    const int64_t length = rising + falling;
    return one_operator(Op::Matmul,
                        {filled(Int8, {1, 1, length}, 127), tensor(Int8, {1, length, 1}, weights),
                         list(Int8, {-128}), list(Int8, {0})},
                        Int32);
  };
  expect_result(product(66311, 66310), {255 * 127});
  expect_unpredictable(product(66312, 66312), "IntegerOverflow");
}

TEST(AvgPool, DividesByThePixelsInsideTheInput) {
  const Attributes attrs{
      .kernel = {1, 3}, .stride = {1, 1}, .pad = {0, 0, 2, 1}, .acc_type = Int32};
  expect_result(
      one_operator(Op::AvgPool2d,
                   {tensor(Int8, {1, 1, 3, 1}, {10, 21, -100}), list(Int8, {0}), list(Int8, {5})},
                   Int8, attrs),
      {15, 21, -18, -35});
}

TEST(AvgPool, AMeanThatFitsDoesNotOverflow) {
  Attributes attrs{.kernel = {1, 2}, .stride = {1, 1}, .pad = {0, 0, 0, 0}, .acc_type = Fp32};
  expect_result(
      one_operator(Op::AvgPool2d,
                   {filled(Fp32, {1, 1, 2, 1}, 0x1p127), list(Fp32, {0}), list(Fp32, {0})}, Fp32,
                   attrs),
      {0x1p127});
  attrs = {.kernel = {257, 256}, .stride = {1, 1}, .pad = {0, 0, 0, 0}, .acc_type = Int32};
  expect_unpredictable(
      one_operator(Op::AvgPool2d,
                   {filled(Int16, {1, 257, 256, 1}, 32767), list(Int16, {0}), list(Int16, {0})},
                   Int16, attrs),
      "IntegerOverflow");
}

TEST(Resize, NegativeOffsetsClampToTheEdge) {
  const auto resize = [](DType input, DType output, ResizeMode mode) {
    return one_operator(Op::Resize,
                        {tensor(input, {1, 1, 2, 1}, {-8, 16}), shape_tensor({1, 1, 4, 2}),
                         shape_tensor({0, -1}), shape_tensor({0, 1})},
                        output, {.mode = mode});
  };
  expect_result(resize(Int8, Int32, ResizeMode::Bilinear), {-32, -8, 40, 64});
  expect_result(resize(Fp16, Fp16, ResizeMode::Bilinear), {-8, -2, 10, 16});
  expect_result(resize(Int8, Int8, ResizeMode::Nearest), {-8, -8, 16, 16});
}

TEST(Fourier, TransformsAnImpulse) {
  const Tensor impulse = tensor(Fp32, {1, 1, 4}, {0, 1, 0, 0});
  const TestCase forward = one_operator(Op::Fft2d, {impulse, impulse}, Fp32);
  expect_result(forward, {1, 1, -1, -1}, 0);
  expect_result(forward, {1, -1, -1, 1}, 1);
  expect_result(one_operator(Op::Fft2d, {impulse, impulse}, Fp32, {.inverse = true}),
                {1, -1, -1, 1}, 0);
}

TEST(Elementwise, IntegerEdges) {
  const auto mul = [](const Numbers& a, const Numbers& b, double shift) {
    return one_operator(Op::Mul, {list(Int32, a), list(Int32, b), list(Int8, {shift})}, Int32);
  };
  expect_result(mul({kMax32, 65536}, {2, 65536}, 0), {-2, 0});
  expect_result(mul({kMin32, 3}, {kMin32, 1}, 63), {1, 0});
  expect_result(
      one_operator(Op::IntDiv,
                   {list(Int32, {-7, 7, kMin32, kMax32}), list(Int32, {2, -2, 1, kMin32})}, Int32),
      {-3, -3, kMin32, 0});
  expect_result(
      one_operator(Op::ArithmeticRightShift,
                   {list(Int8, {-3, 3, -128, 5}), list(Int8, {1, 1, 7, 0})}, Int8, {.round = true}),
      {-1, 2, -1, 5});
  expect_result(
      one_operator(Op::LogicalRightShift, {list(Int8, {-128, -1}), list(Int8, {7, 0})}, Int8),
      {1, -1});
  expect_result(one_operator(Op::Clz, {list(Int32, {0, 1, -1, kMax32, 0x1p25 - 1})}, Int32),
                {32, 31, 0, 1, 7});
  expect_result(
      one_operator(Op::Negate, {list(Int8, {-128, 127, 0}), list(Int8, {-10}), list(Int8, {20})},
                   Int8),
      {127, -117, 10});
}

TEST(Elementwise, Requires) {
  expect_unpredictable(one_operator(Op::Add, {list(Int32, {0, kMax32}), list(Int32, {1})}, Int32),
                       "IntegerOverflow");
  expect_unpredictable(one_operator(Op::Sub, {list(Int32, {0}), list(Int32, {kMin32})}, Int32),
                       "IntegerOverflow");
  expect_unpredictable(one_operator(Op::Abs, {list(Int32, {kMin32})}, Int32), "IntegerOverflow");
  expect_unpredictable(one_operator(Op::IntDiv, {list(Int32, {kMin32}), list(Int32, {-1})}, Int32),
                       "IntegerOverflow");
  expect_unpredictable(one_operator(Op::IntDiv, {list(Int32, {1}), list(Int32, {0})}, Int32),
                       "DivisionByZero");
  expect_unpredictable(one_operator(Op::LogicalLeftShift, {list(Int8, {1}), list(Int8, {8})}, Int8),
                       "ShiftOutOfRange");
  expect_unpredictable(one_operator(Op::Pow, {list(Fp32, {0}), list(Fp32, {0})}, Fp32),
                       "PowOutsideDomain");
  expect_unpredictable(one_operator(Op::Cast, {list(Fp32, {kNan})}, Int8), "NanCastToInteger");
}

TEST(Elementwise, OlderVersionsHaveWiderDomains) {
  const Attributes wide{.wide_domain = true};
  expect_result(one_operator(Op::LogicalLeftShift, {list(Int8, {1, 1}), list(Int8, {7, 31})}, Int8,
                             wide, {0, 70}),
                {-128, 0});
  expect_result(
      one_operator(Op::Pow, {list(Fp32, {-2, -2, -2, 0, kNan}), list(Fp32, {3, 2, 0.5, -1, 0})},
                   Fp32, wide, {0, 70}),
      {-8, 4, kNan, kInf, 1});
}

TEST(Elementwise, SignedZerosAndNanModes) {
  expect_result(
      one_operator(Op::Negate, {list(Fp16, {0, -0.0}), list(Fp16, {0}), list(Fp16, {0})}, Fp16),
      {-0.0, 0});
  expect_result(one_operator(Op::Ceil, {list(Fp32, {-0.5, 0.25, 0x1p23 + 1})}, Fp32),
                {-0.0, 1, 0x1p23 + 1});
  const Tensors pair{list(Fp32, {kNan, 1, kNan}), list(Fp32, {2, kNan, kNan})};
  expect_result(one_operator(Op::Maximum, pair, Fp32), {kNan, kNan, kNan});
  expect_result(one_operator(Op::Minimum, pair, Fp32, {.nan_mode = NanMode::Ignore}), {2, 1, kNan});
  expect_result(one_operator(Op::Clamp, {list(Bf16, {kNan, kInf})}, Bf16,
                             {.nan_mode = NanMode::Ignore, .min_val = -1, .max_val = 2}),
                {-1, 2});
  const Tensor lines = tensor(Fp32, {2, 3}, {1, kNan, kInf, kNan, -kInf, -kInf});
  expect_result(one_operator(Op::Argmax, {lines}, Int32, {.axis = 1}), {1, 0});
  expect_result(one_operator(Op::Argmax, {lines}, Int32, {.axis = 1, .nan_mode = NanMode::Ignore}),
                {2, 1});
}

TEST(Cast, RoundsOnceToNearestEven) {
  expect_result(
      one_operator(Op::Cast, {list(Fp32, {0.5, 1.5, -2.5, 0x1.fffffep-2, 0x1p31, -kInf})}, Int32),
      {0, 2, -2, 0, kMax32, kMin32});
  // By way of FP32, the first would become a tie and round down.
  expect_result(one_operator(Op::Cast, {list(Int32, {0x1p30 + 0x1p22 + 1, 0x1p30 + 0x1p22})}, Bf16),
                {0x1p30 + 0x1p23, 0x1p30});
  expect_result(one_operator(Op::Cast, {list(Fp32, {464, 465, kInf})}, Fp8E4M3), {448, kNan, kNan});
  expect_result(one_operator(Op::Cast, {list(Int16, {384, -129})}, Int8), {-128, 127});
}

TEST(Layout, IndicesMustBeInRangeAndDistinct) {
  const Tensor values = tensor(Int16, {1, 3, 1}, {7, 8, 9});
  const auto scatter = [&](const Numbers& at) {
    return one_operator(
        Op::Scatter, {values, tensor(Int32, {1, 2}, at), tensor(Int16, {1, 2, 1}, {1, 2})}, Int16);
  };
  expect_result(scatter({2, 0}), {2, 8, 1});
  expect_unpredictable(scatter({1, 1}), "IndexRepeated");
  expect_unpredictable(scatter({0, 3}), "IndexOutOfRange");
  expect_unpredictable(one_operator(Op::Gather, {values, tensor(Int32, {1, 1}, {-1})}, Int16),
                       "IndexOutOfRange");
}

TEST(Layout, PadsAndTransposes) {
  const Tensor matrix = tensor(Int8, {2, 3}, {1, 2, 3, 4, 5, 6});
  expect_result(one_operator(Op::Pad, {matrix, shape_tensor({1, 0, 0, 1}), list(Int8, {9})}, Int8),
                {9, 9, 9, 9, 1, 2, 3, 9, 4, 5, 6, 9});
  expect_result(
      one_operator(Op::Transpose, {matrix.reshaped({1, 2, 3})}, Int8, {.perms = {2, 0, 1}}),
      {1, 4, 2, 5, 3, 6});
}

}  // namespace
}  // namespace tosavec::testing
