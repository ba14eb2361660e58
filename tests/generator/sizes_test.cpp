// The tests of real sizes, and the faults that they are there to catch.

#include <algorithm>

#include "device_faults.h"
#include "program.h"
#include "tosavec/fuzz/cases/fuzz_input.h"
#include "tosavec/generator/suite/budget.h"
#include "tosavec/harness/judge/verify.h"

namespace tosavec::testing {
namespace {

std::vector<PlannedTest> positive_tests(Op op, SuiteOptions options = {}) {
  options.filter.kinds = {TestKind::Positive};
  narrow_to(options.device, options.limits, options.filter);
  return plan_part(static_cast<size_t>(op), options);
}

std::vector<std::string> names_with(const std::vector<PlannedTest>& tests, const char* part = "") {
  std::vector<std::string> names;
  for (const PlannedTest& test : tests) {
    if (test.name.find(part) != std::string::npos) names.push_back(test.name);
  }
  return names;
}

std::set<int64_t> lengths_of_axis(const std::vector<PlannedTest>& tests, size_t axis) {
  std::set<int64_t> lengths;
  for (const PlannedTest& test : tests) {
    if (test.reach) lengths.insert(parse_case_name(test.name).shape.at(axis));
  }
  return lengths;
}

TEST(RealSizes, EachRowOfADotProductFailsANarrowerAccumulator) {
  int rows = 0;
  for (const Op op : {Op::AvgPool2d, Op::Conv2d, Op::Conv3d, Op::DepthwiseConv2d, Op::Matmul,
                      Op::TransposeConv2d, Op::ReduceSum}) {
    const FaultTrial trial(names_with(positive_tests(op), "_peak"));
    for (const TypeRow* row : case_rows(op, kRelease1)) {
      const DeviceFault fault = narrower_accumulator(op, *row).value();
      EXPECT_TRUE(trial.run(fault).caught_by) << to_string(fault);
      ++rows;
    }
  }
  EXPECT_GT(rows, 50);
}

TEST(RealSizes, CatchDrawnFaultsThatTheSmokeSuiteMisses) {
  const FaultTrial usual(names_with(positive_tests(Op::Matmul)));
  const FaultTrial smoke(names_with(positive_tests(Op::Matmul, {.size = SuiteSize::Smoke})));
  Random random(1);
  int missed_by_smoke = 0;
  for (int tried = 0; tried < 20;) {
    const DeviceFault fault = draw_fault(random);
    if (fault.op != Op::Matmul || fault.place.ends_with("2^24 bytes")) continue;
    EXPECT_TRUE(usual.run(fault).caught_by) << to_string(fault);
    missed_by_smoke += smoke.run(fault).caught_by ? 0 : 1;
    ++tried;
  }
  EXPECT_GT(missed_by_smoke, 10);
}

TEST(RealSizes, TheDefaultSuiteHasUnder20000TestsAndTheFullOneHoldsThem) {
  size_t count = 0;
  for (size_t part = 0; part < kSuiteParts; ++part) count += plan_part(part, {}).size();
  EXPECT_LT(count, 20'000);
  for (const Op op : {Op::MaxPool2d, Op::Sub}) {
    const std::vector<std::string> full = names_with(positive_tests(op, {.size = SuiteSize::Full}));
    for (const PlannedTest& test : positive_tests(op))
      EXPECT_EQ(std::ranges::count(full, test.name), 1) << test.name;
  }
}

TEST(RealSizes, MoveToADevicesLimit) {
  for (const Op op : {Op::Conv2d, Op::Add}) {
    const std::vector<PlannedTest> tests =
        positive_tests(op, {.device = {.max_dimension = 10'000, .has_config = true}});
    for (const size_t axis : {1, 2, 3}) EXPECT_EQ(*lengths_of_axis(tests, axis).rbegin(), 10'000);
  }
}

TEST(RealSizes, SurroundADevicesBoundaries) {
  SuiteOptions options;
  options.device.boundaries = {.rows = {100}, .terms = {700}};
  const std::vector<PlannedTest> tests = positive_tests(Op::Matmul, options);
  EXPECT_TRUE(std::ranges::includes(lengths_of_axis(tests, 1), Ints{99, 100, 101, 201, 301}));
  EXPECT_TRUE(std::ranges::includes(lengths_of_axis(tests, 2), Ints{699, 700, 701, 1401}));
  EXPECT_FALSE(names_with(tests, "_1x101x701_").empty());
  EXPECT_TRUE(names_with(positive_tests(Op::Matmul), "_1x101x701_").empty());
}

TEST(RealSizes, ASmallBudgetHasThePeakOfEachIntegerRow) {
  const SuiteOptions options{.filter = {.ops = {Op::Conv2d}, .kinds = {TestKind::Positive}}};
  const std::vector<PlannedTest> tests = plan_budget(options, {.tests = 50});
  const FaultTrial trial(names_with(tests, "_peak"));
  for (const TypeRow* row : case_rows(Op::Conv2d, kRelease1)) {
    if (is_float(row->types[0])) continue;
    EXPECT_TRUE(trial.run(narrower_accumulator(Op::Conv2d, *row).value()).caught_by)
        << to_string(*row);
  }
}

TEST(RealSizes, ABudgetOfMultiplyAddsIsKeptAndSpent) {
  const SuiteOptions options{.filter = {.ops = {Op::Matmul}}};
  int64_t spent = 0;
  for (const PlannedTest& test : plan_budget(options, {.multiply_adds = 2'000'000}))
    spent += std::max<int64_t>(test.multiply_adds, 1000);
  EXPECT_LE(spent, 2'000'000);
  EXPECT_GT(spent, 1'900'000);
}

TEST(RealSizes, ZerosFailASumWhoseBoundIsLargerThanOrdinaryResults) {
  for (const char* name : {"matmul_1x2x900_f16_outf16_w2", "reduce_sum_2x5000_f16_axis1",
                           "resize_2x16x18x1_f8e4m3_modeB_outf8e4m3_sc7x5x2x3_off111x31_bor6x-3"}) {
    const TestCase test = generate_case(name, {kDraftVersion}).test;
    const Tensor& right = test.expected_outputs[0];
    const Tensors zeros{Tensor::zeros(right.type(), right.shape())};
    EXPECT_TRUE(verify_results(test, results_of(test.graph, zeros), {}).failed()) << name;
  }
}

TEST(RealSizes, TheFuzzerDrawsThemUpToItsCap) {
  for (const int64_t cap : {3000, 100'000}) {
    const FuzzScope scope{.ops = {Op::Conv2d, Op::Add, Op::ReduceMax, Op::Resize},
                          .cases = FuzzCases::Operator,
                          .large_odds = 1,
                          .max_elements = cap};
    Random random(1);
    int64_t largest = 0;
    for (int draw = 0; draw < 80; ++draw) {
      const std::string bytes =
          mutate_in_scope("", most_fuzz_input_bytes(cap), scope, random, [](std::span<uint8_t>) {});
      const TestCase test = decode_fuzz_input(bytes, cap).value();
      for (const Value& value : test.graph.main().values)
        largest = std::max(largest, element_count(value.shape));
      EXPECT_NE(Executor().run(test.graph, test.inputs).verdict.kind, Verdict::Kind::Error);
    }
    EXPECT_LE(largest, cap);
    EXPECT_GT(largest, cap / 2);
  }
}

}  // namespace
}  // namespace tosavec::testing
