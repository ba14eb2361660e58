// The quick look of a sweep never vouches for an element that the oracle's judge would fail.

#include "tosavec/oracles/accuracy/screen.h"

#include "support.h"
#include "tosavec/generator/data/random.h"
#include "tosavec/generator/sweep/sweep_inputs.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::testing {
namespace {

/// Near the edge of its bound on either side, some steps away, or a special value.
void spoil_for_screen(const OpCall& call, size_t operands, Random& random) {
  Tensor& out = call.out[0];
  const Tensor reference = oracle::reference_of(call)[0];
  std::optional<oracle::ElementRule> rule;
  if (is_float(out.type())) rule.emplace(call, oracle::StatedBounds(), 0);
  for (int64_t i = 0; i < out.size(); ++i) {
    const double centre = reference.number(i);
    const double bound =
        rule ? rule->bound(call.in[0].number(i), call.in[operands - 1].number(i), centre) : 0;
    if (rule && random.one_in(2)) out.set_number(i, centre + (random.one_in(2) ? bound : -bound));
    if (random.one_in(2)) out.set_bits(i, out.bits(i) + random.between(-1, 1));
    if (rule && random.one_in(8))
      out.set_number(i, random.among(std::array<double, 7>{0.0, -0.0, HUGE_VAL, -HUGE_VAL, NAN,
                                                           -centre, largest_finite(out.type())}));
  }
}

TEST(Screen, VouchesOnlyForWhatConformsAndForMostOfThat) {
  for (const OperatorInfo& entry : all_operators()) {
    for (const Release release : {kRelease1, kDraft}) {
      if (!can_be_swept(entry.op)) continue;
      for (const SweepRow& row : sweep_rows(entry.op, release, 3)) {
        SCOPED_TRACE(row.name);
        if (release == kDraft && row.output != DType::Bf16) continue;
        const SweepInputs inputs(row, 8, 22, 3);
        const Shape shape{static_cast<int64_t>(std::min<uint64_t>(inputs.count(), 1 << 13))};
        Tensors operands = inputs.make(0, shape).operands;
        operands.insert(operands.end(), row.constants.begin(), row.constants.end());
        Tensor result(row.output, shape);
        const OpCall call{row.op, row.attributes, operands, {&result, 1}, release};
        // This throws if an input fails a REQUIRE.
        oracle::compute(call);
        if (!oracle::can_screen(call)) continue;
        std::vector<bool> is_doubtful;
        const auto note = [&](int64_t /*first*/, int64_t count,
                              const oracle::Screening& screening) {
          is_doubtful.insert(is_doubtful.end(), screening.doubtful.begin(),
                             screening.doubtful.begin() + count);
        };
        oracle::screen(call, note);
        EXPECT_LE(std::count(is_doubtful.begin(), is_doubtful.end(), true), result.size() / 10);

        Random random(0, row.name);
        spoil_for_screen(call, row.operands, random);
        is_doubtful.clear();
        oracle::screen(call, note);
        const auto violation =
            oracle::judge_elements(call, oracle::reference_of(call)[0], {}).violation;
        ASSERT_TRUE(violation || result.size() < 8);
        for (const int64_t i : violation ? violation->elements : Ints())
          ASSERT_TRUE(is_doubtful[i]) << operands[0].text(i) << " gives " << result.text(i);
      }
    }
  }
}

}  // namespace
}  // namespace tosavec::testing
