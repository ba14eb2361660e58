// A pass needs evidence for every element, and a failure needs it too.

#include <fmt/core.h>

#include "fakes.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/generator/data/data.h"
#include "tosavec/harness/judge/allowed_values.h"
#include "tosavec/harness/judge/graph/stored_bounds.h"
#include "transformer.h"
#include "variants.h"
#include "winograd.h"

namespace tosavec::testing {
namespace {

using enum DType;

Tensor drawn_reals(DType type, const Shape& shape, double most, uint64_t seed = 1) {
  Random random(seed);
  Tensor values(type, shape);
  fill::reals(-most, most)(values, random);
  return values;
}

Numbers executors_result(const TestCase& test) { return numbers(scaled_outputs(test, 1)[0]); }

/// With `value` from element `first` on, at each `step`.
Numbers overwritten(Numbers values, size_t first, size_t step, double value) {
  for (size_t i = first; i < values.size(); i += step) values[i] = value;
  return values;
}

Numbers multiplied(Numbers values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

TestCase long_fp16_product(double most = 1) {
  const Tensor zero = list(Fp16, {0});
  return one_operator(Op::Matmul,
                      {drawn_reals(Fp16, {1, 4, 768}, 2 * most),
                       drawn_reals(Fp16, {1, 768, 16}, most / 16, 2), zero, zero},
                      Fp16);
}

TEST(Evidence, AnIndexBetweenTwoThatTieIsWrong) {
  const Tensor scores = tensor(Fp32, {2, 4}, {4, -9, -9, 4, 0, 1, 3, 2});
  const TestCase test =
      then(one_operator(Op::Sigmoid, {scores}, Fp32), Op::Argmax, {}, Int32, {.axis = 1});
  EXPECT_TRUE(judged(test, {0, 2}).passed());
  EXPECT_TRUE(judged(test, {3, 2}).passed());
  EXPECT_TRUE(judged(test, {1, 2}).failed());
  EXPECT_TRUE(judged(test, {3, 3}).failed());
  EXPECT_FALSE(allowed_outputs(test, {})) << "a range from 0 to 3 would hold 1 and 2";
}

TEST(Evidence, TheDraftsOrderOfZerosMayShowInLaterOperators) {
  for (const Version& version : {Version(), kDraftVersion}) {
    const Tensors zeros{list(Fp32, {0}), list(Fp32, {-0.0})};
    const TestCase greater = one_operator(Op::Greater, zeros, Bool, {}, version);
    const TestCase best = one_operator(Op::Argmax, {list(Fp32, {-0.0, 0})}, Int32, {}, version);
    EXPECT_EQ(judged(then(greater, Op::LogicalNot), {0}).passed(), version.draft);
    EXPECT_EQ(judged(then(best, Op::Abs), {1}).passed(), version.draft);
  }
}

TEST(Evidence, AnInt64IsComparedWithAllItsBits) {
  const char* text = R"(
    func.func @main(%a: tensor<1xi64>, %f: tensor<1xf32>) -> tensor<1xi64> {
      %power = tosa.exp %f : (tensor<1xf32>) -> tensor<1xf32>
      %above = tosa.greater %power, %f : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xi1>
      %not = tosa.bitwise_not %a : (tensor<1xi64>) -> tensor<1xi64>
      %y = tosa.select %above, %a, %not : (tensor<1xi1>, tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
      return %y : tensor<1xi64>
    })";
  constexpr int64_t kLarge = (int64_t{1} << 62) + 12345;
  const auto one = [](int64_t value) { return Tensor::of_integers(Int64, {1}, {value}); };
  const TestCase test{.graph = MlirFile("test.mlir", text).read(),
                      .inputs = {one(kLarge), list(Fp32, {0.5})}};
  const auto with = [&](int64_t value) {
    return verify_results(test, results_of(test.graph, {one(value)}), {});
  };
  EXPECT_TRUE(with(kLarge).passed());
  EXPECT_TRUE(with(kLarge + 1).failed());
  EXPECT_TRUE(with(kLarge - 100).failed());
}

TEST(Evidence, AWhollyMaskedRowOfASoftmaxHoldsProbabilities) {
  LayerStack layers(Fp32, {1, 12, 16});
  Numbers mask(12, 0);
  mask.back() = -1e9;
  const ValueId masked =
      layers.apply(Op::Add, {layers.input(), layers.constant(tensor(Fp32, {1, 12, 1}, mask))});
  const TestCase test = layers.ending_in(layers.softmax(masked));
  const Numbers right = executors_result(test);
  EXPECT_TRUE(judged(test, right).passed());
  for (const double wrong : {1000.0, -5.0, kInfinity, kNan})
    EXPECT_FALSE(judged(test, overwritten(right, 176, 1, wrong)).passed()) << wrong;
  EXPECT_TRUE(judged(test, overwritten(right, 176, 1, kInfinity)).failed());
}

TEST(Evidence, GarbageAfterACastToBlocksFails) {
  const char* text = R"(
    !x = tensor<1x12x64xf32>
    !values = tensor<1x12x64xf8E4M3FN>
    !scales = tensor<1x12x2xf8E8M0FNU>
    !y = tensor<1x12x12xf32>
    func.func @main(%x: !x) -> !y {
      %v, %s = tosa.cast_to_block_scaled %x {block_size = #tosa.block_size<BLOCK_SIZE_32>}
          : (!x) -> (!values, !scales)
      %p = tosa.matmul_t_block_scaled %v, %s, %v, %s {block_size = #tosa.block_size<BLOCK_SIZE_32>}
          : (!values, !scales, !values, !scales) -> !y
      %y = tosa.add %p, %p : (!y, !y) -> !y
      return %y : !y
    })";
  const TestCase test{.graph = MlirFile("test.mlir", text).read(),
                      .inputs = {drawn_reals(Fp32, {1, 12, 64}, 1)}};
  const Numbers right = executors_result(test);
  EXPECT_TRUE(judged(test, right).passed());
  for (const double wrong : {1e30, kInfinity})
    EXPECT_TRUE(judged(test, overwritten(right, 132, 1, wrong)).failed()) << wrong;
}

TEST(Evidence, NoElementOfADeepBf16NetworkIsFree) {
  const TestCase test = transformer(Bf16, 4, 32, 24);
  const Numbers right = executors_result(test);
  StoredBounds bounds;
  const JudgeOptions options{.bounds = &bounds};
  EXPECT_TRUE(judged(test, right, options).passed());
  for (const double wrong : {kNan, kInfinity, 0x1p100, 1024.0}) {
    EXPECT_TRUE(judged(test, overwritten(right, 0, 11, wrong), options).failed()) << wrong;
    EXPECT_TRUE(judged(test, overwritten(right, 77, 999, wrong), options).failed()) << wrong;
  }
  for (const double factor : {0, -1})
    EXPECT_TRUE(judged(test, multiplied(right, factor), options).failed()) << factor;
}

TEST(Evidence, NoTensorIsTooLargeForTheSpread) {
  const TestCase test = transformer(Fp32, 1800, 8, 1);
  const Numbers right = executors_result(test);
  StoredBounds bounds;
  const Assessment pass = judged(test, multiplied(right, 1 + 2e-7), {.bounds = &bounds});
  EXPECT_TRUE(pass.passed());
  EXPECT_EQ(pass.tier, Tier::Spread);
  EXPECT_TRUE(judged(test, multiplied(right, 1.001), {.bounds = &bounds}).failed());
}

TEST(Evidence, ABoundAsLargeAsTheResultProvesNothing) {
  // With the larger data the terms' sizes add up past FP16, and there is no bound at all.
  for (const double most : {1, 64}) {
    const TestCase test = long_fp16_product(most);
    const Numbers right = executors_result(test);
    EXPECT_TRUE(judged(test, right).passed());
    for (const double factor : {0, -1})
      EXPECT_TRUE(judged(test, multiplied(right, factor)).undecided()) << most << " " << factor;
  }
}

TEST(Evidence, IsAskedOfAnOperatorThatIsObservedToo) {
  const TestCase test = long_fp16_product();
  const Block& block = test.graph.main();
  const Device device;
  const OpView view{test.graph, block, block.operators.back(), device};
  const Tensor zero = list(Fp16, {0});
  const Tensors inputs{test.inputs[0], test.inputs[1], zero, zero};
  const auto with_factor = [&](double factor) {
    Tensors outputs = scaled_outputs(test, factor);
    return judge_operator(view, {Op::Matmul, view.attrs(), inputs, outputs}, test);
  };
  EXPECT_TRUE(with_factor(1).passed());
  EXPECT_TRUE(with_factor(0).undecided());
}

TEST(Evidence, ExportedRangesNeverHoldADeadBoardsZeros) {
  const Tensor zero = list(Fp16, {0});
  TestCase deep = long_fp16_product();
  for (int layer = 0; layer < 3; ++layer)
    deep =
        then(then(deep, Op::Tanh), Op::Matmul, {drawn_reals(Fp16, {1, 16, 16}, 0.5), zero, zero});
  for (const TestCase& test : {long_fp16_product(), deep}) {
    const oracle::Ranges ranges = allowed_outputs(test, {}).value()[0];
    const Numbers right = executors_result(test);
    size_t with_zero = 0;
    for (size_t i = 0; i < right.size(); ++i) {
      EXPECT_TRUE(ranges[i].is_finite() && ranges[i].contains(right[i])) << i;
      with_zero += ranges[i].contains(0) ? 1 : 0;
    }
    EXPECT_LT(with_zero, right.size() / 4);
  }
  EXPECT_FALSE(allowed_outputs(long_fp16_product(64), {}));
}

TEST(Evidence, NoElementMaySpendAnErrorThatItsRowShares) {
  LayerStack layers(Fp16, {1, 12, 16});
  const TestCase test = layers.ending_in(layers.norm(layers.input()));
  Numbers result = executors_result(test);
  EXPECT_TRUE(judged(test, multiplied(result, 1.002)).passed());
  for (double& value : result) value = round_to(Bf16, value);
  EXPECT_FALSE(judged(test, result).passed());
}

TEST(Evidence, WinogradsConvolutionDoesNotFail) {
  const Tensor zero = list(Fp16, {0});
  const TestCase convolution = one_operator(
      Op::Conv2d,
      {drawn_reals(Fp16, {1, 8, 8, 64}, 2), drawn_reals(Fp16, {8, 3, 3, 64}, 0.07, 2),
       drawn_reals(Fp16, {8}, 0.5, 3), zero, zero},
      Fp16, {.stride = {1, 1}, .pad = {1, 1, 1, 1}, .dilation = {1, 1}, .acc_type = Fp32});
  const TestCase test = then(convolution, Op::Clamp, {}, {}, {.min_val = 0, .max_val = 65504});
  const auto compute = [](const OpView& /*view*/, const OpCall& call) {
    Executor().compute(call);
    if (suits_winograd(call)) call.out[0] = winograd_convolution(call);
  };
  const Numbers result = numbers(interpret(test.graph, test.inputs, compute).outputs[0]);
  EXPECT_NE(result, executors_result(test));
  EXPECT_FALSE(judged(test, result).failed());
  EXPECT_TRUE(judged(test, multiplied(result, 0)).failed());
}

TEST(Evidence, NothingFailsThatABoundAllowsBetweenTheEndsOfARange) {
  // The difference is 0, or a little more in a wider type. Beside 0, TANH may be off by 2^-11.
  const TestCase sum = one_operator(Op::Add, {list(Fp16, {1025}), list(Fp16, {0.25})}, Fp16);
  const TestCase near_zero = then(then(sum, Op::Sub, {list(Fp16, {1025})}), Op::Abs);
  EXPECT_FALSE(judged(then(then(near_zero, Op::Tanh), Op::Reverse), {-0x1p-11}).failed());
  // A ULP of 1 reaches two values down.
  const TestCase near_one = one_operator(Op::Add, {list(Fp16, {1}), list(Fp16, {0x1p-13})}, Fp16);
  EXPECT_TRUE(judged(then(near_one, Op::Reciprocal), {1 - 0x1p-10}).passed());
  EXPECT_FALSE(judged(then(then(near_one, Op::Reciprocal), Op::Abs), {1 - 0x1p-10}).failed());
}

TEST(Evidence, AnIntegerNetworkStaysExactBehindATie) {
  // The root is 2, and the sum 2.5. The other element is far from a tie.
  const TestCase roots = one_operator(Op::Rsqrt, {tensor(Fp32, {1, 1, 2}, {0.25, 0.16})}, Fp32);
  const TestCase quantised =
      then(then(roots, Op::Add, {filled(Fp32, {1, 1, 2}, 0.5)}), Op::Cast, {}, Int8);
  const Tensor zero = list(Int8, {0});
  const TestCase test =
      then(quantised, Op::Matmul, {tensor(Int8, {1, 2, 2}, {10, -20, 1, 1}), zero, zero}, Int32);
  EXPECT_TRUE(judged(test, {23, -37}).passed());
  EXPECT_TRUE(judged(test, {33, -57}).passed());
  EXPECT_TRUE(judged(test, {24, -37}).failed());
  EXPECT_TRUE(contains(judged(test, {23, -57}).reason, "wrong in all 2 ways"));
}

TEST(WhatWasShown, AFailureNamesOnlyAnOperatorWhoseOperandsAreKnown) {
  const TestCase difference = one_operator(Op::Sub, {list(Int32, {1}), list(Int32, {4})}, Int32);
  EXPECT_EQ(to_string(judged(difference, {3}).cause.subject), "SUB i32");
  const Assessment later = judged(then(difference, Op::BitwiseNot), {~3});
  EXPECT_TRUE(later.failed() && later.cause.subject.empty());
  EXPECT_TRUE(contains(later.reason, "earlier operator"));
}

TEST(WhatWasShown, TheLargestErrorIsAnOutputs) {
  const Tensor x = list(Fp32, {30001.3, 31007.7});
  const TestCase square = product_of(x, x);
  const auto largest = [](const TestCase& test) {
    return assess(test, *built_ins()[1]).largest_error.value().absolute;
  };
  EXPECT_GT(largest(square), 1);
  EXPECT_EQ(largest(then(square, Op::Reverse)), largest(square));
  EXPECT_LT(largest(then(square, Op::Rsqrt)), 1e-10);
}

TEST(WhatWasShown, APassSaysHowLargeAnErrorWouldHaveBeenCaught) {
  const TestCase test = transformer(Fp32, 4, 16, 2);
  const Numbers right = executors_result(test);
  const double caught = judged(test, multiplied(right, 1 + 1e-6)).largest_error.value().caught;
  EXPECT_TRUE(judged(test, multiplied(right, 1 + caught / 2)).passed()) << caught;
  EXPECT_FALSE(judged(test, multiplied(right, 1 + caught * 2)).passed()) << caught;
}

TEST(WhatWasShown, NoLayerOfAPassIsOutsideItsBound) {
  // A compiler that fuses the two keeps the reciprocal wider.
  const Tensor x = drawn_reals(Fp32, {64}, 2);
  const Tensor y = drawn_reals(Fp32, {64}, 2, 2);
  const TestCase inverse = one_operator(Op::Reciprocal, {y}, Fp32);
  const TestCase test = then(inverse, Op::Mul, {x});
  Tensor quotient = x.clone();
  for (int64_t i = 0; i < x.size(); ++i) quotient.set_number(i, x.number(i) / y.number(i));
  const Results results{{inverse.graph.main().outputs[0], scaled_outputs(inverse, 1)[0]},
                        {test.graph.main().outputs[0], quotient}};
  const Assessment pass = verify_results(test, results, {}, {.layers = true});
  EXPECT_TRUE(pass.passed());
  EXPECT_FALSE(pass.layers.at(0).has_other_operands);
  EXPECT_TRUE(pass.layers.at(1).within_bound && pass.layers[1].has_other_operands);
}

}  // namespace
}  // namespace tosavec::testing
