#include <algorithm>
#include <cmath>
#include <numeric>

#include "support.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/generator/cases.h"
#include "tosavec/generator/data/made_inputs.h"
#include "tosavec/generator/draft/pairwise.h"
#include "tosavec/generator/frameworks/frameworks.h"
#include "tosavec/generator/spaces/spaces.h"
#include "tosavec/generator/suite/coverage.h"
#include "tosavec/generator/suite/plan.h"
#include "tosavec/harness/judge/compare.h"

namespace tosavec::testing {
namespace {

std::vector<std::string> planned_names(const SuiteOptions& options) {
  std::vector<std::string> names;
  for (size_t part = 0; part < kSuiteParts; ++part) {
    for (const PlannedTest& test : plan_part(part, options)) names.push_back(test.name);
  }
  return names;
}

class SmokeSuite : public ::testing::TestWithParam<const char*> {};

TEST_P(SmokeSuite, SurvivesItsFilesPassesEverywhereAndCoversTheVersion) {
  const Version version = parse_version(GetParam());
  Coverage coverage;
  for (const std::string& name : planned_names({version, SuiteSize::Smoke})) {
    TestCase test = generate_case(name, {version, kLevel8K, 7}).test;
    const std::string text = serialize_graph(test.graph, Encoding::Text);
    test.graph = parse_graph(text, Encoding::Text);
    ASSERT_EQ(serialize_graph(test.graph, Encoding::Text), text) << name;
    for (const auto& implementation : built_ins()) {
      const Assessment assessment = assess(test, *implementation);
      ASSERT_TRUE(assessment.passed())
          << name << " on " << implementation->name() << ": " << assessment.reason;
      ASSERT_EQ(assessment.verdict.rule, test.expected.rule) << name;
      coverage.add(test, {}, assessment.verdict);
    }
  }
  for (const Coverage::Item& item : coverage.items(version.release())) {
    // Of the draft's rows it has every pair of types. EveryRowOfTheDraft has all.
    if (item.kind == "type row" ? version.draft : item.kind != "ERROR_IF") continue;
    EXPECT_EQ(item.reached, item.impossible.empty()) << info(item.op).name << " " << item.name;
  }
}

INSTANTIATE_TEST_SUITE_P(Versions, SmokeSuite,
                         ::testing::Values("0.40", "0.41", "0.50", "0.60", "0.70", "0.80", "1.0",
                                           "1.1"));

TEST(EveryRowOfTheDraft, IsInTheConformanceSuiteAndAgreesWithTheOracle) {
  const SuiteOptions options{.version = kDraftVersion, .filter = {.kinds = {TestKind::Positive}}};
  Coverage coverage;
  for (size_t part = 0; part < kSuiteParts; ++part) {
    for (const PlannedTest& planned : plan_part(part, options)) {
      if (!planned.first_of_row) continue;
      const TestCase test = generate_case(planned.name, {kDraftVersion}).test;
      expect_agreement(test);
      // Bits that no file can hold would give other results than the stored ones.
      for (const Tensor& input : test.inputs) {
        const DType type = value_type(input.type());
        const bool has_spare_bits = type == DType::Bool || (is_float(type) && info(type).bits < 8);
        const uint64_t patterns = type == DType::Bool ? 2 : 1U << (info(type).bits % 8);
        for (int64_t i = 0; has_spare_bits && i < input.size(); ++i)
          ASSERT_LT(input.bits(i) & 0xFF, patterns) << planned.name;
      }
      coverage.add(test, {}, {});
    }
  }
  for (const Coverage::Item& item : coverage.items(kDraft)) {
    EXPECT_TRUE(item.kind != "type row" || item.reached == item.impossible.empty())
        << info(item.op).name << " " << item.name;
  }
}

TEST(Names, RebuildTheCaseThatWasDrawn) {
  for (const OperatorInfo& entry : all_operators()) {
    Random random(3, entry.name);
    for (int i = 0; i < 50; ++i) {
      Version version = entry.releases.contain(kRelease1) ? Version{} : Version{0, 80};
      if (entry.releases.contain(kDraft) && (i % 2 == 0 || entry.releases.first == kDraft))
        version = kDraftVersion;
      RandomChoices choices(random, false);
      Draft drawn({entry.op, version}, choices);
      spaces::describe(drawn);
      const std::string name = to_string(drawn.name());
      Draft named(parse_case_name(name), version, kLevel8K);
      spaces::describe(named);
      named.check_all_words_taken();
      ASSERT_EQ(to_string(named.name()), name);
      const auto bytes = [](Draft& draft) {
        Random data(0);
        return serialize_graph(draft.make(data).graph, Encoding::Binary);
      };
      const auto expected = bytes(drawn);
      ASSERT_TRUE(bytes(named) == expected) << name;
    }
  }
}

TEST(Names, InUpstreamsFormGiveUpstreamsLayout) {
  const GeneratedCase made =
      generate_case("depthwise_conv2d_1x1_1x5x6x4_i16xi8_acci48_st11_pad9990_dilat71", {{0, 50}});
  EXPECT_EQ(made.folder, "operators/tensor/depthwise_conv2d_1x1");
  const Block& block = made.test.graph.main();
  EXPECT_EQ(block.operators.back().attributes.pad, (Ints{9, 9, 9, 0}));
  EXPECT_EQ(block.values[1].name, "const-1");
  EXPECT_EQ(block.find_value("result-0")->shape, (Shape{1, 23, 15, 8}));
}

TEST(Names, ThatDescribeNothingAreRefused) {
  const auto refusal = [](const char* name) { return error_of([&] { generate_case(name, {}); }); };
  EXPECT_TRUE(contains(refusal("add_3_i8"), "no ADD of these types"));
  EXPECT_TRUE(contains(refusal("add_3_i32_st11"), "no parameter 'st11'"));
  EXPECT_TRUE(contains(refusal("conv2d_1x1_3_f32xf32"), "rank 1"));
  EXPECT_TRUE(contains(refusal("reverse_3_i8_axis4"), "AxisLargerRank"));
  EXPECT_TRUE(contains(refusal("add_ERRORIF_PadSmallerZero_3_i32"), "can break PadSmallerZero"));
}

TEST(Plans, AFilterOnlyLeavesTestsOut) {
  SuiteOptions options{.filter = {.ops = {Op::Mul}}};
  const std::vector<std::string> all = planned_names(options);
  options.filter.dtypes = {DType::Bf16};
  options.filter.kinds = {TestKind::Positive};
  const std::vector<std::string> some = planned_names(options);
  EXPECT_TRUE(!some.empty() && some.size() < all.size());
  for (const std::string& name : some)
    EXPECT_TRUE(contains(name, "bf16") && std::ranges::count(all, name) == 1);
  options.filter.features = feature::kProfiles;
  EXPECT_TRUE(planned_names(options).empty());
}

TEST(Plans, StayWithinADevicesLimitsAndReachThem) {
  SuiteOptions options{
      .filter = {.ops = {Op::MaxPool2d}, .kinds = {TestKind::Positive, TestKind::Level}}};
  options.limits.level.max_kernel = 3;
  options.limits.level.max_stride = 2;
  options.limits.max_dimension = 16;
  std::set<int64_t> kernels;
  for (const std::string& name : planned_names(options)) {
    if (name.find("UNPREDICTABLE") != std::string::npos) continue;
    const TestCase test = generate_case(name, {}).test;
    EXPECT_TRUE(built_ins()[0]->run(test, {{options.limits.level}}).verdict.valid() &&
                options.limits.allow_sizes_of(test.graph))
        << name;
    for (const Operator& node : test.graph.main().operators)
      kernels.insert(node.attributes.kernel.begin(), node.attributes.kernel.end());
  }
  EXPECT_EQ(kernels, (std::set<int64_t>{1, 2, 3}));
}

TEST(Pairwise, CoversEveryPairWithFarFewerCasesThanAll) {
  const std::vector<size_t> counts{9, 3, 16, 2, 5, 3, 7};
  std::vector<size_t> drawn(counts.size());
  std::set<std::array<size_t, 4>> pairs;
  int cases = 0;
  const auto draw = [&](Choices& choices) {
    for (size_t i = 0; i < counts.size(); ++i)
      drawn[i] = choices.choose(std::to_string(i), counts[i]);
    return true;
  };
  cover_pairs(Random(0), draw, [&] {
    for (size_t a = 0; a < counts.size(); ++a) {
      for (size_t b = 0; b < a; ++b) pairs.insert({a, drawn[a], b, drawn[b]});
    }
    return ++cases > 0;
  });
  const size_t options = std::reduce(counts.begin(), counts.end());
  EXPECT_EQ(pairs.size(), (options * options - std::inner_product(counts.begin(), counts.end(),
                                                                  counts.begin(), size_t{0})) /
                              2);
  EXPECT_LT(cases, 2 * 9 * 16);
}

TEST(Data, TheFirstDotProductSetHasOnlyZeroProducts) {
  const TestCase test = generate_case("matmul_1x1x40_f32_outf32_w1_s0", {}).test;
  EXPECT_EQ(numbers(test.expected_outputs[0]), Numbers{0});
  for (int64_t i = 0; i < 40; ++i)
    EXPECT_NE(test.inputs[0].number(i) == 0, test.inputs[1].number(i) == 0);
}

TEST(Data, AnAveragePoolsLeadingTermIsInTheFirstChannelAlone) {
  const Numbers input = numbers(
      generate_case("avg_pool2d_1x1x2x2_f32_accf32_st11_kern12_pad0000_s2", {}).test.inputs[0]);
  EXPECT_EQ(input[0], 1);
  EXPECT_EQ(std::ranges::count(input, 1), 1);
}

TEST(Data, ABooleanThatIsCastToARealIsZeroOrOne) {
  const TestCase test = generate_case("cast_99_b_outf32", {kDraftVersion}).test;
  const Numbers results = numbers(test.expected_outputs[0]);
  EXPECT_EQ(std::set(results.begin(), results.end()), (std::set{0.0, 1.0}));
}

TEST(Data, Int4ExcludesMinusEight) {
  for (const char* name : {"const_500_i4", "const_500_i4_is"}) {
    const Numbers values = numbers(generate_case(name, {}).test.expected_outputs[0]);
    EXPECT_EQ(std::ranges::min(values), -7);
    EXPECT_EQ(std::ranges::max(values), 7);
  }
}

TEST(Data, NoProductOverflowsItsRounding) {
  const TestCase test = generate_case("mul_2000_i32_shift63_is", {}).test;
  EXPECT_EQ(numbers(test.expected_outputs[0]), Numbers(2000, 0));
}

/// The chain's results, as reals, are within `steps` of the function's.
void expect_approximates(
    const std::string& name, double steps,
    const std::function<double(std::span<const double> row, size_t i)>& function) {
  Random random(1, name);
  frameworks::FrameworkCase test = frameworks::make_case(name, {0, 70}, random);
  test.inputs = take_inputs(test.graph);
  const Outcome outcome = built_ins()[0]->run(test, {});
  ASSERT_TRUE(outcome.verdict.valid()) << to_string(outcome.verdict);
  Numbers reals = numbers(test.inputs[0]);
  for (double& value : reals)
    value = (value - static_cast<double>(test.input_quantization.zero_point)) *
            test.input_quantization.scale;
  const Tensor& results = outcome.outputs[0];
  const int64_t width = results.shape().back();
  const IntegerRange range = integer_range(results.type());
  for (int64_t i = 0; i < results.size(); ++i) {
    const double exact = function(std::span(reals).subspan(i - i % width, width), i % width) /
                             test.output_quantization.scale +
                         static_cast<double>(test.output_quantization.zero_point);
    ASSERT_NEAR(results.number(i),
                std::clamp(exact, static_cast<double>(range.min), static_cast<double>(range.max)),
                steps)
        << name;
  }
}

TEST(Frameworks, ChainsComputeTheirFunctions) {
  for (const std::string type : {"qi8", "qu8", "qi16"}) {
    const double steps = type == "qi16" ? 4 : 1;
    expect_approximates("logistic_14x19_" + type, steps,
                        [](auto row, size_t i) { return 1 / (1 + std::exp(-row[i])); });
    expect_approximates("tanh_14x19_" + type, steps,
                        [](auto row, size_t i) { return std::tanh(row[i]); });
    expect_approximates("leaky_relu_14x19_" + type, 1,
                        [](auto row, size_t i) { return row[i] < 0 ? 0.2 * row[i] : row[i]; });
    expect_approximates("softmax_14x19_" + type, steps, [](auto row, size_t i) {
      return std::exp(row[i]) /
             std::accumulate(row.begin(), row.end(), 0.0,
                             [](double sum, double x) { return sum + std::exp(x); });
    });
  }
}

}  // namespace
}  // namespace tosavec::testing
