// The tuned products of the judge against the oracle's literal loops.

#include "tosavec/oracles/accuracy/quick_products.h"

#include <algorithm>

#include <fmt/format.h>
#include "support.h"
#include "tosavec/fuzz/cases/operator_cases.h"
#include "tosavec/generator/cases.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::testing {
namespace {

/// Returns how many results were compared.
int64_t expect_the_oracles_bits(const TestCase& test) {
  int64_t compared = 0;
  const auto observe = [&](const OpView& view, const OpCall& call) {
    if (info(call.op).family != Family::Tensor) return;
    const DType type = is_float(call.out[0].type()) ? DType::Fp64 : call.out[0].type();
    Tensor literal(type, call.out[0].shape());
    Tensor quick(type, call.out[0].shape());
    oracle::compute(call.on(call.in, {&literal, 1}));
    oracle::compute_quickly(call.on(call.in, {&quick, 1}));
    EXPECT_TRUE(same_values(literal, quick)) << describe(view);
    compared += literal.size();
  };
  oracle::run(test.graph, test.inputs, {.observe = observe});
  return compared;
}

TEST(QuickProducts, GiveTheOraclesBitsOnRandomCases) {
  Random random(3);
  for (const Op op : {Op::Conv2d, Op::Conv3d, Op::DepthwiseConv2d, Op::TransposeConv2d,
                      Op::FullyConnected, Op::Matmul, Op::MatmulT, Op::Conv2dBlockScaled}) {
    const Version version = op == Op::FullyConnected ? parse_version("0.80") : kDraftVersion;
    int64_t compared = 0;
    for (int draw = 0; draw < 60; ++draw) {
      if (std::optional<Graph> graph = draw_operator_case({op, version}, {4096, 1 << 17}, random))
        compared += expect_the_oracles_bits(as_test(*std::move(graph)));
    }
    EXPECT_GT(compared, 100) << info(op).name;
  }
}

TEST(QuickProducts, GiveTheOraclesBitsAcrossPatchesAndBlocks) {
  for (const char* name : {"conv2d_3x3_1x14x14x31_f32xf32_accf32_st11_pad1111_dilat11_oc257",
                           "conv2d_3x3_2x9x11x31_i8xi8_acci32_st11_pad1201_dilat21_oc9",
                           "conv2d_1x1_1x2x3x600_i16xi8_acci48_st11_pad0000_dilat11_oc7",
                           "depthwise_conv2d_3x3_1x4x5x173_i8xi8_acci32_st11_pad1111_dilat11_cm3",
                           "transpose_conv2d_3x3_1x8x8x40_f16xf16_accf32_st22_pad0000_os1x17x17x3",
                           "matmul_2x193x257_f32_outf32_w17", "matmul_2x7x513_i8_outi32_w263"})
    EXPECT_GT(expect_the_oracles_bits(generate_case(name, {}).test), 40) << name;
}

TEST(QuickProducts, LeavePaddingOutBesideAnInfiniteWeight) {
  const Tensor zero = list(DType::Fp32, {0});
  const Tensors inputs{filled(DType::Fp32, {1, 1, 1, 1}, 2),
                       tensor(DType::Fp32, {1, 1, 2, 1}, {HUGE_VAL, 3}), zero, zero, zero};
  Tensor sum(DType::Fp64, {1, 1, 1, 1});
  const Attributes attrs{.stride = {1, 1}, .pad = {0, 0, 1, 0}, .dilation = {1, 1}};
  oracle::compute_quickly({Op::Conv2d, attrs, inputs, {&sum, 1}});
  EXPECT_EQ(sum.number(0), 6);
}

TEST(QuickProducts, SeeEveryOverflowOfAnInteger) {
  const Attributes attrs{.stride = {1, 1}, .pad = {0, 0, 0, 0}, .dilation = {1, 1}};
  const auto convolve = [&](const Tensor& weights, double bias) {
    const Tensors inputs{filled(DType::Int8, weights.shape(), 127), weights,
                         list(DType::Int32, {bias}), list(DType::Int8, {-128}),
                         list(DType::Int8, {0})};
    Tensor sum(DType::Int32, {1, 1, 1, 1});
    oracle::compute_quickly({Op::Conv2d, attrs, inputs, {&sum, 1}});
    return sum.integer(0);
  };
  const Tensor one = filled(DType::Int8, {1, 1, 1, 1}, 1);
  EXPECT_EQ(convolve(one, INT32_MAX - 255), INT32_MAX);
  EXPECT_THROW(convolve(one, INT32_MAX - 254), RequireFailure);
  // It ends at 0, and is past 2^31 on the way.
  Tensor up_and_down = filled(DType::Int8, {1, 1, 1, 140000}, 127);
  for (int64_t i = 70000; i < up_and_down.size(); ++i) up_and_down.set_integer(i, -127);
  EXPECT_THROW(convolve(up_and_down, 0), RequireFailure);
}

}  // namespace
}  // namespace tosavec::testing
