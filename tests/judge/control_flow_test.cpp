// Branches and loops whose conditions hang on rounding.

#include <fmt/core.h>

#include "judging.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/harness/judge/graph/estimate_walk.h"
#include "tosavec/harness/judge/graph/survey.h"

namespace tosavec::testing {
namespace {

using enum DType;

/// `body` has %root, the reciprocal square root of `x`, and %above, whether that is over 2. For an
/// `x` of 0.25 rounding decides.
TestCase after_root_of(double x, const std::string& body) {
  const std::string start = R"(
    !f = tensor<1xf32>
    !i = tensor<1xi32>
    !b = tensor<1xi1>
    module {
      tosa.variable @first : !f
      tosa.variable @second : !f
      func.func @main(%x: !f) -> !i {
        %two = arith.constant dense<2.0> : !f
        %three = arith.constant dense<3.0> : !f
        %zero = arith.constant dense<0> : !i
        %one = arith.constant dense<1> : !i
        %root = tosa.rsqrt %x : (!f) -> !f
        %above = tosa.greater %root, %two : (!f, !f) -> !b
  )";
  return {.graph = MlirFile("test.mlir", start + body + "}}").read(), .inputs = {list(Fp32, {x})}};
}

/// Which of the results from 0 to 4 pass.
Ints allowed_counts(const TestCase& test) {
  Ints counts;
  for (int count = 0; count <= 4; ++count) {
    const Assessment assessment = judged(test, {static_cast<double>(count)});
    EXPECT_TRUE(assessment.passed() || assessment.failed()) << count << ": " << assessment.reason;
    if (assessment.passed()) counts.push_back(count);
  }
  return counts;
}

TEST(OpenConditions, ALoopMayEndOnEitherSideOfATie) {
  const std::string count_to_root = R"(
    %count = tosa.while_loop (%i = %zero) : (!i) -> !i {
      %real = tosa.cast %i : (!i) -> !f
      %more = tosa.greater %root, %real : (!f, !f) -> !b
      tosa.yield %more : !b
    } do {
    ^bb0(%i: !i):
      %next = tosa.add %i, %one : (!i, !i) -> !i
      tosa.yield %next : !i
    }
    return %count : !i)";
  EXPECT_EQ(allowed_counts(after_root_of(0.25, count_to_root)), (Ints{2, 3}));
  EXPECT_EQ(allowed_counts(after_root_of(0.16, count_to_root)), (Ints{3}));
  EXPECT_EQ(allowed_counts(after_root_of(4, count_to_root)), (Ints{1}));
}

/// Writes 3 to @first and gives 1, or else writes 2 to `other` and gives 0.
std::string writing_either(const std::string& other) {
  return R"(
    %same = tosa.cond_if %above : !b -> !i {
      tosa.variable_write @first, %three : !f
      tosa.yield %one : !i
    } else {
      tosa.variable_write @)" +
         other + R"(, %two : !f
      tosa.yield %zero : !i
    })";
}

TEST(OpenConditions, AVariableMayHoldWhatEitherBranchWrote) {
  const std::string read_back = writing_either("first") + R"(
    %held = tosa.variable_read @first : !f
    %whole = tosa.cast %held : (!f) -> !i
    return %whole : !i)";
  EXPECT_EQ(allowed_counts(after_root_of(0.25, read_back)), (Ints{2, 3}));
  EXPECT_EQ(allowed_counts(after_root_of(0.16, read_back)), (Ints{3}));
  EXPECT_EQ(allowed_counts(after_root_of(4, read_back)), (Ints{2}));
  const TestCase uneven = after_root_of(0.25, writing_either("second") + " return %same : !i");
  EXPECT_EQ(allowed_counts(uneven), (Ints{0, 1}));
}

TEST(OpenConditions, SixAreTriedEachWayAndTwelveMoreAreJoined) {
  const auto counting = [](int conditions) {
    std::string body = "%count0 = tosa.identity %zero : (!i) -> !i";
    for (int i = 0; i < conditions; ++i) {
      body += fmt::format(R"(
        %above{1} = tosa.greater %root, %two : (!f, !f) -> !b
        %count{1} = tosa.cond_if %above{1} : !b -> !i {{
          %next = tosa.add %count{0}, %one : (!i, !i) -> !i
          tosa.yield %next : !i
        }} else {{
          tosa.yield %count{0} : !i
        }})",
                          i, i + 1);
    }
    return after_root_of(0.25, body + fmt::format(" return %count{} : !i", conditions));
  };
  EXPECT_TRUE(judged(counting(18), {99}).failed());
  EXPECT_TRUE(judged(counting(19), {99}).undecided());
}

TEST(OpenConditions, WhatFollowsABranchIsJudgedOnTheWayThatWasTaken) {
  const std::string doubled = writing_either("first") + R"(
    %twice = tosa.add %same, %same : (!i, !i) -> !i
    return %twice : !i)";
  EXPECT_EQ(allowed_counts(after_root_of(0.16, doubled)), (Ints{2}));
  EXPECT_EQ(allowed_counts(after_root_of(4, doubled)), (Ints{0}));
}

TEST(OperatorsBehind, StopAtWhatIsKnown) {
  TestCase test = one_operator(Op::Abs, {list(Int32, {1})}, Int32);
  for (int i = 0; i < 3; ++i) test = then(test, Op::Abs);
  const Block& block = test.graph.main();
  const auto made_by = [&](size_t index) { return block.operators[index].outputs; };
  EXPECT_EQ(operators_behind(block, made_by(2), {}), (std::vector{true, true, true, false}));
  EXPECT_EQ(operators_behind(block, made_by(3), made_by(1)),
            (std::vector{false, false, true, true}));
}

}  // namespace
}  // namespace tosavec::testing
