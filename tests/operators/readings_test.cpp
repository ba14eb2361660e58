// Where the specification allows more than one result, each passes, and nothing else does.

#include <cmath>

#include "support.h"
#include "tosavec/core/block_scaling.h"
#include "tosavec/generator/cases.h"
#include "tosavec/harness/judge/verify.h"
#include "tosavec/oracles/accuracy/accuracy.h"

namespace tosavec::testing {
namespace {

using enum DType;

bool allows(Op op, Release release, const Tensors& inputs, Tensor output,
            const Attributes& attrs = {}, const oracle::StatedBounds& stated = {}) {
  return !oracle::judge({op, attrs, inputs, {&output, 1}, release}, stated);
}

TEST(Readings, TheDraftMayTakeMinusZeroForLessThanZero) {
  const Tensors zeros{list(Fp16, {0, -0.0, 0, 1}), list(Fp16, {-0.0, 0, 0, 2})};
  const auto compares = [&](Op op, Release release, const Numbers& result) {
    return allows(op, release, zeros, list(Bool, result));
  };
  EXPECT_TRUE(compares(Op::Greater, kDraft, {0, 0, 0, 0}));
  EXPECT_TRUE(compares(Op::Greater, kDraft, {1, 0, 0, 0}));
  EXPECT_FALSE(compares(Op::Greater, kRelease1, {1, 0, 0, 0}));
  EXPECT_FALSE(compares(Op::Greater, kDraft, {0, 1, 0, 0}));
  EXPECT_FALSE(compares(Op::Greater, kDraft, {1, 0, 1, 0}));
  EXPECT_TRUE(compares(Op::GreaterEqual, kDraft, {1, 0, 1, 0}));
  EXPECT_FALSE(compares(Op::GreaterEqual, kDraft, {0, 1, 1, 0}));
  EXPECT_TRUE(compares(Op::Equal, kDraft, {0, 1, 1, 0}));
  EXPECT_FALSE(compares(Op::Equal, kDraft, {0, 0, 0, 0}));

  const auto finds = [](Op op, Release release, const Numbers& line, double index) {
    return allows(op, release, {list(Fp32, line)}, tensor(Int32, {}, {index}));
  };
  EXPECT_TRUE(finds(Op::Argmax, kDraft, {-0.0, 0, 0}, 0));
  EXPECT_TRUE(finds(Op::Argmax, kDraft, {-0.0, 0, 0}, 1));
  EXPECT_FALSE(finds(Op::Argmax, kDraft, {-0.0, 0, 0}, 2));
  EXPECT_FALSE(finds(Op::Argmax, kRelease1, {-0.0, 0, 0}, 1));
  EXPECT_TRUE(finds(Op::Argmin, kDraft, {0, -0.0}, 1));
  EXPECT_FALSE(finds(Op::Argmin, kDraft, {-0.0, 0}, 1));
}

TEST(Readings, EachTypeIsFlushedWhollyOrNotAtAll) {
  // The four products are 1, 2, 4 and 8 times the unit. The first two have a subnormal in FP16.
  constexpr double kUnit = 0x1p-115;
  const Tensors factors{tensor(Fp16, {1, 1, 4}, {0x1p-15, 0x1p-15, 0x1p14, 0x1p15}),
                        tensor(Fp32, {1, 1, 4}, {0x1p-100, 0x1p-99, 0x1p-127, 0x1p-127}),
                        list(Fp16, {0}), list(Fp32, {0})};
  for (int units = 0; units < 16; ++units) {
    // The bound itself counts a subnormal as the least normal, and is far below one unit.
    EXPECT_EQ(allows(Op::MatmulT, kDraft, factors, filled(Fp32, {1, 1, 1}, units * kUnit)),
              units == 0 || units == 3 || units == 12 || units == 15)
        << units;
  }
}

TEST(Readings, TheNearestOfBf16MayFollowFromAFractionInBf16) {
  // The one result lies 511/1023 of the way from the first pixel to the second.
  const auto takes = [](DType type, Release release, double pixel) {
    return allows(Op::Resize, release,
                  {tensor(type, {1, 3, 1, 1}, {1, 2, 3}), shape_tensor({1023, 1535, 1, 1}),
                   shape_tensor({511, 0}), shape_tensor({-1535, 0})},
                  filled(type, {1, 1, 1, 1}, pixel), {.mode = ResizeMode::Nearest});
  };
  EXPECT_TRUE(takes(Bf16, kDraft, 1));
  EXPECT_TRUE(takes(Bf16, kDraft, 2));
  EXPECT_FALSE(takes(Bf16, kDraft, 3));
  EXPECT_FALSE(takes(Fp16, kDraft, 2));
  EXPECT_FALSE(takes(Bf16, kRelease1, 2));
}

TEST(Readings, MovedBlocksMayBeCastAnewWithinTheBoundThatATestStates) {
  const auto block = [](double value, double scale) {
    return join_planes(filled(Fp6E2M3, {kBlockSize}, value), list(Fp8E8M0, {scale}));
  };
  const auto moves_to = [&](Op op, const Tensor& result, const oracle::StatedBounds& stated = {}) {
    return allows(op, kDraft, {block(4, 1)}, result, {}, stated);
  };
  EXPECT_TRUE(moves_to(Op::Reverse, block(2, 2)));
  EXPECT_TRUE(moves_to(Op::Reverse, block(4.5, 1)));
  EXPECT_FALSE(moves_to(Op::Reverse, block(5, 1)));
  EXPECT_FALSE(moves_to(Op::Reverse, block(4, 2)));
  EXPECT_FALSE(moves_to(Op::Reverse, block(1, 4)));
  EXPECT_TRUE(moves_to(Op::Reverse, block(5, 1), {.ulps = 2}));
  EXPECT_FALSE(moves_to(Op::Reverse, block(4.5, 1), {.ulps = 0.5}));
  EXPECT_FALSE(moves_to(Op::Reverse, block(2, 2), {.scale_ulps = 0.5}));
}

TEST(Readings, AReadMayComeBeforeOrAfterAWriteThatNoTensorJoinsItTo) {
  const auto passes = [](const TestCase& test, const Tensors& outputs) {
    return verify_results(test, results_of(test.graph, outputs), {}).passed();
  };
  const Tensor garbage = list(Int8, {0, 0});
  const TestCase test = generate_case("variable_write_2_i8_init1", {}).test;
  const Tensor& first = test.expected_outputs.at(0);
  const Tensor& written = test.expected_outputs.at(1);
  EXPECT_TRUE(passes(test, {written, written}));
  EXPECT_TRUE(passes(test, {first, first}));
  EXPECT_FALSE(passes(test, {first, garbage}));
  EXPECT_FALSE(passes(generate_case("variable_write_2_i8_init0", {}).test, {garbage}));
}

TEST(Readings, AMissingBiasCountsForARounding) {
  const Tensor one = filled(Fp32, {1, 1, 1}, 1);
  const Tensors factors{one, one, list(Fp32, {0}), list(Fp32, {0})};
  const auto off_by = [](double units) { return filled(Fp32, {1, 1, 1}, 1 - units * 0x1p-24); };
  EXPECT_TRUE(allows(Op::Matmul, kRelease1, factors, off_by(4)));
  EXPECT_FALSE(allows(Op::Matmul, kRelease1, factors, off_by(5)));
}

}  // namespace
}  // namespace tosavec::testing
