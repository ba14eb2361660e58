// Graphs of several operators, judged from their outputs.

#include <cmath>

#include "float_graphs.h"
#include "judging.h"
#include "tosavec/core/context.h"
#include "tosavec/generator/cases.h"
#include "variants.h"

namespace tosavec::testing {
namespace {

using enum DType;

Assessment judged_outputs(const TestCase& test, const Tensors& outputs) {
  return verify_results(test, results_of(test.graph, outputs), {});
}

TestCase sum_of(DType type, const Numbers& a, const Numbers& b) {
  return one_operator(Op::Add, {list(type, a), list(type, b)}, type);
}

TEST(WholeGraphs, EachCopyOfAResultIsJudged) {
  TestCase test = then(sum_of(Fp32, {1}, {2}), Op::Identity);
  const ValueId first_copy = test.graph.main().outputs[0];
  test = then(test, Op::Identity);
  test.graph.main().outputs.push_back(first_copy);
  const Tensor right = list(Fp32, {3});
  const Tensor wrong = list(Fp32, {4});
  EXPECT_TRUE(judged_outputs(test, {right, right.clone()}).passed());
  EXPECT_TRUE(judged_outputs(test, {right, wrong}).failed());
  EXPECT_TRUE(judged_outputs(test, {wrong, right}).failed());
}

TEST(WholeGraphs, ProgressCountsTheOperatorsThatAreDone) {
  const TestCase test = then(sum_of(Fp32, {1}, {2}), Op::Abs);
  std::vector<size_t> reported;
  Context context;
  context.operator_progress = [&](size_t done, size_t total) {
    EXPECT_EQ(total, 2);
    reported.push_back(done);
  };
  run_in_context(context, [&] { EXPECT_TRUE(judged(test, {3}).passed()); });
  EXPECT_EQ(reported, (std::vector<size_t>{0, 1}));
}

TEST(WholeGraphs, ConformingResultsPassAndFaultsFail) {
  int64_t results = 0;
  int64_t undecided = 0;
  int64_t faults = 0;
  int64_t caught = 0;
  for (int i = 0; i < 60; ++i) {
    Random random(i);
    const TestCase test = i % 2 == 0 ? draw_network(random) : draw_wild_graph(random);
    for (const Variant& variant : conforming_variants()) {
      const Tensors outputs = variant.outputs(test, random);
      if (outputs.empty()) continue;
      const Assessment assessment = judged_outputs(test, outputs);
      EXPECT_FALSE(assessment.failed()) << i << ", " << variant.name << ": " << assessment.reason;
      ++results;
      undecided += assessment.undecided() ? 1 : 0;
    }
    const Tensors spoiled =
        faulty_variants()[i / 2 % faulty_variants().size()].outputs(test, random);
    faults += spoiled.empty() ? 0 : 1;
    caught += !spoiled.empty() && judged_outputs(test, spoiled).failed() ? 1 : 0;
  }
  EXPECT_GT(results, 340);
  EXPECT_LT(undecided, results / 20);
  EXPECT_GT(caught, faults * 8 / 10);
}

TEST(WholeGraphs, NoRoundingTakesASumAndATanhToNan) {
  const TestCase test = then(sum_of(Fp32, {0.1, 2}, {0.2, -1}), Op::Tanh);
  EXPECT_TRUE(judged(test, {std::tanh(0.3), std::tanh(1)}).passed());
  for (const double wrong : {std::nan(""), -1000 * std::tanh(1), 0.0, std::tanh(1) * (1 + 1e-5)}) {
    const Assessment assessment = judged(test, {std::tanh(0.3), wrong});
    EXPECT_TRUE(assessment.failed());
    EXPECT_EQ(assessment.tier, Tier::Enclosure);
    EXPECT_EQ(assessment.errors.wrong, 1);
    EXPECT_TRUE(contains(assessment.reason, "element [1]"));
  }
}

TEST(WholeGraphs, IntermediatesMayBeWider) {
  const TestCase test = then(sum_of(Fp16, {1025}, {0.25}), Op::Sub, {list(Fp16, {1025})});
  EXPECT_TRUE(judged(test, {0}).passed());
  EXPECT_TRUE(judged(test, {0.25}).passed());
  EXPECT_EQ(judged(test, {0.25}).tier, Tier::Spread);
  EXPECT_TRUE(contains(judged(test, {1}).reason,
                       "is 1, expected 0: 2 times as far off as allowed (enclosure"));
  EXPECT_TRUE(contains(judged(test, {-1.5}).reason, "3 times as far off"));

  // Also when they are shown, rounded.
  const ValueId middle = test.graph.main().operators[0].outputs[0];
  const auto with_middle = [&](double shown, double last) {
    return verify_results(
        test, {{middle, list(Fp16, {shown})}, {test.graph.main().outputs[0], list(Fp16, {last})}},
        {});
  };
  EXPECT_FALSE(with_middle(1025, 0.25).failed());
  EXPECT_EQ(to_string(with_middle(1025, 0.75).cause.subject), "SUB f16");
  EXPECT_EQ(to_string(with_middle(1026, 1).cause.subject), "ADD f16");

  const TestCase overflowing =
      then(product_of(list(Fp16, {1000}), list(Fp16, {1000})), Op::Mul, {list(Fp16, {0x1p-10})});
  EXPECT_TRUE(judged(overflowing, {kInfinity}).passed());
  EXPECT_TRUE(judged(overflowing, {976.5}).passed());
  EXPECT_TRUE(judged(overflowing, {900}).failed());
}

TEST(WholeGraphs, SubnormalsMayBeFlushedAndZerosHaveEitherSign) {
  const TestCase greater =
      one_operator(Op::Greater, {list(Fp32, {0x1p-130, 1}), list(Fp32, {0, 0})}, Bool);
  const TestCase chosen =
      then(greater, Op::Select, {list(Fp32, {1, 1}), list(Fp32, {-1, -1})}, Fp32);
  EXPECT_TRUE(judged(chosen, {1, 1}).passed());
  EXPECT_TRUE(judged(chosen, {-1, 1}).passed());
  EXPECT_TRUE(judged(chosen, {1, -1}).failed());

  const TestCase larger = one_operator(Op::Maximum, {list(Fp32, {0}), list(Fp32, {-0.0})}, Fp32);
  EXPECT_FALSE(judged(then(larger, Op::Reciprocal), {-kInfinity}).failed());
  const TestCase absolute = one_operator(Op::Abs, {list(Fp32, {-0.0})}, Fp32);
  EXPECT_TRUE(judged(then(absolute, Op::Reciprocal), {-kInfinity}).failed());
}

TEST(WholeGraphs, ANearTieMayGoEitherWayAndNoOtherMay) {
  const TestCase roots = one_operator(Op::Rsqrt, {list(Fp32, {0.25, 0.16})}, Fp32);
  const TestCase halves = then(then(roots, Op::Add, {list(Fp32, {0.5, 0.5})}), Op::Cast, {}, Int8);
  EXPECT_TRUE(judged(halves, {2, 3}).passed());
  EXPECT_TRUE(judged(halves, {3, 3}).passed());
  EXPECT_TRUE(judged(halves, {2, 2}).failed());
  const TestCase total = then(then(halves, Op::Cast, {}, Int32), Op::ReduceSum);
  EXPECT_TRUE(judged(total, {6}).passed());
  EXPECT_TRUE(judged(total, {7}).failed());
}

/// Each layer's sums keep their inputs' size, while their magnitudes grow sixfold.
TestCase deep_network(DType type, int layers) {
  constexpr int64_t kWidth = 64;
  Random random(1);
  const auto drawn = [&](int64_t rows, double most) {
    Tensor matrix(type, {1, rows, kWidth});
    fill::reals(-most, most)(matrix, random);
    return matrix;
  };
  const Tensor zero = list(type, {0});
  const double most = std::sqrt(3.0 / kWidth);
  TestCase test = one_operator(Op::Matmul, {drawn(2, 1), drawn(kWidth, most), zero, zero}, type);
  for (int layer = 1; layer < layers; ++layer)
    test = then(test, Op::Matmul, {drawn(kWidth, most), zero, zero});
  return test;
}

TEST(WholeGraphs, TheSpreadDecidesWhereTheEnclosureHasGrownUseless) {
  const TestCase test = deep_network(Fp32, 12);
  const Assessment right = judged_outputs(test, scaled_outputs(test, 1));
  EXPECT_TRUE(right.passed());
  EXPECT_GT(right.largest_error.value().absolute, 0);
  EXPECT_LT(right.largest_error.value().absolute, 1e-5);
  EXPECT_TRUE(judged_outputs(test, scaled_outputs(test, 1 + 4e-6)).passed());
  const Assessment wrong = judged_outputs(test, scaled_outputs(test, 1 + 4e-4));
  EXPECT_TRUE(wrong.failed());
  EXPECT_EQ(wrong.tier, Tier::Spread);
  EXPECT_TRUE(contains(wrong.reason, "statistical"));
  EXPECT_EQ(wrong.wrong_value, test.graph.main().outputs[0]);
}

TEST(WholeGraphs, AResultThatOnlyWideBoundsExcuseIsUndecided) {
  Numbers angles;
  for (int i = 0; i < 20; ++i) angles.push_back(2050 + 38 * i);
  const TestCase test = then(then(sum_of(Fp16, angles, Numbers(20, 0.75)), Op::Sin), Op::Abs);
  const Numbers right = numbers(scaled_outputs(test, 1)[0]);
  const auto with_wrong = [&](int count) {
    Numbers values = right;
    std::fill_n(values.begin(), count, 5);
    return judged(test, values);
  };
  EXPECT_TRUE(with_wrong(0).passed());
  EXPECT_TRUE(with_wrong(1).undecided());
  EXPECT_EQ(with_wrong(1).status, Assessment::Status::Skip);
  EXPECT_TRUE(contains(with_wrong(1).reason, "element [0] is 5"));
  EXPECT_TRUE(judged_outputs(test, scaled_outputs(test, 1.1)).undecided());

  // Here careful runs agree, and only the sine's bound is wide.
  const TestCase small = then(then(sum_of(Fp16, {1.5}, {0.01}), Op::Sin), Op::Abs);
  EXPECT_TRUE(judged_outputs(small, scaled_outputs(small, 1.025)).passed());
  EXPECT_TRUE(judged_outputs(small, scaled_outputs(small, 1.04)).undecided());
}

TEST(WholeGraphs, ANarrowEnclosureNeedsNoSpread) {
  // The bound of an exponential is 3 + 2 * x parts in 2^23 on each side.
  const TestCase test = then(one_operator(Op::Exp, {list(Fp32, {80})}, Fp32), Op::Abs);
  EXPECT_EQ(judged(test, {std::exp(80) * (1 + 0x1p-21)}).tier, Tier::Enclosure);
}

TEST(WholeGraphs, NoResultIsWrongWhereRoundingMayFailARequire) {
  const TestCase near_zero =
      then(one_operator(Op::Rsqrt, {list(Fp32, {0.25})}, Fp32), Op::Sub, {list(Fp32, {2})});
  const auto logarithm = [&](double offset) {
    const TestCase moved = then(then(near_zero, Op::Add, {list(Fp32, {offset})}), Op::Log);
    return then(then(then(moved, Op::Cast, {}, Int8), Op::Cast, {}, Fp32), Op::Abs);
  };
  EXPECT_TRUE(judged(logarithm(0), {-5}).undecided());
  EXPECT_TRUE(judged(logarithm(1), {-5}).failed());
}

TEST(WholeGraphs, BothBranchesCountWhereAConditionHangsOnRounding) {
  const auto branching = [](double threshold) {
    TestCase test = generate_case("cond_if_binary_1_f32_cond1", {}).test;
    test.inputs = {filled(Fp32, {}, 0.25), list(Fp32, {5}), list(Fp32, {3})};
    Block& block = test.graph.main();
    const ValueId condition = block.inputs[0];
    const ValueId root = block.add_value({"root", Fp32, {}});
    block.inputs[0] = block.add_value({"x", Fp32, {}});
    block.operators.push_back({Op::Rsqrt, {}, {block.inputs[0]}, {root}});
    const ValueId limit = block.add_constant("limit", filled(Fp32, {}, threshold));
    block.operators.push_back({Op::Greater, {}, {root, limit}, {condition}});
    return test;
  };
  EXPECT_TRUE(judged(branching(2), {8}).passed());
  EXPECT_TRUE(judged(branching(2), {2}).passed());
  EXPECT_TRUE(judged(branching(2), {9}).failed());
  EXPECT_TRUE(judged(branching(1), {8}).passed());
  EXPECT_TRUE(judged(branching(1), {2}).failed());
}

TEST(WholeGraphs, GarbageFromALoopIsAWrongResult) {
  const TestCase test = generate_case("while_loop_0_i32_iter3", {}).test;
  for (size_t output = 0; output < test.expected_outputs.size(); ++output) {
    Tensors outputs = test.expected_outputs;
    outputs[output] = filled(Int32, outputs[output].shape(), INT32_MAX);
    EXPECT_TRUE(judged_outputs(test, outputs).failed()) << output;
  }
  EXPECT_TRUE(judged_outputs(test, test.expected_outputs).passed());
}

TEST(WholeGraphs, AGarbageIntermediateIsAWrongResultAndNotAFailingRequire) {
  const TestCase test = then(sum_of(Int32, {1}, {2}), Op::Add, {list(Int32, {5})});
  const ValueId middle = test.graph.main().operators[0].outputs[0];
  const Results results{{middle, list(Int32, {INT32_MAX})},
                        {test.graph.main().outputs[0], list(Int32, {8})}};
  EXPECT_EQ(verify_results(test, results, {}).wrong_value, middle);
  EXPECT_TRUE(verify_results(test, results, {}).failed());
}

TEST(Tolerance, TakesThePlaceOfTheSpecificationsRules) {
  const TestCase test = then(sum_of(Fp32, {96, 0}, {4, 0}), Op::Abs);
  const auto passes = [&](const Numbers& values, double absolute, double relative) {
    return judged(test, values, {.tolerance = Tolerance{absolute, relative}}).passed();
  };
  EXPECT_TRUE(passes({101.5, -0.5}, 0.5, 0.01));
  EXPECT_FALSE(passes({101.6, 0}, 0.5, 0.01));
  EXPECT_FALSE(passes({100, 0.6}, 0.5, 0.01));
  EXPECT_FALSE(passes({100, NAN}, 1e9, 1));
  EXPECT_TRUE(passes({100, 0}, 0, 0));

  const TestCase sine = one_operator(Op::Sin, {list(Fp32, {1})}, Fp32);
  EXPECT_TRUE(judged(sine, {0.8415}).passed());
  EXPECT_EQ(judged(sine, {0.8415}, {.tolerance = Tolerance{1e-6, 0}}).tier, Tier::Tolerance);
  EXPECT_TRUE(judged(sine, {0.8415}, {.tolerance = Tolerance{1e-6, 0}}).failed());
  EXPECT_TRUE(judged(sine, {std::sin(1)}, {.tolerance = Tolerance{0, 0}}).passed());
  EXPECT_TRUE(judged(sum_of(Int32, {1}, {2}), {4}, {.tolerance = Tolerance{1, 0}}).passed());
  EXPECT_TRUE(judged(then(sum_of(Fp16, {1025}, {0.25}), Op::Sub, {list(Fp16, {1025})}), {0},
                     {.tolerance = Tolerance{}})
                  .passed());
}

TEST(Tolerance, CountsUnsignedResultsAsUnsigned) {
  const TestCase test = one_operator(Op::Rescale,
                                     {list(Int16, {127}), list(Int16, {0x1p14}), list(Int8, {14}),
                                      list(Int16, {0}), list(Int8, {0})},
                                     Int8, {.output_unsigned = true});
  const JudgeOptions within_one{.tolerance = Tolerance{1, 0}};
  EXPECT_TRUE(judged(test, {128 - 256}, within_one).passed());
  EXPECT_TRUE(contains(judged(test, {129 - 256}, within_one).reason, "is 129, expected 127"));
}

TEST(Tolerance, NeverLetsANumberPassForInfinity) {
  const TestCase test = one_operator(Op::Abs, {list(Fp32, {kInfinity, 1})}, Fp32);
  const JudgeOptions loose{.tolerance = Tolerance{1, 1}};
  EXPECT_TRUE(judged(test, {kInfinity, 3}, loose).passed());
  EXPECT_TRUE(contains(judged(test, {1, 9}, loose).reason, "is 1, expected inf (tolerance)"));
  EXPECT_EQ(judged(test, {1, 9}, loose).errors.wrong, 2);
}

TEST(Layers, GiveEachOperatorsErrorAgainstItsBound) {
  const TestCase test = then(one_operator(Op::Rsqrt, {list(Fp32, {0.25, 1})}, Fp32), Op::Abs);
  const ValueId middle = test.graph.main().operators[0].outputs[0];
  const Tensor roots = list(Fp32, {2 + 0x1p-22, 1});
  const Assessment assessment = verify_results(
      test, {{middle, roots}, {test.graph.main().outputs[0], roots}}, {}, {.layers = true});
  ASSERT_EQ(assessment.layers.size(), 2);
  const Layer& first = assessment.layers[0];
  EXPECT_TRUE(first.measured && first.within_bound && !first.exact);
  EXPECT_EQ(first.largest_error, 0x1p-22);
  EXPECT_EQ(first.share_of_bound, 0.5);
  EXPECT_NEAR(first.signal_to_noise.value(), 10 * std::log10(5 / 0x1p-44), 1e-9);
  EXPECT_TRUE(assessment.layers[1].exact && !assessment.layers[1].signal_to_noise);
  EXPECT_EQ(assessment.largest_error.value().absolute, 0) << "the output itself is exact";
  EXPECT_FALSE(judged(test, {2, 1}, {.layers = true}).layers[0].measured);
  EXPECT_FALSE(judged(test, {3, 1}, {.layers = true}).layers[1].within_bound);
}

}  // namespace
}  // namespace tosavec::testing
