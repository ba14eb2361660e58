// An enclosure holds every conforming result, and is no wider than it has to be.

#include "tosavec/oracles/enclosure/enclosure.h"

#include <cmath>

#include "judging.h"
#include "tosavec/fuzz/cases/operator_cases.h"
#include "tosavec/harness/judge/allowed_values.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/enclosure/usual_error.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::testing {
namespace {

using enum DType;
using oracle::Range;
using oracle::Ranges;

/// Of the test's one operator, with ranges for its first operands.
oracle::Enclosure enclosed(const TestCase& test, const std::vector<Ranges>& ranges) {
  oracle::Enclosure enclosure;
  const auto observe = [&](const OpView& /*view*/, const OpCall& call) {
    std::vector<const Ranges*> operands(call.in.size());
    for (size_t i = 0; i < ranges.size(); ++i) operands[i] = &ranges[i];
    enclosure = oracle::enclose(call, operands);
  };
  EXPECT_TRUE(oracle::run(test.graph, test.inputs, {{}, {}, observe}).verdict.valid());
  return enclosure;
}

void expect_range(const Range& range, const Range& wanted, double slack = 0) {
  EXPECT_TRUE(range.low == wanted.low || std::abs(range.low - wanted.low) <= slack) << range.low;
  EXPECT_TRUE(range.high == wanted.high || std::abs(range.high - wanted.high) <= slack)
      << range.high;
  EXPECT_EQ(range.nan, wanted.nan);
}

/// For an operator on single elements.
Range of(Op op, DType type, const std::vector<Range>& operands, std::optional<DType> result = {},
         const Attributes& attrs = {}) {
  Tensors inputs;
  std::vector<Ranges> ranges;
  for (const Range& range : operands) {
    inputs.push_back(list(type, {range.high}));
    ranges.push_back({range});
  }
  if (op == Op::Mul) inputs.push_back(list(Int8, {0}));
  return enclosed(one_operator(op, inputs, result.value_or(type), attrs), ranges).outputs[0][0];
}

TEST(Enclosure, ArithmeticOnReals) {
  expect_range(of(Op::Sub, Fp32, {{1, 2}, {0.25, 4}}), {-3, 1.75});
  expect_range(of(Op::Mul, Fp32, {{-2, 3}, {-5, 4}}), {-15, 12});
  expect_range(of(Op::Mul, Fp32, {{-1, 1}, {1, kInfinity}}), {-kInfinity, kInfinity, true});
  expect_range(of(Op::Abs, Fp32, {{-3, 2}}), {0, 3});
  expect_range(of(Op::Pow, Fp32, {{2, 3}, {0, 0}}), {1, 1});
  expect_range(of(Op::Reciprocal, Fp32, {{-1, 1}}), {-kInfinity, kInfinity});
  expect_range(of(Op::Reciprocal, Fp32, {{0.0, 4}}), {0.25, kInfinity}, 1e-7);
  expect_range(of(Op::Reciprocal, Fp32, {{-0.0, 4}}), {-kInfinity, kInfinity});
  expect_range(of(Op::Log, Fp32, {{-1, 1}}), {-kInfinity, 0, true}, 1e-7);
  expect_range(of(Op::Exp, Fp32, {{0, 1, true}}), {1, std::exp(1), true}, 1e-5);
  expect_range(of(Op::Clamp, Fp32, {{3, 9, true}}, {},
                  {.nan_mode = NanMode::Ignore, .min_val = 1, .max_val = 6}),
               {1, 6});
}

TEST(Enclosure, SinesReachTheirCrestsOnlyWhereTheyPassThem) {
  expect_range(of(Op::Sin, Fp32, {{1, 2}}), {std::sin(1), 1}, 2e-3);
  expect_range(of(Op::Sin, Fp32, {{2, 4}}), {std::sin(4), std::sin(2)}, 4e-3);
  expect_range(of(Op::Sin, Fp32, {{-8.5, -7}}), {-1, std::sin(-7)}, 8e-3);
  expect_range(of(Op::Cos, Fp32, {{3, 4}}), {-1, std::cos(4)}, 2e-3);
  expect_range(of(Op::Cos, Fp32, {{6, 7}}), {std::cos(7), 1}, 4e-3);
  // The cosine of 0 is exact, but that of its neighbours is not.
  EXPECT_GT(of(Op::Cos, Fp32, {{-1, 0}}).high, 1);
  EXPECT_GT(of(Op::Sin, Fp32, {{-8, -4}}).high, 1 + 4 * std::exp2(-10.5));
  // The bound lets SIN(-127.5) be -23.5, and neither end of this range.
  EXPECT_LE(of(Op::Sin, DType::Bf16, {{-127.75, -127.25}}).low, -23.5);
}

TEST(Enclosure, RoundingLeavesRoomForAWiderTypeAndNoMore) {
  // 1025.25 rounds to 1025, as does all from 1024.5 to 1025.5.
  expect_range(of(Op::Add, Fp16, {{1025, 1025}, {0.25, 0.25}}), {1024.5, 1025.5});
  expect_range(of(Op::Add, Fp16, {{1024, 1024}, {0.5, 0.5}}), {1023.75, 1025.5});
  expect_range(of(Op::Add, Fp16, {{-1026, -1026}, {1, 1}}), {-1025, -1025});
  expect_range(of(Op::Add, Fp16, {{-1025, -1025}, {1, 1}}), {-1024.5, -1023.25});
  expect_range(of(Op::Add, Fp16, {{60000, 60000}, {60000, 60000}}), {120000, kInfinity}, 32);
  expect_range(of(Op::Add, Fp16, {{-60000, -60000}, {-60000, -60000}}), {-kInfinity, -120000}, 32);
  expect_range(of(Op::Mul, Fp16, {{0x1p-8, 0x1p-8}, {-0x1p-8, -0x1p-8}}), {-0x1p-16, 0});
  expect_range(of(Op::Mul, Fp16, {{0x1p-7, 0x1p-7}, {0x1.8p-7, 0x1.8p-7}}), {0x1.8p-14, 0x1.8p-14});
  expect_range(of(Op::Cast, Fp32, {{1025.25, 1026.75}}, Fp16), {1025, 1027});
  expect_range(of(Op::Cast, Fp32, {{440, 470}}, Fp8E4M3), {416, 480, true});
  expect_range(of(Op::Cast, Fp32, {{-470, -440}}, Fp8E4M3), {-480, -416, true});
  expect_range(of(Op::Cast, Fp32, {{440, 450}}, Fp8E4M3), {416, 450, true});
}

TEST(Enclosure, ComparisonsAndIntegers) {
  expect_range(of(Op::Greater, Fp32, {{1, 2}, {2, 3}}, Bool), {0, 0});
  expect_range(of(Op::GreaterEqual, Fp32, {{1, 2}, {2, 3}}, Bool), {0, 1});
  expect_range(of(Op::Greater, Fp32, {{3, 4, true}, {1, 2}}, Bool), {0, 1});
  expect_range(of(Op::Equal, Fp32, {{1, 4}, {2, 3}}, Bool), {0, 1});
  expect_range(of(Op::Equal, Fp32, {{1, 2}, {2.5, 3}}, Bool), {0, 0});
  expect_range(of(Op::Equal, Fp32, {{2.5, 3}, {1, 2}}, Bool), {0, 0});
  expect_range(of(Op::Equal, Fp32, {{1, 4}, {2, 2}}, Bool), {0, 1});
  expect_range(of(Op::Mul, Int32, {{-10, 20}, {3, 30}}), Range::anything(Int32));
  expect_range(of(Op::BitwiseAnd, Int8, {{1, 1}, {0, 4}}), {-128, 127});
  expect_range(of(Op::BitwiseAnd, Int8, {{6, 9}, {7, 7}}), {0, 7});
  expect_range(of(Op::BitwiseAnd, Int8, {{5, 8}, {7, 7}}), {0, 7});
  expect_range(of(Op::Cast, Fp32, {{1.4, 200}}, Int8), {1, 127});
  expect_range(of(Op::Add, Int32, {{-100, 100}, {5, 70}}), {-95, 170});
  expect_range(of(Op::BitwiseAnd, Int8, {{0, 3}, {1, 1}}), {0, 1});
  expect_range(of(Op::BitwiseAnd, Int8, {{2, 2}, {1, 4}}), {0, 2});
  expect_range(of(Op::BitwiseAnd, Int8, {{0, 4}, {1, 1}}), {-128, 127});
  expect_range(of(Op::Cast, Int16, {{126, 129}}, Int8), {-128, 127});
  expect_range(of(Op::Cast, Int16, {{-100, 100}}, Int32), {-100, 100});
  expect_range(of(Op::Cast, Int16, {{-100, 100}}, Bool), {0, 1});
  expect_range(of(Op::Mul, Int8, {{-10, 20}, {3, 30}}, Int32), {-300, 600});
}

TEST(Enclosure, AnInexactRescaleToUnsignedGivesValuesAsTheyAreStored) {
  const auto halved = [](double input) {
    const Tensor zero = list(Int8, {0});
    const TestCase test = one_operator(
        Op::Rescale,
        {list(Int16, {input}), list(Int32, {1 << 30}), list(Int8, {31}), list(Int16, {0}), zero},
        Int8, {.rounding_mode = RoundingMode::Inexact, .scale32 = true, .output_unsigned = true});
    return enclosed(test, {{{input, input}}}).outputs[0][0];
  };
  expect_range(halved(253), {126, 127});
  expect_range(halved(257), {-128, -127});
  expect_range(halved(255), {-128, 127});
  expect_range(halved(401), {200 - 256, 201 - 256});
}

TEST(Enclosure, SaysWhenARequireMayFail) {
  const auto may_fail = [](Op op, DType result, const std::vector<Ranges>& ranges) {
    return enclosed(one_operator(op, Tensors(ranges.size(), list(Fp32, {1})), result), ranges)
        .may_be_unpredictable;
  };
  EXPECT_TRUE(may_fail(Op::Cast, Int8, {{{1, 2, true}}}));
  EXPECT_FALSE(may_fail(Op::Cast, Fp16, {{{1, 2, true}}}));
  EXPECT_TRUE(may_fail(Op::Pow, Fp32, {{{-1, 2}}, {{1, 1}}}));
  EXPECT_TRUE(may_fail(Op::Pow, Fp32, {{{0, 2}}, {{0, 1}}}));
  EXPECT_FALSE(may_fail(Op::Pow, Fp32, {{{0, 2}}, {{0.5, 1}}}));
  EXPECT_FALSE(may_fail(Op::Pow, Fp32, {{{0.5, 2}}, {{-1, 1}}}));
  EXPECT_TRUE(may_fail(Op::Pow, Fp32, {{{1, kInfinity}}, {{1, 1}}}));
  const TestCase division = one_operator(Op::IntDiv, {list(Int32, {6}), list(Int32, {1})}, Int32);
  EXPECT_TRUE(enclosed(division, {{{6, 6}}, {{0, 1}}}).may_be_unpredictable);
  EXPECT_FALSE(enclosed(division, {{{6, 6}}, {{1, 2}}}).may_be_unpredictable);
}

TEST(Enclosure, Reductions) {
  const auto reduced = [](Op op, const Ranges& line, NanMode mode = NanMode::Propagate) {
    const TestCase test = one_operator(op, {filled(Fp32, {std::ssize(line)}, 1)},
                                       op == Op::Argmax ? Int32 : Fp32, {.nan_mode = mode});
    return enclosed(test, {line}).outputs[0][0];
  };
  expect_range(reduced(Op::ReduceMax, {{1, 5}, {2, 3}}), {2, 5});
  expect_range(reduced(Op::ReduceMin, {{1, 5}, {2, 3, true}}), {1, 3, true});
  expect_range(reduced(Op::ReduceMax, {{1, 2}, {4, 5, true}}, NanMode::Ignore), {1, 5});
  expect_range(reduced(Op::ReduceMin, {{4, 5}, {1, 2, true}}, NanMode::Ignore), {1, 5});
  expect_range(reduced(Op::ReduceSum, {{1, 5}, {-2, 3}}), {-1, 8}, 4e-6);
  expect_range(reduced(Op::ReduceSum, {{1, 5}, Range::of(kNan)}), Range::of(kNan));
  expect_range(reduced(Op::ReduceSum, {{1, 5}, {1, kInfinity}}), Range::anything(Fp32));
  expect_range(reduced(Op::ReduceProduct, {{1, 2}, {-3, 4}, {2, 2}}), {-12, 16}, 5e-6);
  EXPECT_TRUE(reduced(Op::ReduceProduct, {{-1, 1}, {kInfinity, kInfinity}}).nan);
  expect_range(reduced(Op::Argmax, {{0, 1}, {2, 3}, {0, 2}, {1, 2.5}, {0, 1}}), {1, 3});
  expect_range(reduced(Op::Argmax, {{0, 2}, {2, 2}, {2, 2}}), {0, 1});
  expect_range(reduced(Op::Argmax, {{5, 5}, {1, 1, true}}), {0, 1});
  expect_range(reduced(Op::Argmax, {{1, kInfinity}, Range::of(kNan)}), {1, 1});
  expect_range(reduced(Op::Argmax, {{5, 5}, {1, 1, true}}, NanMode::Ignore), {0, 0});
}

TEST(Enclosure, ReductionsKeepToTheirAxis) {
  const auto along = [](Op op, int axis, size_t result) {
    const Tensor values = tensor(Fp32, {2, 2, 2}, {1, 4, 3, 2, 7, 6, 5, 8});
    const TestCase test =
        one_operator(op, {values}, op == Op::Argmax ? Int32 : Fp32, {.axis = axis});
    return enclosed(test, {oracle::ranges_of(values)}).outputs[0][result];
  };
  const Numbers products{3, 8, 35, 48};
  const Numbers places{1, 0, 0, 1};
  for (size_t i = 0; i < 4; ++i) {
    expect_range(along(Op::ReduceProduct, 1, i), Range::of(products[i]), 1e-5);
    expect_range(along(Op::Argmax, 1, i), Range::of(places[i]));
    expect_range(along(Op::Argmax, 0, i), Range::of(1));
  }
}

TEST(Enclosure, AResizeHasTheBoundOfItsLargestFiniteInput) {
  const TestCase test = one_operator(Op::Resize,
                                     {filled(Fp32, {1, 1, 1, 3}, 1), shape_tensor({1, 1, 1, 1}),
                                      shape_tensor({0, 0}), shape_tensor({0, 0})},
                                     Fp32, {.mode = ResizeMode::Nearest});
  const Ranges input{{1, 2}, {-1000, 5}, Range::of(kInfinity)};
  expect_range(enclosed(test, {input}).outputs[0][0], {1 - 6, 2 + 6}, 1e-6);
}

TEST(Enclosure, ANeighbourOfWeightZeroMayBeFiniteThoughItsRangeIsNot) {
  const TestCase test = one_operator(Op::Resize,
                                     {filled(Fp32, {1, 1, 2, 1}, 1), shape_tensor({1, 1, 1, 1}),
                                      shape_tensor({0, 0}), shape_tensor({0, 0})},
                                     Fp32, {.mode = ResizeMode::Bilinear});
  const Range range = enclosed(test, {{{1, 2}, {-kInfinity, kInfinity}}}).outputs[0][0];
  EXPECT_TRUE(range.contains(1) && range.contains(2) && range.nan);
}

TEST(Enclosure, APaddingValueIsData) {
  const TestCase test =
      one_operator(Op::Pad, {list(Fp32, {1}), shape_tensor({1, 0}), list(Fp32, {3})}, Fp32);
  const oracle::Enclosure padded = enclosed(test, {{{1, 1}}, {{1, 1}, {0, 0}}, {{2, 4}}});
  EXPECT_FALSE(padded.may_be_unpredictable);
  expect_range(padded.outputs[0][0], {2, 4});
  EXPECT_TRUE(enclosed(test, {{{1, 1}}, {{0, 1}, {0, 0}}}).may_be_unpredictable);
}

TEST(Enclosure, AnIntegerSumMayReachTheEndsOfItsType) {
  const Tensor zero = list(Int8, {0});
  const TestCase convolution = one_operator(
      Op::Conv2d,
      {filled(Int8, {1, 1, 1, 1}, 0), filled(Int8, {1, 1, 1, 1}, 1), list(Int32, {0}), zero, zero},
      Int32, {.stride = {1, 1}, .pad = {0, 0, 0, 0}, .dilation = {1, 1}, .acc_type = Int32});
  const auto may_overflow = [&](const Range& data) {
    return enclosed(convolution, {{data}, {{1, 1}}, {{INT32_MIN, INT32_MAX}}}).may_be_unpredictable;
  };
  EXPECT_FALSE(may_overflow({0, 0}));
  EXPECT_TRUE(may_overflow({-1, 0}));
  EXPECT_TRUE(may_overflow({0, 1}));
}

TEST(Enclosure, ProductsTakeMidpointAndRadius) {
  const auto matmul = [](DType type, DType result, double a_zp, double b_zp) {
    return one_operator(Op::Matmul,
                        {filled(type, {1, 1, 2}, 1), filled(type, {1, 2, 1}, 1), list(type, {a_zp}),
                         list(type, {b_zp})},
                        result);
  };
  // 2 * -4 + 1 * 5, within 1 * (4 + 2) + 2 * 2.
  const std::vector<Ranges> operands{{{1, 3}, {1, 1}}, {{-6, -2}, {5, 5}}};
  const Range reals = enclosed(matmul(Fp32, Fp32, 0, 0), operands).outputs[0][0];
  expect_range(reals, {-13 - 34.5 * 0x1p-22, 7 + 34.5 * 0x1p-22}, 0x1p-21);
  // -1 * -5 + -2 * 4, within 1 * (5 + 2) + 1 * 2.
  expect_range(enclosed(matmul(Int8, Int32, 3, 1), operands).outputs[0][0], {-12, 6});

  const Tensor zero = list(Int8, {0});
  const TestCase convolution = one_operator(
      Op::Conv2d,
      {filled(Int8, {1, 1, 1, 2}, 1), filled(Int8, {1, 1, 1, 2}, 1), list(Int32, {10}), zero, zero},
      Int32, {.stride = {1, 1}, .pad = {0, 0, 0, 0}, .dilation = {1, 1}, .acc_type = Int32});
  expect_range(enclosed(convolution, {operands[0], operands[1], {{9, 11}}}).outputs[0][0],
               {-4, 18});
  EXPECT_TRUE(
      enclosed(convolution, {operands[0], operands[1], {{9, INT32_MAX}}}).may_be_unpredictable);
}

/// Each element of the data may also be that of `other`, and the result on any mixture is enclosed.
void expect_enclosed(const OpCall& call, Random& random) {
  std::vector<Ranges> ranges(call.in.size());
  std::vector<const Ranges*> operands(call.in.size());
  Tensors mixed(call.in.begin(), call.in.end());
  for (size_t i = 0; i < call.in.size(); ++i) {
    const Tensor& own = call.in[i];
    // Ranges are doubles, and a mixture of two blocks is no block.
    const bool can_mix =
        own.type() != Int64 && own.type() != Fp8E8M0 && !is_block_scaled(own.type());
    if (info(call.op).input(i).compile_time_constant || own.type() == ShapeValue || !can_mix ||
        random.one_in(4))
      continue;
    ranges[i] = oracle::flushed_ranges_of(own);
    operands[i] = &ranges[i];
    mixed[i] = own.clone();
    for (int64_t e = 0; e < own.size(); ++e) {
      if (!random.one_in(3)) continue;
      const double other = own.number(random.between(0, own.size() - 1));
      ranges[i][e].add(oracle::with_flushed(own.type(), Range::of(other)));
      const double between = own.number(e) / 2 + other / 2;
      mixed[i].set_number(e, std::isfinite(between) && random.one_in(2) ? between : other);
      if (!is_float(own.type()) || !random.one_in(4)) continue;
      // A bound that overflows leaves a range open, though the value need not be infinite.
      for (const double end : {-kInfinity, kInfinity}) {
        if (!random.one_in(3)) ranges[i][e].add(end);
      }
    }
  }
  const oracle::Enclosure enclosure = oracle::enclose(call, operands);
  if (enclosure.may_be_unpredictable) return;
  Tensors results;
  for (const Tensor& output : call.out) results.emplace_back(output.type(), output.shape());
  try {
    oracle::compute(call.on(mixed, results));
  } catch (const RequireFailure&) {
    return;
  }
  for (size_t i = 0; i < results.size(); ++i) {
    for (int64_t e = 0; e < results[i].size(); ++e) {
      const Range& range = enclosure.outputs[i][e];
      ASSERT_TRUE(range.contains(results[i].number(e)))
          << info(call.op).name << " of " << info(call.in[0].type()).name << " to "
          << info(results[i].type()).name << ": " << results[i].number(e) << " is not in "
          << range.low << " to " << range.high;
    }
  }
}

TEST(Enclosure, HoldsTheOraclesResultOfEveryOperatorAnywhereInItsOperandsRanges) {
  Random random(1);
  int64_t calls = 0;
  const auto observe = [&](const OpView& /*view*/, const OpCall& call) {
    expect_enclosed(call, random);
    ++calls;
  };
  for (const OperatorInfo& entry : all_operators()) {
    for (int draw = 0; draw < 24; ++draw) {
      const std::optional<Graph> graph =
          draw < 12 ? draw_operator_case({entry.op, {}}, kSmallCase, random)
                    : draw_operator_case({entry.op, kDraftVersion}, kSmallDraftCase, random);
      if (!graph) continue;
      const TestCase test = as_test(*graph);
      oracle::run(test.graph, test.inputs, {{}, {}, observe});
    }
  }
  EXPECT_GT(calls, 1600);
}

TEST(Enclosure, OfAWholeTestGivesEachOutputsValues) {
  const TestCase test = then(one_operator(Op::Add, {list(Fp16, {1025}), list(Fp16, {0.25})}, Fp16),
                             Op::Sub, {list(Fp16, {1024})});
  expect_range(allowed_outputs(test, {}).value()[0][0], {0.5, 1.5}, 0x1p-11);
  EXPECT_FALSE(
      allowed_outputs(one_operator(Op::IntDiv, {list(Int32, {1}), list(Int32, {0})}, Int32), {}));
}

TEST(UsualError, OfASumIsARandomWalk) {
  // Its parts are rounding the result, summing, multiplying, flushing, and room to spare.
  const auto usual = [](const Numbers& terms) {
    const Tensors inputs{list(Fp16, terms)};
    Tensors outputs{list(Fp16, {0})};
    const Attributes attrs;
    const OpCall call{Op::ReduceSum, attrs, inputs, outputs};
    return oracle::usual_dot_product_errors(call, oracle::reference_of(call))[0][0];
  };
  const auto sum = [&](const Numbers& terms) { return usual(terms).size; };
  EXPECT_TRUE(usual({60000, -60000}).may_overflow);
  EXPECT_FALSE(usual({30000, -30000}).may_overflow);
  Numbers cancelling(64, 1);
  std::fill_n(cancelling.begin(), 24, -1);
  EXPECT_NEAR(sum(cancelling),
              0x1p-7 + 0x1p-11 * std::hypot(4.8 * 16 + 64, 16) + 8 * 0x1p-14 + 0x1p-24 * 8 * 64,
              1e-12);
  EXPECT_NEAR(sum(Numbers(256, 1)),
              0x1p-3 + 0x1p-11 * std::hypot(17 * 256, 32) + 16 * 0x1p-14 + 0x1p-24 * 16 * 256,
              1e-12);
}

}  // namespace
}  // namespace tosavec::testing
