// The 1.1 draft as its users meet it: files, versions, plugins, bounds and the reducer.

#include <cmath>

#include "program.h"
#include "tosavec/core/block_scaling.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/cases.h"
#include "tosavec/generator/suite/covering_rows.h"
#include "tosavec/generator/suite/plan.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/reduce/reduce.h"
#include "tosavec/oracles/accuracy/accuracy.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec::testing {
namespace {

using enum DType;

constexpr const char* kToBlocks = "cast_2x64_f32_outbs32-f8ue8m0-f4e2m1";
constexpr const char* kToPlanes = "cast_to_block_scaled_2x64_f32_outf6e2m3";

TestCase draft_test(const std::string& name) { return generate_case(name, {kDraftVersion}).test; }

class DraftProgram : public Program {
 protected:
  /// Returns the test's folder.
  [[nodiscard]] std::string generate(const std::string& name, const std::string& suite = "suite",
                                     const std::string& format = "npy") const {
    call(0, {"gen", "--spec", "1.1", "--name", name, "--tensor-format", format, "-o", at(suite)});
    return at(suite + "/" + parse_case_name(name).folder() + "/" + name);
  }
};

TEST_F(DraftProgram, BlockScaledTensorsHaveTwoFilesInEveryFormat) {
  for (const std::string format : {"npy", "json", "bin", "hex"}) {
    const std::string test = generate("reverse_2x64_bs32-f8ue8m0-f6e3m2_axis1", format, format);
    EXPECT_EQ(report_of(0, {"run", test})["tests"][0]["status"], "pass") << format;
    ASSERT_TRUE(fs::remove(test + "/input-0_scale." + format));
    EXPECT_TRUE(contains(call(2, {"run", test}), "input-0_scale")) << format;
  }
}

TEST_F(DraftProgram, VerifyJudgesTheScalesOfBothForms) {
  for (const auto& [name, file] :
       {std::pair{kToBlocks, "result-0_scale.npy"}, std::pair{kToPlanes, "result-1.npy"}}) {
    const std::string test = generate(name);
    const std::string results = at(std::string("results-") + name);
    call(0, {"run", test, "-o", results});
    call(0, {"verify", test, "--results", results});
    std::string scales = read_file(Path(results) / file);
    scales.back() = static_cast<char>(scales.back() + 2);
    replace_file(Path(results) / file, scales);
    EXPECT_TRUE(contains(call(1, {"verify", test, "--results", results}), "block scale")) << name;
  }
}

TEST_F(DraftProgram, ConvertSaysIn1WhatItCan) {
  for (const std::string name :
       {"matmul_t_2x1x3x4_i8_outi32_w5_bb1x3", "matmul_3x4_f32_outf32_bb2",
        "avg_pool2d_adaptive_1x4x4x2_i8_acci32_st11_kern22_pad0101", "div_ceil_shape_6_i32",
        "dim_2x3_bf16_axis1", "row_gather_1x5x2_f32_rc1", "reshape_block_scaled_2x3_i8_out6"}) {
    const std::string older = at("older/" + name);
    call(0, {"convert", generate(name), older, "--spec", "1.0"});
    EXPECT_EQ(report_of(0, {"inspect", older})["version"], "1.0") << name;
    EXPECT_EQ(report_of(0, {"run", older})["tests"][0]["status"], "pass") << name;
  }
  for (const std::string name : {kToBlocks, "add_3_i64", "cast_3_i8_outi32_iu1"}) {
    EXPECT_TRUE(
        contains(call(2, {"convert", generate(name), at("none"), "--spec", "1.0"}), "TOSA 1."));
    EXPECT_FALSE(fs::exists(at("none"))) << name;
  }
  call(0, {"convert", make_test(), at("newer"), "--spec", "1.1"});
  EXPECT_EQ(report_of(0, {"inspect", at("newer")})["draft"], true);
}

TEST_F(DraftProgram, OnlyAPluginOfVersion2IsGivenTheDraft) {
  for (const std::string name : {kToBlocks, kToPlanes, "reverse_2x64_bs32-f8ue8m0-mi8_axis0"}) {
    const std::string test = generate(name);
    const Json own = report_of(0, {"run", test, "--impl", "plugin:" GRAPH_PLUGIN});
    EXPECT_EQ(own["tests"][0]["status"], "pass") << name;
    EXPECT_TRUE(contains(call(2, {"run", test, "--impl", kFaulty}), "version 2")) << name;
  }
  const Json old = report_of(0, {"run", generate(kName), "--impl", "plugin:" KERNELS_PLUGIN});
  EXPECT_EQ(old["tests"][0]["status"], "pass");
}

TEST_F(DraftProgram, EveryPairOfTypesSurvivesMlirText) {
  const SuiteOptions options{kDraftVersion, SuiteSize::Smoke, {}, {.kinds = {TestKind::Positive}}};
  int compared = 0;
  for (size_t part = 0; part < kOpCount; ++part) {
    for (const PlannedTest& planned : plan_part(part, options)) {
      TestCase test = draft_test(planned.name);
      replace_file(at("graph.mlir"), serialize_mlir(test.graph));
      test.graph = MlirFile(at("graph.mlir")).read();
      ASSERT_EQ(test.graph.version, kDraftVersion) << planned.name;
      const Outcome outcome = built_ins()[1]->run(test, {});
      ASSERT_TRUE(std::ranges::equal(outcome.outputs, test.expected_outputs, same_values))
          << planned.name << ": " << to_string(outcome.verdict);
      ++compared;
    }
  }
  EXPECT_GT(compared, 1000);
}

TEST_F(DraftProgram, AStoredTestOfAWithdrawnRowIsOutdatedAndABareGraphIsIllegal) {
  const std::string test = generate("conv2d_1x1_1x2x2x2_f16xf16_accf32_st11_pad0000_dilat11");
  const Path file = *find_either_form(test + "/test.tosa", ".tosa");
  Graph graph = read_graph(file);
  graph.main().operators.back().attributes.acc_type = Bf16;
  replace_file(file, serialize_graph(graph, encoding_of(file)));
  for (const std::string job : {"run", "diff"}) {
    const Json entry = report_of(3, {job, test})["tests"][0];
    EXPECT_EQ(entry["status"], "skip") << job;
    EXPECT_TRUE(contains(entry["reason"], "outdated")) << job;
  }
  replace_file(at("bare.tosa"), serialize_graph(graph, Encoding::Binary));
  EXPECT_EQ(report_of(1, {"run", at("bare.tosa")})["tests"][0]["verdict"], "error");
}

TEST(DraftRows, WhatOnlyTheTextOrArmsToolsHaveIsGeneratedOnlyByName) {
  const auto planned = [](Op op, TestFilter filter, const std::string& word) {
    filter.kinds = {TestKind::Positive};
    const auto has_word = [&](const PlannedTest& test) {
      return test.name.find(word) != std::string::npos;
    };
    return std::ranges::count_if(
        plan_part(static_cast<size_t>(op), {kDraftVersion, SuiteSize::Smoke, {}, filter}),
        has_word);
  };
  EXPECT_EQ(planned(Op::CastToBlockScaled, {}, ""), 0);
  EXPECT_GT(planned(Op::CastToBlockScaled, {.ops = {Op::CastToBlockScaled}}, ""), 0);
  EXPECT_EQ(planned(Op::Const, {.ops = {Op::Const}}, "_f4e2m1"), 0);
  EXPECT_GT(planned(Op::Const, {.ops = {Op::Const}, .dtypes = {Fp4E2M1}}, "_f4e2m1"), 0);
}

TEST(DraftRows, ArgminNeedsNoExtension) {
  EXPECT_EQ(
      needed_features(one_operator(Op::Argmin, {list(Int8, {1})}, Int32, {}, kDraftVersion).graph),
      feature::kInt);
}

bool accepts(Op op, Release release, const Tensors& inputs, Tensors outputs,
             const Attributes& attrs = {}) {
  return !oracle::judge({op, attrs, inputs, outputs, release});
}

TEST(DraftBounds, BelongToTheirVersion) {
  // 1 + 3/512 is a quarter of an ULP below 1 + 1/128.
  const Tensors terms{list(Bf16, {1}), list(Bf16, {0x3p-9})};
  EXPECT_TRUE(accepts(Op::Add, kDraft, terms, {list(Bf16, {1})}));
  EXPECT_FALSE(accepts(Op::Add, kRelease1, terms, {list(Bf16, {1})}));
  EXPECT_FALSE(accepts(Op::Add, kDraft, terms, {list(Bf16, {1 + 0x2p-7})}));

  // One product of 1. In 1.0 it may be off by 4 units of 2^-24, and in the draft by 12.
  const Tensor one = filled(Fp32, {1, 1, 1}, 1);
  const Tensors factors{one, one, list(Fp32, {0}), list(Fp32, {0})};
  const auto off_by = [](double units) { return filled(Fp32, {1, 1, 1}, 1 - units * 0x1p-24); };
  EXPECT_TRUE(accepts(Op::Matmul, kRelease1, factors, {off_by(4)}));
  EXPECT_FALSE(accepts(Op::Matmul, kRelease1, factors, {off_by(5)}));
  EXPECT_TRUE(accepts(Op::Matmul, kDraft, factors, {off_by(12)}));
  EXPECT_FALSE(accepts(Op::Matmul, kDraft, factors, {off_by(13)}));
}

TEST(DraftBounds, ABlockMayTakeTheNextScaleAndValuesBesideTheNearest) {
  const Tensor input = filled(Fp32, {kBlockSize}, 4);
  const auto takes = [&](double value, double scale) {
    const Tensor blocks = join_planes(filled(Fp6E2M3, {kBlockSize}, value), list(Fp8E8M0, {scale}));
    return accepts(Op::Cast, kDraft, {input}, {blocks});
  };
  EXPECT_TRUE(takes(4, 1));
  EXPECT_TRUE(takes(4.5, 1));
  EXPECT_FALSE(takes(5, 1));
  EXPECT_FALSE(takes(-4, 1));
  EXPECT_TRUE(takes(2, 2));
  EXPECT_FALSE(takes(4, 2));
  EXPECT_FALSE(takes(1, 4));
  EXPECT_FALSE(takes(4, NAN));
}

TEST(DraftBounds, TellInt64ApartWhereADoubleCannot) {
  const auto wide = [](int64_t value) { return Tensor::of_integers(Int64, {1}, {value}); };
  const int64_t large = int64_t{1} << 60;
  Tensors outputs{wide(large)};
  const Tensors inputs{wide(large), wide(1)};
  const auto violation = oracle::judge({Op::Add, {}, inputs, outputs, kDraft});
  ASSERT_TRUE(violation);
  EXPECT_TRUE(contains(to_string(violation.value(), {1}), std::to_string(large + 1)));
}

TEST(DraftGraphs, TakeBlocksFromOneOperatorToTheNext) {
  for (const char* name : {"chain_cast-matmul_t_f32-bs32-f8ue8m0-f4e2m1-f32",
                           "chain_mul-cast_f32-f32-bs32-f8ue8m0-f6e2m3"}) {
    const TestCase test = draft_test(name);
    EXPECT_EQ(operator_count(test.graph), 2) << name;
    expect_agreement(test);
  }
}

TEST(DraftGraphs, LetEveryShapeOperatorFeedAnother) {
  const SuiteOptions options{
      kDraftVersion,
      SuiteSize::Conformance,
      {},
      {.ops = {Op::Reshape, Op::Pad, Op::Slice, Op::Tile}, .kinds = {TestKind::Graph}}};
  std::set<Op> seen;
  for (const Op first :
       {Op::Abs, Op::Add, Op::Clamp, Op::Negate, Op::Maximum, Op::Sub, Op::Select}) {
    for (const PlannedTest& planned : plan_part(static_cast<size_t>(first), options)) {
      if (!planned.name.starts_with("computed_")) continue;
      const TestCase test = draft_test(planned.name);
      expect_agreement(test);
      for (const Operator& node : test.graph.main().operators) seen.insert(node.op);
    }
  }
  for (const OperatorInfo& entry : all_operators())
    EXPECT_TRUE(entry.family != Family::ShapeOperators || seen.contains(entry.op)) << entry.name;
}

TEST(DraftRows, AFewStandForAProduct) {
  const std::vector<const TypeRow*> all = case_rows(Op::MatmulT, kDraft);
  const std::vector<const TypeRow*> pairs = rows_with_every_pair(all);
  EXPECT_LT(pairs.size(), all.size());
  EXPECT_LT(rows_with_every_type(all).size(), 20);
  for (const TypeRow* row : all) {
    for (size_t a = 0; a < row->types.size(); ++a) {
      for (size_t b = a; b < row->types.size(); ++b) {
        const auto has_pair = [&](const TypeRow* other) {
          return b < other->types.size() && other->types[a] == row->types[a] &&
                 other->types[b] == row->types[b];
        };
        EXPECT_TRUE(std::ranges::any_of(pairs, has_pair)) << to_string(*row);
      }
    }
  }
  EXPECT_EQ(rows_with_every_type(case_rows(Op::Conv2d, kRelease1)),
            case_rows(Op::Conv2d, kRelease1));
}

TEST(DraftReducer, ShrinksValuesAndScalesToOneBlock) {
  for (const char* name : {"matmul_t_block_scaled_3x6x160_f4e2m1_outf32_w5",
                           "matmul_t_3x6x160_bs32-f8ue8m0-f4e2m1_outf32_w5"}) {
    const TestCase test = draft_test(name);
    const Op op = test.graph.main().operators.back().op;
    const Check check = [&](const TestCase& candidate) {
      const bool fails =
          validate(candidate.graph).valid() &&
          std::ranges::count(candidate.graph.main().operators, op, &Operator::op) > 0;
      return fails ? Assessment::failure({}, "crash", "it crashes") : Assessment::pass({});
    };
    const Reduction reduction = reduce(test, check(test), check, std::chrono::minutes(5));
    EXPECT_EQ(reduction.test.inputs.at(0).size(), kBlockSize) << name;
  }
}

}  // namespace
}  // namespace tosavec::testing
