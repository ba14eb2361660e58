// The tuned products of the bounds against the oracle's literal loops.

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
    if (info(call.op).family != Family::Tensor || !is_float(call.out[0].type())) return;
    Tensor literal(DType::Fp64, call.out[0].shape());
    Tensor quick(DType::Fp64, call.out[0].shape());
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

TEST(QuickProducts, GiveTheOraclesBitsAroundAGroupOfChannels) {
  for (const int channels : {15, 16, 17, 33}) {
    for (const char* pattern : {"conv2d_3x3_1x5x5x3_f32xf32_accf32_st11_pad1111_dilat11_oc{}",
                                "matmul_2x3x9_f32_outf32_w{}"}) {
      const std::string name = fmt::format(fmt::runtime(pattern), channels);
      EXPECT_GE(expect_the_oracles_bits(generate_case(name, {}).test), 6 * channels) << name;
    }
  }
}

}  // namespace
}  // namespace tosavec::testing
