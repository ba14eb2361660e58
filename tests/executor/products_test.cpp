// Convolutions and MATMUL: tiles, bands and panels, padding, and weights that are packed once.

#include <fmt/format.h>

#include <cmath>

#include "support.h"
#include "tosavec/core/context.h"
#include "tosavec/executor/executor.h"
#include "tosavec/executor/prepared_graph.h"
#include "tosavec/generator/cases.h"
#include "tosavec/harness/judge/compare.h"

namespace tosavec::testing {
namespace {

/// Also with other inputs on the second run, and with the work split across threads.
void expect_agreement_when_prepared(const std::string& name) {
  const TestCase test = in_context({.threads = 1}, [&] { return generate_case(name, {}).test; });
  expect_agreement(test);
  const PreparedGraph prepared(test.graph);
  EXPECT_TRUE(
      std::ranges::equal(prepared.run(test.inputs).outputs, test.expected_outputs, same_values))
      << name;
  const Tensors others = generate_case(name, {.seed = 1}).test.inputs;
  EXPECT_TRUE(std::ranges::equal(prepared.run(others).outputs,
                                 Executor().run(test.graph, others).outputs, same_values))
      << name;
}

TEST(Products, DrawnConvolutions) {
  const char* const types[] = {"i8xi8_acci32", "f32xf32_accf32", "i16xi8_acci48", "f16xf16_accf32"};
  Random random(3);
  for (int i = 0; i < 60; ++i) {
    const int64_t kernel = random.between(1, 3);
    const int64_t stride = random.between(1, 2);
    const int64_t dilation = random.between(1, 2);
    const int64_t before = random.between(0, 2);
    const int64_t after = random.between(0, 2);
    const auto size = [&] {
      return random.between(5, 12) * stride + (kernel - 1) * dilation + 1 - before - after;
    };
    const int64_t height = size();
    const int64_t width = size();
    const int64_t channels = random.between(1, 40);
    const bool depthwise = i % 3 == 0;
    expect_agreement_when_prepared(fmt::format(
        "{0}conv2d_{1}x{1}_2x{2}x{3}x{4}_{5}_st{6}{6}_pad{7}{8}{8}{7}_dilat{9}{9}_{10}{11}",
        depthwise ? "depthwise_" : "", kernel, height, width, channels, types[i % 4], stride,
        before, after, dilation, depthwise ? "cm" : "oc", random.between(1, depthwise ? 3 : 70)));
  }
}

TEST(Products, SeveralBandsAndGroupsOfPanels) {
  for (const char* name :
       {"conv2d_3x3_2x81x61x33_i8xi8_acci32_st22_pad1111_dilat11_oc5",
        "conv2d_3x3_1x3x3x300_f32xf32_accf32_st11_pad1111_dilat11_oc90",
        "depthwise_conv2d_3x3_2x60x50x21_f16xf16_accf32_st11_pad2222_dilat22",
        "conv3d_2x2x2_2x12x20x20x17_i8xi8_acci32_st111_pad101010_dilat111_oc3",
        "transpose_conv2d_4x4_2x40x40x30_i8xi8_acci32_st22_pad0000_os2x82x82x3",
        "matmul_2x7x2001_i8_outi32_w230_bC", "matmul_1x3000x30_f16_outf32_w9_bC"})
    expect_agreement_when_prepared(name);
}

TEST(Products, NarrowPanelsTakeSeveralTilesAtOnce) {
  for (const char* types : {"i8xi8_acci32", "f32xf32_accf32"}) {
    for (const int channels : {5, 16, 17, 32}) {
      expect_agreement_when_prepared(
          fmt::format("conv2d_3x3_1x5x99x3_{}_st22_pad1111_dilat11_oc{}", types, channels));
    }
  }
}

TEST(Products, SingleRows) {
  for (const char* name :
       {"matmul_3x1x67_f32_outf32_w1030", "matmul_3x1x67_i8_outi32_w1030",
        "matmul_1x1x8_f32_outf32_w3_bC", "matmul_2x1x5_i8_outi32_w3_azp-128_bzp127"})
    expect_agreement_when_prepared(name);
}

// Where the CPU multiplies bytes, these take the input's zero point away afterwards.
TEST(Products, WeightsWithoutAZeroPoint) {
  for (const char* front : {"conv2d_3x3_2x5x45x3_i8xi8_acci32_st11_pad4114_dilat12_oc70",
                            "conv2d_3x3_1x7x61x8_i8xi8_acci32_st22_pad1111_dilat11_oc17",
                            "conv2d_1x1_1x13x13x6_i8xi8_acci32_st11_pad0000_dilat11_oc200",
                            "depthwise_conv2d_3x3_1x5x40x80_i8xi8_acci32_st11_pad1111_dilat11_cm1",
                            "conv3d_2x2x2_1x3x3x20x5_i8xi8_acci32_st111_pad101010_dilat111_oc3",
                            "transpose_conv2d_3x3_1x4x30x4_i8xi8_acci32_st11_pad0000_os1x6x32x3",
                            "transpose_conv2d_3x3_1x4x9x7_i8xi8_acci32_st24_pad0000_os1x9x35x3"}) {
    for (const int zero_point : {-128, 0, 127})
      expect_agreement_when_prepared(fmt::format("{}_izp{}_wzp0", front, zero_point));
  }
  for (const int terms : {1, 2, 3, 4, 2001})
    expect_agreement_when_prepared(fmt::format("matmul_2x31x{}_i8_outi32_w70_bC_azp9_bzp0", terms));
}

TEST(Products, WeightsWithAZeroPoint) {
  for (const char* front : {"conv2d_3x3_2x5x45x3_i8xi8_acci32_st11_pad1111_dilat11_oc70",
                            "conv2d_3x3_1x7x21x70_i8xi8_acci32_st22_pad1111_dilat11_oc17",
                            "conv3d_2x2x2_1x3x3x20x5_i8xi8_acci32_st111_pad101010_dilat111_oc3",
                            "transpose_conv2d_3x3_1x4x9x7_i8xi8_acci32_st24_pad0000_os1x9x35x3"}) {
    for (const int zero_point : {-128, 1, 127})
      expect_agreement_when_prepared(fmt::format("{}_izp-7_wzp{}", front, zero_point));
  }
  expect_agreement_when_prepared("matmul_3x31x301_i8_outi32_w70_bC_azp9_bzp-128");
}

TEST(Products, DepthwiseLinesOfEveryWidthStrideAndPadding) {
  Random random(5);
  for (int i = 0; i < 64; ++i) {
    const int taps = i % 2 == 0 ? 3 : 5;
    const int stride = i / 2 % 2 + 1;
    // One more than half the taps is too much for this kernel, and so are six pixels too few.
    const int64_t left = random.between(0, taps / 2 + i % 5 / 4);
    const int64_t right = random.between(0, taps / 2 + i % 7 / 6);
    const int64_t width = random.between(5, 16) * stride + taps - left - right;
    expect_agreement_when_prepared(
        fmt::format("depthwise_conv2d_2x{}_2x3x{}x{}_{}_st1{}_pad31{}{}_dilat21_cm1{}", taps, width,
                    random.between(15, 40), i / 4 % 2 == 0 ? "i8xi8_acci32" : "f32xf32_accf32",
                    stride, left, right, i / 4 % 2 == 0 ? "_izp-128_wzp127" : ""));
  }
}

TEST(Products, PeakTestsReachBothEndsOfTheAccumulator) {
  for (const char* name :
       {"depthwise_conv2d_17x17_1x18x18x9_i8xi8_acci32_st11_pad0000_dilat11_izp-128_wzp-126_peak",
        "conv2d_3x3_1x4x4x9_i8xi8_acci32_st11_pad1111_dilat11_oc16_izp127_wzp0_peak",
        "conv2d_3x3_1x4x4x3_i16xi8_acci48_st11_pad1111_dilat11_oc16_peak"}) {
    const TestCase test = generate_case(name, {}).test;
    expect_agreement(test);
    const Tensor& output = test.expected_outputs[0];
    EXPECT_EQ(std::ranges::max(output.integers()), integer_range(output.type()).max) << name;
    EXPECT_EQ(std::ranges::min(output.integers()), integer_range(output.type()).min) << name;
  }
}

/// One input pixel with padding on both sides of it, under a window of three.
TestCase padded_pixel(double pixel, const Numbers& weights, double bias) {
  const Tensor zero = list(DType::Fp32, {0});
  Attributes attrs;
  attrs.pad = {0, 0, 1, 1};
  attrs.stride = attrs.dilation = {1, 1};
  attrs.acc_type = DType::Fp32;
  return one_operator(
      Op::Conv2d,
      {tensor(DType::Fp32, {1, 1, 1, 1}, {pixel}), tensor(DType::Fp32, {1, 1, 3, 1}, weights),
       list(DType::Fp32, {bias}), zero, zero},
      DType::Fp32, attrs);
}

TEST(Products, PaddingIsNotMultiplied) {
  expect_result(padded_pixel(2, {INFINITY, 3, NAN}, 1), {7});
  // The product is too small to be anything but -0, and a product with padding would be +0.
  expect_result(padded_pixel(0x1p-100, {1, -0x1p-100, 1}, -0.0), {-0.0});
}

TEST(Products, ABiasThatMakesTheLargestSumOfBytesOverflow) {
  constexpr double kSum = 255 * 255;
  const Tensor least = filled(DType::Int8, {1, 1, 1, 1}, -128);
  const Tensor most = filled(DType::Int8, {1, 1, 1, 1}, 127);
  for (const Op op : {Op::Conv2d, Op::DepthwiseConv2d}) {
    const auto convolve = [&](const Tensor& input, double zero_point, double bias) {
      return one_operator(
          op,
          {input, most, list(DType::Int32, {bias}), list(DType::Int8, {zero_point}),
           list(DType::Int8, {-128})},
          DType::Int32,
          {.stride = {1, 1}, .pad = {0, 0, 0, 0}, .dilation = {1, 1}, .acc_type = DType::Int32});
    };
    expect_result(convolve(most, -128, INT32_MAX - kSum), {INT32_MAX});
    expect_result(convolve(least, 127, INT32_MIN + kSum), {INT32_MIN});
    for (const TestCase& test :
         {convolve(most, -128, INT32_MAX - kSum + 1), convolve(least, 127, INT32_MIN + kSum - 1)})
      expect_verdict(test, Verdict::Kind::Unpredictable, rule::kOverflow);
  }
}

TEST(Products, PaddingIsNotMultipliedAlongALine) {
  constexpr int64_t kChannels = 16;
  const Tensor zero = list(DType::Fp32, {0});
  Tensor weights = filled(DType::Fp32, {1, 3, kChannels, 1}, 3);
  Numbers expected(7 * kChannels, INFINITY);
  for (int64_t channel = 0; channel < kChannels; ++channel) {
    weights.set_number(channel, INFINITY);
    expected[channel] = 13;
  }
  expect_result(
      one_operator(
          Op::DepthwiseConv2d,
          {filled(DType::Fp32, {1, 1, 7, kChannels}, 2), weights, list(DType::Fp32, {1}), zero,
           zero},
          DType::Fp32,
          {.stride = {1, 1}, .pad = {0, 0, 1, 1}, .dilation = {1, 1}, .acc_type = DType::Fp32}),
      expected);
}

TEST(Products, APreparedGraphGivesTheVerdictOfAnIllegalOne) {
  TestCase test = padded_pixel(2, {1, 1, 1}, 0);
  test.graph.blocks[0].operators.back().attributes.stride = {0, 1};
  EXPECT_EQ(PreparedGraph(test.graph).run(test.inputs).verdict.kind, Verdict::Kind::Error);
}

}  // namespace

}  // namespace tosavec::testing
