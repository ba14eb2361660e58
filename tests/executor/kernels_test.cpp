// The executor against the oracle, on every target of this CPU.

#include <cmath>

#include "support.h"
#include "tosavec/core/context.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/fuzz/cases/fuzz_input.h"
#include "tosavec/generator/cases.h"
#include "tosavec/harness/judge/compare.h"

namespace tosavec::testing {
namespace {

TEST(Kernels, UnaryOperatorsAndCastsOnEveryNarrowInput) {
  std::set<Op> swept;
  for (const OperatorInfo& entry : all_operators()) {
    if (entry.family != Family::ElementwiseUnary && entry.family != Family::Activation &&
        entry.op != Op::Cast && entry.op != Op::Table)
      continue;
    for (const TypeRow& row : entry.rows) {
      const DTypeInfo& input = info(row.types[0]);
      // narrow_casts_test.cpp has the draft's.
      if (input.bits > 16 || !row.exists_in(kRelease1)) continue;
      const std::string output =
          entry.op == Op::Cast ? "_out" + std::string(info(row.types[1]).short_name) : "";
      const std::string name = std::string(entry.name) + (input.bits == 8 ? "_256_" : "_65536_") +
                               std::string(input.short_name) + output + "_full";
      const TestCase test = generate_case(name, {}).test;
      std::set<uint64_t> patterns;
      for (int64_t i = 0; i < test.inputs[0].size(); ++i) patterns.insert(test.inputs[0].bits(i));
      // All but the NaNs, which a CAST to an integer must not be given.
      EXPECT_GE(std::ssize(patterns),
                input.type == DType::Bool
                    ? 2
                    : test.inputs[0].size() - (entry.op == Op::Cast ? 2046 : 0) * (input.bits / 16))
          << name;
      expect_agreement(test);
      swept.insert(entry.op);
    }
  }
  for (const Op op : {Op::Abs, Op::Clamp, Op::Cast, Op::Table})
    EXPECT_TRUE(swept.contains(op)) << info(op).name;
}

TEST(Kernels, FunctionsAreWithinOneUlpOnASampleOfFp32) {
  Tensor inputs(DType::Fp32, {20000});
  Random random(5);
  for (int64_t i = 0; i < inputs.size(); ++i)
    i % 2 == 0 ? inputs.set_bits(i, random.next()) : inputs.set_number(i, random.real(-6, 6));
  for (const Op op :
       {Op::Exp, Op::Log, Op::Sin, Op::Cos, Op::Tanh, Op::Sigmoid, Op::Erf, Op::Rsqrt}) {
    const TestCase test = one_operator(op, {inputs}, DType::Fp32);
    expect_agreement(test);
    const Tensor rounded = built_ins()[0]->run(test, {}).outputs[0];
    const Tensor actual = built_ins()[1]->run(test, {}).outputs[0];
    for (int64_t i = 0; i < inputs.size(); ++i) {
      ASSERT_TRUE(std::isnan(rounded.number(i)) ||
                  std::abs(actual.integer(i) - rounded.integer(i)) <= 1)
          << info(op).name << " of " << inputs.number(i);
    }
  }
}

/// Each case is made from the one before by `mutate`. Returns how many of them gave results.
int expect_agreement_on_mutants(
    int count,
    const std::function<std::string(const std::string&, Random&, const MutateBytes&)>& mutate) {
  Random random(1);
  std::string bytes;
  int run = 0;
  for (int i = 0; i < count; ++i) {
    bytes = mutate(bytes, random, [&](std::span<uint8_t> data) {
      data[random.index(data.size())] = static_cast<uint8_t>(random.next());
    });
    std::optional<TestCase> test = decode_fuzz_input(bytes);
    if (!test || test->graph.blocks.size() > 1) continue;
    test->name = "case " + std::to_string(i);
    const Verdict verdict = built_ins()[0]->run(*test, {}).verdict;
    expect_agreement(*test, verdict.kind);
    run += verdict.valid() ? 1 : 0;
  }
  return run;
}

// Up to the last multiplier, the quick form's sum just fits 32 bits.
TEST(Kernels, RescaleAtTheLimitsOfItsQuickForm) {
  const Tensor values = list(DType::Int32, {INT32_MIN, INT32_MIN + 1, -(1 << 30), -3, -2, -1, 0, 1,
                                            2, 3, 1 << 30, INT32_MAX - 1, INT32_MAX});
  const Tensor zero = list(DType::Int32, {0});
  for (const RoundingMode mode : {RoundingMode::Single, RoundingMode::Double}) {
    for (const int shift : {32, 33, 47, 62}) {
      const int last = INT32_MAX - (1 << (shift - 32));
      for (const int multiplier : {0, 1, 1 << 29, 1 << 30, last, last + 1, INT32_MAX}) {
        Attributes attrs;
        attrs.scale32 = true;
        attrs.rounding_mode = mode;
        const Tensors inputs{values, Tensor::of_integers(DType::Int32, {1}, {multiplier}),
                             Tensor::of_integers(DType::Int8, {1}, {shift}), zero, zero};
        expect_agreement(one_operator(Op::Rescale, inputs, DType::Int32, attrs));
      }
    }
  }
}

TEST(Kernels, RandomCasesAndTheirMutants) {
  const auto mutate = [](const std::string& bytes, Random& random, const MutateBytes& change) {
    return mutate_fuzz_input(bytes, 1 << 16, {}, random, change);
  };
  EXPECT_GT(expect_agreement_on_mutants(4000, mutate), 3000);
}

TEST(Kernels, RandomCasesOfTheDraftAndTheirMutants) {
  const FuzzScope scope{.version = kDraftVersion, .large_odds = 8};
  const auto mutate = [&](const std::string& bytes, Random& random, const MutateBytes& change) {
    return mutate_in_scope(bytes, 1 << 16, scope, random, change);
  };
  EXPECT_GT(expect_agreement_on_mutants(2500, mutate), 2000);
}

TEST(Kernels, WorkThatIsSplitAcrossThreadsAndBlocks) {
  for (const char* name : {"conv2d_3x3_1x20x21x130_i8xi8_acci32_st11_pad1111_dilat11_oc40",
                           "matmul_2x9x9000_f32_outf32_w35",
                           "depthwise_conv2d_3x3_1x70x70x19_i8xi8_acci32_st11_pad1111_dilat11",
                           "rescale_300x700_i32_outi8_sc1_rmD_pc1", "add_3x200x301_i32_bcast02",
                           "add_3x200x301_i32_bcast03", "reduce_sum_70x2100_f32_axis0",
                           "reduce_max_70x2100_i8_axis1", "transpose_5x300x257_i16_order021",
                           "resize_1x90x90x7_i16_modeB_outi48_sc4x2x4x2_off-1x-1_bor1x1",
                           "max_pool2d_1x150x150x9_f16_st11_kern33_pad1111",
                           "fft2d_8x16x32_f32_invTrue_lclbnd1", "pad_300x1000_i16_pad1221"}) {
    const TestCase test = in_context({.threads = 1}, [&] { return generate_case(name, {}).test; });
    expect_agreement(test);
    EXPECT_TRUE(std::ranges::equal(built_ins()[1]->run(test, {}).outputs, test.expected_outputs,
                                   same_values))
        << name;
  }
}

}  // namespace
}  // namespace tosavec::testing
