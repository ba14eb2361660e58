// Kernels whose path depends on the length of an axis, at lengths around their blocks.

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <numeric>

#include "support.h"
#include "tosavec/generator/cases.h"

namespace tosavec::testing {
namespace {

constexpr int kLengths[] = {15, 16, 33, 63, 64, 65, 129, 1023, 1025, 1100, 4097, 8300};

void expect_agreement_at_each_length(const char* pattern) {
  for (const int length : kLengths)
    expect_agreement(generate_case(fmt::format(fmt::runtime(pattern), length), {}).test);
}

TEST(Streaming, Reductions) {
  for (const char* pattern :
       {"reduce_max_3x{}_i8_axis1", "reduce_min_3x{}_i16_axis1", "reduce_max_3x{}_i32_axis1",
        "reduce_min_3x{}_f16_axis1", "reduce_sum_3x{}_f32_axis1", "reduce_sum_3x{}_i32_axis1",
        "reduce_sum_7x{}_i32_axis0", "reduce_min_10x{}_i8_axis0", "argmax_3x{}_i8_axis1",
        "argmax_3x{}_i16_axis1", "argmax_3x{}_bf16_axis1", "argmax_6x{}_f32_axis0"})
    expect_agreement_at_each_length(pattern);
}

TEST(Streaming, LayoutBroadcastsAndChannels) {
  for (const char* pattern :
       {"reverse_2x{}_i8_axis1", "reverse_2x{}_i16_axis1", "reverse_2x{}_f32_axis1",
        "transpose_{}x17_i8_order10", "transpose_9x{}_i16_order10", "transpose_{}x5_f32_order10",
        "add_5x{}_f16_bcast01", "bitwise_xor_5x{}_i8_bcast12", "select_5x{}_i16_bcast210",
        "rescale_5x{}_i16_outi16_sc1_rmD_pc1", "rescale_5x{}_i8_outi8_sc0_rmS_pc1"})
    expect_agreement_at_each_length(pattern);
}

TEST(Streaming, TransposesOfEveryVectorWidthAndOfSeveralPatches) {
  for (const char* type : {"i8", "i16", "f32"}) {
    for (const char* shape : {"4x4", "7x9", "9x17", "17x16", "33x19", "65x33", "131x530", "530x21"})
      expect_agreement(generate_case(fmt::format("transpose_{}_{}_order10", shape, type), {}).test);
  }
}

TEST(Streaming, TransposesTooLargeForTheCache) {
  for (const char* name : {"transpose_1024x1537_f32_order10", "transpose_2048x3079_i8_order10"})
    expect_agreement(generate_case(name, {}).test);
}

TEST(Streaming, TileOfLongRows) {
  expect_agreement(generate_case("tile_2x3x600_f32_mul232", {}).test);
}

TEST(Streaming, TableTakesEachOfItsBytes) {
  Numbers indices;
  Numbers entries;
  for (int i = 0; i < 256; ++i) {
    indices.push_back(i - 128);
    entries.push_back(i * 37 % 256 - 128);
  }
  expect_result(one_operator(Op::Table, {list(DType::Int8, indices), list(DType::Int8, entries)},
                             DType::Int8),
                entries);
}

// Targets without a fused multiply-add use no estimate. Some hundred of these are too near a tie
// for it.
TEST(Streaming, EstimatedFunctionsHaveTheSameBitsOnEveryTarget) {
  Random random(2);
  Tensor values(DType::Fp32, {16, 1 << 14});
  for (int64_t i = 0; i < values.size(); ++i) {
    if (i < values.size() / 8) {
      values.set_bits(i, random.next());
    } else {
      values.set_number(i, std::ldexp(random.real(-1, 1), static_cast<int>(random.between(-3, 7))));
    }
  }
  for (const Op op : {Op::Exp, Op::Sigmoid, Op::Tanh, Op::Erf, Op::Sin, Op::Cos})
    expect_agreement(one_operator(op, {values}, DType::Fp32));
}

TEST(Streaming, ArgmaxTakesTheFirstOfTiesAndOfNans) {
  const auto expect_index = [](double others, const std::map<int, double>& values, NanMode mode,
                               double index) {
    Tensor line = filled(DType::Fp32, {1, 2500}, others);
    for (const auto& [at, value] : values) line.set_number(at, value);
    Attributes attrs;
    attrs.axis = 1;
    attrs.nan_mode = mode;
    expect_result(one_operator(Op::Argmax, {line}, DType::Int32, attrs), {index});
  };
  expect_index(-1, {{1500, -0.0}, {1501, 0}, {2499, 0}}, NanMode::Propagate, 1500);
  expect_index(0, {{2499, 7}, {70, 7}, {65, 7}, {130, 7}}, NanMode::Propagate, 65);
  expect_index(0, {{9, -INFINITY}, {2498, INFINITY}}, NanMode::Propagate, 2498);
  expect_index(-INFINITY, {}, NanMode::Propagate, 0);
  expect_index(1, {{3, 9}, {2040, NAN}, {2499, NAN}}, NanMode::Propagate, 2040);
  expect_index(1, {{0, NAN}, {2499, 2}}, NanMode::Ignore, 2499);
  expect_index(NAN, {{2100, -INFINITY}}, NanMode::Ignore, 2100);
  expect_index(NAN, {}, NanMode::Ignore, 0);
}

TEST(Streaming, RescaleAtTheEndsOfEveryShift) {
  const Tensor zero = list(DType::Int32, {0});
  for (const RoundingMode mode : {RoundingMode::Single, RoundingMode::Double}) {
    Attributes attrs;
    attrs.scale32 = true;
    attrs.rounding_mode = mode;
    for (int shift = 2; shift <= 62; ++shift) {
      const double limit = std::ldexp(1, std::min(shift, 32) - 1);
      for (const double multiplier : {0.0, 1.0, 0x1p30, 0x1p30 + 1, 0x1p31 - 1}) {
        const auto rescale = [&](const Numbers& values) {
          return one_operator(Op::Rescale,
                              {list(DType::Int32, values), list(DType::Int32, {multiplier}),
                               list(DType::Int8, {1.0 * shift}), zero, zero},
                              DType::Int32, attrs);
        };
        expect_agreement(
            rescale({-limit, 1 - limit, -limit / 2, -2, -1, 0, 1, limit / 2, limit - 1}));
        if (shift >= 32) continue;
        for (const double beyond : {limit, -limit - 1})
          expect_verdict(rescale({0, beyond}), Verdict::Kind::Unpredictable,
                         rule::kScaleInputRange);
      }
    }
  }
}

TEST(Streaming, RescaleOfEveryByteAtEveryShift) {
  Numbers bytes(256);
  std::iota(bytes.begin(), bytes.end(), -128);
  Attributes attrs;
  attrs.scale32 = true;
  attrs.rounding_mode = RoundingMode::Double;
  for (int shift = 7; shift <= 41; ++shift) {
    for (const double multiplier : {255.0, 0x1p30, 0x1p30 + 129, 0x1p31 - 1}) {
      for (const double zero_point : {-128, 0, 127}) {
        const TestCase test =
            one_operator(Op::Rescale,
                         {list(DType::Int8, bytes), list(DType::Int32, {multiplier}),
                          list(DType::Int8, {1.0 * shift}), list(DType::Int8, {zero_point}),
                          list(DType::Int32, {0})},
                         DType::Int32, attrs);
        if (shift >= (zero_point == 0 ? 8 : 9)) {
          expect_agreement(test);
        } else {
          expect_verdict(test, Verdict::Kind::Unpredictable, rule::kScaleInputRange);
        }
      }
    }
  }
}

TEST(Streaming, ASumDownColumnsSeesAnOverflowThatALaterRowUndoes) {
  Attributes attrs;
  attrs.axis = 0;
  for (int row = 1; row < 7; ++row) {
    Tensor values = filled(DType::Int32, {8, 37}, 0);
    const int column = row * 6;
    values.set_integer(column, INT32_MAX);
    values.set_integer(row * 37 + column, 1);
    values.set_integer((row + 1) * 37 + column, -1);
    expect_verdict(one_operator(Op::ReduceSum, {values}, DType::Int32, attrs),
                   Verdict::Kind::Unpredictable, rule::kOverflow);
  }
}

TEST(Streaming, FourierTransformsOfSeveralStrips) {
  for (const char* name : {"rfft2d_1x4x128_f32", "rfft2d_2x128x2_f32", "fft2d_1x2x128_f32_invTrue"})
    expect_agreement(generate_case(name, {}).test);
}

}  // namespace

}  // namespace tosavec::testing
